#pragma once

#include <optional>
#include <vector>

#include "host/arrays/loops.hpp"
#include "host/ops/lines/operator_set.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::lines {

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
  std::size_t number;  ///< The position of its operators in a call's constant data.
  core::loop along;
  core::loops across;  ///< The fastest first. There are at least two.

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] index_t lines() const { return core::count_of(across); }
  /// The memory traffic of one read and one write of the array.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] const operator_set& operators(const core::call& args) const {
    return args.constant<operator_set>(number);
  }

  /// The kernel's arguments. `places` is the nest over the lines or the tiles, already passed through `collapse`.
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
  /// Throws if the sweeps do not fit the layouts. Their operators are a call's constant data from `first` on.
  problem(core::specification given, std::vector<sweep_structure> sweeps, std::size_t first = 0);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] std::vector<core::constant_use> sample_constants(const context& ctx) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const std::vector<form>& canonical() const { return forms_; }
  /// The first sweep, which is all that the solvers of one sweep need.
  operator const form&() const { return forms_.front(); }
  /// One sweep as a problem of its own.
  [[nodiscard]] problem sweep(std::size_t number) const;

 private:
  std::vector<sweep_structure> sweeps_;
  std::optional<int> variable_axis_;
  std::vector<form> forms_;
};

/// The `c` of the bound `c * epsilon * norm of the operator * largest input`, for a well-conditioned sweep.
inline constexpr double error_factor = 16;
/// On longer lines a thread for each takes seconds, so neither the expected result nor a baseline is made that way.
inline constexpr int longest_serial_line = 1 << 18;

}  // namespace warpnest::ops::lines
