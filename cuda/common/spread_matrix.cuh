#pragma once

#include "cuda/common/warp_matrix.cuh"

namespace warpnest::kernels {

/// A `warp_matrix` whose rows and columns are numbered in another order within each 8x8 block:
///
///   column    0   1   2   3   4   5   6   7
///   lane % 4  0   1   2   3   2   3   0   1        lane / 4   0   1   2   3   4   5   6   7
///   half      0   0   0   0   1   1   1   1        row        0   6   1   7   2   4   3   5
///
/// Rows and columns have the same permutation, so products still chain. Four lanes hold four adjacent columns, so their
/// 8-byte accesses fill a sector whatever the matrix's alignment, and sums are padded to a multiple of only 4 terms.
template <int Rows, int Columns>
struct spread_matrix {
  static constexpr int row_blocks = ceil_div(Rows, 8), column_blocks = ceil_div(Columns, 8);

  /// One of a lane's elements.
  struct place {
    int a, b, half;

    /// Within its block.
    [[nodiscard]] static __device__ int row() { return permuted(threadIdx.x / 4 % 8); }
    [[nodiscard]] __device__ int column() const { return permuted(threadIdx.x % 4 * 2 + half); }

    /// Its element of a matrix in memory.
    template <class T, class Index>
    __device__ T& of(T* first, Index row_stride, Index column_stride) const {
      return (first + (row() * row_stride + column() * column_stride))[8 * (a * row_stride + b * column_stride)];
    }
  };

  double item[row_blocks][column_blocks][2] = {};

  __device__ double& operator[](place at) { return item[at.a][at.b][at.half]; }
  __device__ double operator[](place at) const { return item[at.a][at.b][at.half]; }

  /// Calls `action(place)` for this lane's elements that a product reads, some of which may be padding.
  template <class Action>
  static __device__ void for_all(const Action& action) {
#pragma unroll
    for (int a = 0; a < row_blocks; ++a) {
#pragma unroll
      for (int quad = 0; 4 * quad < Columns; ++quad) action(place{a, quad / 2, quad % 2});
    }
  }

  /// The same without the padding.
  template <class Action>
  static __device__ void for_each(const Action& action) {
    for_all([&](place at) {
      const bool has_row = 8 * at.a + 8 <= Rows || 8 * at.a + at.row() < Rows;
      if (has_row && (8 * at.b + 4 * at.half + 4 <= Columns || 8 * at.b + at.column() < Columns)) action(at);
    });
  }

  template <class Index>
  static __device__ spread_matrix load(const double* first, Index row_stride, Index column_stride) {
    spread_matrix read;
    for_each([&](place at) { read[at] = at.of(first, row_stride, column_stride); });
    return read;
  }
  __device__ void store(double* first, int row_stride, int column_stride) const {
    for_each([&](place at) { at.of(first, row_stride, column_stride) = (*this)[at]; });
  }

  /// Adds `x yᵀ` on the tensor cores. Every lane of the warp must call it.
  template <int Terms>
  __device__ spread_matrix& add_product(const spread_matrix<Rows, Terms>& x, const spread_matrix<Columns, Terms>& y) {
    add_block_product<ceil_div(Terms, 4)>(item, x.item, y.item);
    return *this;
  }

 private:
  static __device__ int permuted(unsigned number) { return static_cast<int>(number / 2 ^ number % 2 * 6); }
};

template <int Rows, int Columns, int Terms>
__device__ spread_matrix<Rows, Columns> times_transpose(const spread_matrix<Rows, Terms>& x,
                                                        const spread_matrix<Columns, Terms>& y) {
  return spread_matrix<Rows, Columns>{}.add_product(x, y);
}

}  // namespace warpnest::kernels
