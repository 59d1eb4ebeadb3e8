#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "cuda/spectral/args.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/spectral.hpp"

namespace warpnest::ops::spectral {

using detail::spectral_op;
using strides = std::array<index_t, 4>;

/// In the order of `spectral_op`.
inline constexpr std::array<std::string_view, 4> op_names{"sum", "gradient", "laplacian", "interpolate"};

/// Fields are packed. The geometric factors are one array: [e][6][point], or with `interleaved` [e][point][6].
layout usual_layout(bool is_factor, const std::vector<index_t>& extents, bool interleaved);
/// The layout that a problem line gives all six factors.
layout factors_in(const core::problem_line& line, const std::vector<index_t>& extents);
/// The distance between the six factors if their strides suggest that they are one array, or else 0.
index_t factor_spacing(std::span<const strides> factors, int n);

/// The canonical form. An axis of extent 1 has stride 0.
struct form {
  dtype type;
  spectral_op op;
  int n, q;
  bool mass;
  index_t elements;
  int alignment;
  std::array<index_t, 2> matrix;
  std::vector<strides> fields;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int first_output() const {
    return op == spectral_op::gradient ? 1 : static_cast<int>(fields.size()) - 1;
  }
  [[nodiscard]] int points_along(int field) const { return field < first_output() ? n : q; }
  /// Whether the six geometric factors have strides that would let them be interleaved.
  [[nodiscard]] bool may_interleave() const;
  /// The memory traffic if each field is moved exactly once.
  [[nodiscard]] double bytes_of_an_element() const;
  [[nodiscard]] double bytes() const;
  /// The multiply-adds of the sums along the axes.
  [[nodiscard]] double products_of_an_element() const;

  template <class T>
  [[nodiscard]] kernels::spectral_args<T> bind(const core::call& args) const;
};

class problem final : public core::problem_with<form> {
 public:
  /// Throws if the layouts do not make this operator.
  explicit problem(core::specification given);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
};

/// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
inline constexpr double error_factor = 8;

}  // namespace warpnest::ops::spectral
