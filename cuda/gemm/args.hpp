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
  bool by_pointers;  ///< Whether the `data` of each operand is an array of pointers to its matrices.

  /// An element of a, b or c.
  template <class U>
  [[nodiscard]] WARPNEST_HD U* at(const strided<U>& array, index_t p, index_t i, index_t j) const {
    U* const matrix = by_pointers ? reinterpret_cast<U* const*>(array.data)[p] : array.data + p * array.stride[0];
    return matrix + i * array.stride[1] + j * array.stride[2];
  }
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

/// The place of a tile of `gemm_large` in the batch, counted in tiles.
struct tile_place {
  unsigned problem, row, column;
};

/// The tiles of a matrix go in bands of a few columns, so that those at work together share their inputs in the L2
/// cache.
WARPNEST_HD constexpr tile_place place_of_tile(unsigned number, unsigned tiles_m, unsigned tiles_n) {
  const unsigned band = lesser(tiles_n, 8U), in_matrix = number % (tiles_m * tiles_n);
  const unsigned first = in_matrix / (band * tiles_m) * band, in_band = in_matrix % (band * tiles_m);
  const unsigned width = tiles_n % band == 0 || first + band <= tiles_n ? band : tiles_n % band;
  return {number / (tiles_m * tiles_n), in_band / width, first + in_band % width};
}

/// The units of work of `gemm_large`: whole tiles, and then the parts along k of the tiles that would leave the last
/// wave short. A part's sums go to `partial`, as a packed tile [column][row], already scaled by alpha.
template <class T>
struct gemm_large_args {
  gemm_args<T> gemm;
  unsigned whole, units, splits;
  T* partial;
};

template <class T>
struct gemm_sum_tiles_args {
  gemm_large_args<T> large;
  int rows, columns;  ///< Of a tile.
  int lanes;          ///< Threads to an output: a power of two, up to a warp.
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
  static instance sum_tiles();
  static instance expected();
  /// `gemm_staged` with `general_shape(size, a_along_k, b_along_k)`.
  static instance tiled(int size, bool a_along_k, bool b_along_k);
};

}  // namespace warpnest::kernels
