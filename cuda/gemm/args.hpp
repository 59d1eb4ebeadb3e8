/// The arguments of the GEMM kernels, and the precompiled ones.
#pragma once

#include "cuda/common/box.hpp"
#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// `c(p, i, j) = alpha * sum over l of a(p, i, l) * b(p, j, l) + beta * c(p, i, j)`. Both inputs list the summed axis
/// last.
template <class T>
struct gemm_args {
  strided<const T> a;
  strided<const T> b;
  strided<T> c;
  index_t batch, m, n, k;
  scalar_arg<T> alpha;
  scalar_arg<T> beta;
};

/// How `gemm_staged` cuts a problem into blocks.
struct gemm_cuts {
  unsigned tiles_m, tiles_n, splits;
  index_t split_length;  ///< The stretch of k that one block sums.
  index_t split_stride;  ///< Elements between the outputs of consecutive splits.
};

template <class T>
struct gemm_staged_args {
  gemm_args<T> gemm;
  gemm_cuts cuts;
};

/// Partial products lie packed as [batch][n][m], `split_stride` apart, and are already scaled by alpha.
template <class T>
struct gemm_splits_args {
  gemm_args<T> gemm;
  const T* partial;
  index_t split_stride;
  int splits;
  int lanes;  ///< Threads to an output: a power of two, up to a warp.
};

/// `value` and `tolerance` have the strides of c.
template <class T>
struct gemm_expected_args {
  gemm_args<T> gemm;
  double* value;
  double* tolerance;
  double relative_tolerance;
};

inline constexpr int gemm_simple_threads = 256;  ///< The block of every kernel but `gemm_staged`.
inline constexpr int gemm_simple_registers = 64;

template <class T>
struct gemm_instances {
  static instance plain();
  static instance block_dot();
  static instance sum_splits();
  static instance expected();
  /// `gemm_staged` with `general_shape(size, a_along_k, b_along_k)`.
  static instance tiled(int size, bool a_along_k, bool b_along_k);
};

}  // namespace warpnest::kernels
