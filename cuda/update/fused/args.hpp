#pragma once

#include "cuda/common/expectation.hpp"
#include "cuda/common/loop_counter.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "warpnest/detail/reduce_args.hpp"

namespace warpnest::kernels {

inline constexpr int fused_steps = 4;
inline constexpr int fused_threads = reduce_threads;
/// The arrays are x, the factor and y of each step, and then the dot's weight and partner.
inline constexpr int fused_arrays = 3 * fused_steps + 2;
inline constexpr int weight_array = 3 * fused_steps, partner_array = weight_array + 1;
WARPNEST_HD constexpr int x_array(int step) { return 3 * step; }
WARPNEST_HD constexpr int factor_array(int step) { return 3 * step + 1; }
WARPNEST_HD constexpr int y_array(int step) { return 3 * step + 2; }

/// A thread holds a pack of each array.
WARPNEST_HD constexpr int fused_registers(int steps) { return steps <= 2 ? 64 : 128; }

/// Where an array's values come from, if not from an earlier step.
inline constexpr int from_memory = -1, all_ones = -2;

template <class T>
struct fused_args {
  index_t count;
  int steps;
  T* array[fused_arrays];
  int source[fused_arrays];  ///< The last earlier step whose y is this array, or one of the two constants.
  scalar_arg<T> alpha[fused_steps], beta[fused_steps];
  T* partials;  ///< Each block's part of the dot. Null for no dot.
};

using fused_places = strided_places<fused_arrays>;

/// Where the expected results of each y, and then of the dot, go.
struct fused_expectation {
  expectation of[fused_steps + 1];
  double epsilon;
};

template <class T>
struct fused_instances {
  static instance wide(int steps);
  /// Takes `fused_places` too.
  static instance plain();
  /// The second pass of a sum, which adds up the partial results.
  static reduce_kernel finish();
  /// Takes `fused_places` and a `fused_expectation` too, and runs as one block.
  static instance expected();
};

}  // namespace warpnest::kernels
