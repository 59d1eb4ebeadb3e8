#pragma once

#include <array>
#include <optional>

#include "cuda/linalg/args.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::linalg {

using kernels::linalg_op;
using matrix_types = core::type_list<float, double, core::c64, core::c128>;

/// The members of `linalg_args` that an operand can be.
enum part : int { a_part, b_part, out_part, reals_part, pivots_part, status_part, part_count };

/// What each element of a batch is. `sides` are right-hand sides: one vector, or a matrix of them.
enum class element { number, vector, matrix, sides };

struct argument {
  std::string_view name;
  part is;
  element holds;
  core::role access;
};

/// In the order of a call, with the optional status last.
const std::vector<argument>& arguments_of(linalg_op op);
linalg_op op_of(const core::operation& op);

/// The number of an operand's last axes that are not the batch's.
int inner_rank(const argument& one, const layout& a, const layout* b, const detail::option_list& options);

/// The extents to which those leading axes of the inputs broadcast. It does not check that they agree.
std::vector<index_t> batch_extents(const std::vector<std::pair<const layout*, int>>& inputs);

/// The canonical form. The batch's axes are merged, and an upper triangle has become a lower one.
struct form {
  explicit form(const core::specification& given);

  struct array {
    std::size_t operand;
    std::array<index_t, kernels::batch_loops> step;
    index_t row, column;
    index_t rows, columns;
  };

  linalg_op op;
  dtype type;
  int n = 0;
  index_t sides = 0;
  kernels::batch_counter batch{};
  bool conjugate_a, conjugate_b = false;
  std::array<std::optional<array>, part_count> parts;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  /// The multiply-adds of one matrix, by the usual counts.
  [[nodiscard]] double products() const;

  template <class T>
  [[nodiscard]] kernels::linalg_args<T> bind(const core::call& args) const {
    kernels::linalg_args<T> g{batch, op, n, sides, conjugate_a, conjugate_b};
    const auto take = [&]<class U>(kernels::matrices<U>& all, const std::optional<array>& given) {
      if (!given) return;
      all.first = {static_cast<U*>(args.data[given->operand]), given->row, given->column};
      std::ranges::copy(given->step, all.step);
    };
    take(g.a, parts[a_part]);
    take(g.b, parts[b_part]);
    take(g.out, parts[out_part]);
    take(g.reals, parts[reals_part]);
    take(g.pivots, parts[pivots_part]);
    take(g.status, parts[status_part]);
    g.in_place = g.out.first.data == g.a.first.data;
    return g;
  }
};

class problem final : public core::problem_with<form> {
 public:
  explicit problem(core::specification given);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_samples(const core::call& args) const override;
  [[nodiscard]] core::residual_check check_by_residual() const override;
};

std::vector<core::solver> solvers();

}  // namespace warpnest::ops::linalg
