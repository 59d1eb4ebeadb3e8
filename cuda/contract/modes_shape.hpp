/// The constants and arguments of `contract_modes`.
#pragma once

#include "cuda/contract/shape.hpp"

namespace warpnest::kernels {

inline constexpr int mode_axes = 3;

/// A number for each axis of a small tensor, the fastest first.
struct per_mode {
  int of[mode_axes];

  /// The two axes across `axis`.
  static WARPNEST_HD constexpr int inner(int axis) { return axis == 0 ? 1 : 0; }
  static WARPNEST_HD constexpr int outer(int axis) { return axis == 2 ? 1 : 2; }
  /// Of extents, the number of lines along `axis`.
  [[nodiscard]] WARPNEST_HD constexpr int pencils(int axis) const { return of[inner(axis)] * of[outer(axis)]; }
};

/// A mode product: the tensor times a matrix along one axis, and then perhaps times another tensor, point by point.
struct mode_step {
  int axis, terms;
  per_mode extent;  ///< Of the result.
  int matrix, row_stride, term_stride;
  int matrix_at, row_pitch;  ///< In shared memory.
  int scale;                 ///< The other tensor's array, or 0.
  per_mode scale_stride;
};

struct modes_shape {
  int threads, min_blocks;
  int input;  ///< The tensor's array.
  per_mode extent, in_stride, out_stride;
  per_mode pitch;  ///< In shared memory, which starts with the tensor.
  int shared_elements;
  int steps;
  mode_step step[most_steps];
};

template <class T>
struct contract_modes_args {
  T* data[contract_arrays];
  index_t batch_stride[contract_arrays];
  factor_arg<T> alpha, beta;
};

}  // namespace warpnest::kernels
