#pragma once

#include <vector>

#include "cuda/banded/args.hpp"
#include "host/arrays/batch_axes.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::banded {

using number_types = core::type_list<float, double, core::c64, core::c128>;

/// The positions of the descriptor's options.
enum option_number : std::size_t { axis_option, lower_option, periodic_option };

inline constexpr index_t longest_line = index_t{1} << 30;

/// The `c` of the bound `c * epsilon * ‖A‖ * ‖x‖` on a line's residual, in the maximum norm.
inline constexpr double error_factor = 16;

/// The extents of b without the axis of the lines.
std::vector<index_t> extents_across(const layout& b, index_t axis);

/// The canonical form. Each axis has a stride for each operand: the diagonals, b, x, and the status if there is one.
struct form {
  explicit form(const core::specification& given);

  dtype type;
  kernels::band_pattern band{};
  unsigned conjugated;
  core::batch_axis along;
  std::vector<core::batch_axis> across;  ///< The fastest first.
  kernels::line_counter lines{};

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int length() const { return static_cast<int>(along.extent); }
  [[nodiscard]] std::size_t b() const { return band.diagonals(); }
  [[nodiscard]] std::size_t x() const { return b() + 1; }
  [[nodiscard]] bool has_status() const { return along.stride.size() > x() + 1; }
  /// The bytes of one operand's distinct elements.
  [[nodiscard]] double bytes_of(std::size_t operand) const;

  /// For a launch on all the lines, with no workspace yet.
  template <class T>
  [[nodiscard]] kernels::banded_args<T> bind(const core::call& args) const {
    kernels::banded_args<T> g{
        .lines = lines, .band = band, .length = length(), .conjugated = conjugated, .end_line = lines.count};
    const auto take = [&]<class U>(kernels::grid_array<U>& array, std::size_t operand) {
      array = {static_cast<U*>(args.data[operand]), along.stride[operand]};
      for (int loop = 0; loop < lines.loops; ++loop) array.across[loop] = across[loop].stride[operand];
    };
    for (std::size_t input = 0; input <= b(); ++input) take(g.inputs[input], input);
    take(g.x, x());
    if (has_status()) take(g.status, x() + 1);
    return g;
  }
};

class problem final : public core::problem_with<form> {
 public:
  /// A call cannot know whether its matrices need pivots, so that changes only the samples, and never a launch.
  explicit problem(core::specification given, bool samples_need_pivots = false);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_samples(const core::call& args) const override;
  [[nodiscard]] core::residual_check check_by_residual() const override;

  [[nodiscard]] bool samples_need_pivots() const { return samples_need_pivots_; }

 private:
  bool samples_need_pivots_;
};

}  // namespace warpnest::ops::banded
