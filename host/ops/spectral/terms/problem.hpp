#pragma once

#include <array>
#include <optional>

#include "cuda/spectral/terms/args.hpp"
#include "host/ops/spectral/problem.hpp"

namespace warpnest::ops::spectral::terms {

using kernels::term_op;

/// The members of `term_arrays`, in their order.
enum class slot { interpolation, d, u, g, nodes, weights, corners, c, h1_field, mass, h2_field, elements, out, dot };

/// The sizes that fix the extents of every array.
struct sizes {
  term_op op;
  index_t n, q, elements;

  [[nodiscard]] int axes() const { return kernels::is_planar(op) ? 2 : 3; }
  /// Not for the list of elements, which may have any length.
  [[nodiscard]] std::vector<index_t> extents_of(slot which) const;
};

term_op op_of(const core::operation& op);
slot slot_of(const core::operand_spec& spec);
/// Reads them off the first of a request's fields and its matrices, without checking that the others agree.
sizes sizes_of(const core::operation& op, const std::function<const layout*(slot)>& first_of);

/// The canonical form. An axis of extent 1 has stride 0.
struct form : sizes {
  explicit form(const core::specification& given);

  struct array {
    std::size_t operand;
    strides stride;
    double bytes;  ///< Of its distinct elements, in the elements that are worked on.
  };

  dtype type;
  std::string_view title;
  int components = 1;
  bool is_trilinear = false, has_mass_term = false, has_coefficients = false, is_scaled = false;
  index_t count;  ///< Of the elements to work on.
  std::array<std::optional<array>, kernels::role_count> arrays;
  std::optional<array> list, dot;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] double bytes() const;
  /// The multiply-adds for one component of one element.
  [[nodiscard]] double products() const;

  template <class T>
  [[nodiscard]] kernels::term_args<T> bind(const core::call& args) const;
};

class problem final : public core::problem_with<form> {
 public:
  explicit problem(core::specification given);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_samples(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
};

std::vector<core::solver> solvers();

/// The problem of a line that has a key of the Helmholtz operator or `dim=2`, for an operator of spectral.hpp. Null if
/// it has neither.
std::shared_ptr<const core::problem> from_extended_line(spectral_op op, const core::problem_line& line);

}  // namespace warpnest::ops::spectral::terms
