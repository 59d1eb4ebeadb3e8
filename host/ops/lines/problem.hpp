#pragma once

#include <optional>
#include <vector>

#include "host/core/loops.hpp"
#include "host/core/operation.hpp"
#include "host/ops/lines/operator_set.hpp"

namespace warpnest::ops::lines {

const core::operation& operation();

/// A sweep without its operators' values.
struct sweep_structure {
  int axis;
  kernels::line_structure operators;
};

/// The canonical form of one sweep, with the arrays of `lines_args`.
struct form {
  dtype type;
  int alignment;
  kernels::line_structure structure;
  int variables;       ///< 1 if they all have one operator.
  std::size_t number;  ///< Among the sweeps of a call's closure.
  core::loop along;
  core::loops across;  ///< The fastest first. There are at least two.

  [[nodiscard]] int element_bytes() const;
  [[nodiscard]] index_t lines() const { return core::count_of(across); }
  /// One read and one write.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] const operator_set& operators(const core::call& args) const;

  /// The arguments for lines taken one by one. `places` is that of a nest that `collapse` has made already.
  template <class T>
  [[nodiscard]] kernels::lines_args<T> bind(const core::call& args, const kernels::loop_nest& places) const {
    kernels::lines_args<T> g{static_cast<const T*>(args.data[0]),
                             static_cast<T*>(args.data[1]),
                             operators(args).on_device<T>(),
                             structure.length,
                             variables,
                             places,
                             {},
                             0};
    for (int axis = 0; axis < 3; ++axis)
      std::ranges::copy((axis == 0 ? along : across[axis - 1]).stride, g.stride[axis].of);
    return g;
  }
};

class problem final : public core::problem {
 public:
  /// Throws if the sweeps do not fit the layouts. Their operators are those of a call's closure from `first` on.
  problem(dtype type, std::vector<sweep_structure> sweeps, const layout& in, const layout& out,
          std::optional<int> variable_axis, int alignment, std::size_t first = 0);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return forms_.front().alignment; }
  [[nodiscard]] std::shared_ptr<const void> sample_constants(const context& where) const override;
  [[nodiscard]] std::vector<std::shared_ptr<const void>> constants_of(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const std::vector<form>& canonical() const { return forms_; }
  /// One sweep as a problem of its own.
  [[nodiscard]] problem sweep(std::size_t number) const;

 private:
  std::vector<sweep_structure> sweeps_;
  std::optional<int> variable_axis_;
  std::vector<form> forms_;
};

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

/// The `c` of the bound `c * epsilon * norm of the operator * largest input`, for a well-conditioned sweep.
inline constexpr double error_factor = 16;

}  // namespace warpnest::ops::lines
