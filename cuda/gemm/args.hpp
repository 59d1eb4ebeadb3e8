/// The arguments of the GEMM kernels, and the precompiled ones.
#pragma once

#include "cuda/common/box.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "cuda/gemm/index_map.hpp"

namespace warpnest::kernels {

/// `c(p, i, j) = alpha * sum over l of a(p, i, l) * b(p, j, l) + beta * c(p, i, j)`. Both inputs list the summed axis
/// last.
template <class T>
struct gemm_args {
  strided<const T> a;
  strided<const T> b;
  strided<T> c;
  index_t batch, m, n, k;
  factor_arg<T> alpha;
  factor_arg<T> beta;
  bool by_pointers;  ///< Whether the `data` of each operand is an array of pointers to its matrices.
  /// For the precompiled kernels. The others have them in their load policy.
  bool conjugate_a, conjugate_b;

  /// An element of a, b or c.
  template <class U>
  [[nodiscard]] WARPNEST_HD U* at(const strided<U>& array, index_t p, index_t i, index_t j) const {
    U* const matrix = by_pointers ? reinterpret_cast<U* const*>(array.data)[p] : array.data + p * array.stride[0];
    return matrix + i * array.stride[1] + j * array.stride[2];
  }
};

/// How `gemm_staged` and `gemm_thin` divide a problem among blocks. `splits` is the split-K factor.
struct gemm_cuts {
  unsigned tiles_m, tiles_n, splits;
  index_t split_length;  ///< The length of the range of k that one block sums.
  index_t split_stride;  ///< Elements between the outputs of consecutive splits.
};

template <class T>
struct gemm_staged_args {
  gemm_args<T> gemm;
  gemm_cuts cuts;
};

/// The partial results of split-K are packed as [batch][n][m], `split_stride` apart, and are already scaled by alpha.
template <class T>
struct gemm_splits_args {
  gemm_args<T> gemm;
  const accumulator<T>* partial;
  index_t split_stride;
  int splits;
  int lanes;  ///< Threads per output: a power of two, up to a warp.
};

/// The position of a tile of `gemm_large` in the batch. The row and the column count tiles.
struct tile_place {
  unsigned problem, row, column;
};

/// Thread block swizzle: tiles are numbered in bands of up to 8 tile columns, so that blocks that run at the same time
/// share their inputs in the L2 cache.
WARPNEST_HD constexpr tile_place place_of_tile(unsigned number, unsigned tiles_m, unsigned tiles_n) {
  const unsigned band = lesser(tiles_n, 8U), in_matrix = number % (tiles_m * tiles_n);
  const unsigned first = in_matrix / (band * tiles_m) * band, in_band = in_matrix % (band * tiles_m);
  const unsigned width = tiles_n % band == 0 || first + band <= tiles_n ? band : tiles_n % band;
  return {number / (tiles_m * tiles_n), in_band / width, first + in_band % width};
}

/// The `units` of work of `gemm_large`. The first `whole` are whole tiles. The remaining tiles would not fill the last
/// wave, so split-K divides each into `splits` units. Those write to `partial`, each as a packed tile [column][row]
/// that is already scaled by alpha.
template <class T>
struct gemm_large_args {
  gemm_args<T> gemm;
  unsigned whole, units, splits;
  T* partial;
};

template <class T>
struct gemm_sum_tiles_args {
  gemm_large_args<T> large;
  int rows, columns;  ///< The size of a tile.
  int lanes;          ///< Threads per output: a power of two, up to a warp.
  matrix_map c;
};

/// `value` and `tolerance` have the strides of c.
template <class T>
struct gemm_expected_args {
  gemm_args<T> gemm;
  double* value;
  double* tolerance;
  double relative_tolerance;
};

inline constexpr int gemm_simple_threads = 256;  ///< For every precompiled kernel but `gemm_staged`.
inline constexpr int gemm_simple_registers = 64;

template <class T>
struct gemm_instances {
  static instance plain();
  static instance sum_splits();
  static instance expected();
};

/// These are for `float` and `double` alone.
template <class T>
struct real_gemm_instances {
  static instance block_dot();
  static instance sum_tiles();
  /// `gemm_staged` with `general_shape(size, a_along_k, b_along_k)`.
  static instance tiled(int size, bool a_along_k, bool b_along_k);
};

}  // namespace warpnest::kernels
