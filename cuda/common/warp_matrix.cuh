#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/mma.cuh"

namespace warpnest::kernels {

/// Adds `x yᵀ` to a matrix in blocks of 8x8, on the tensor cores. A step takes one of each lane's two elements of a
/// block of x and of y. Every lane of the warp must call it.
template <int Steps, int RowBlocks, int ColumnBlocks, int TermBlocks>
__device__ void add_block_product(double (&sum)[RowBlocks][ColumnBlocks][2],
                                  const double (&x)[RowBlocks][TermBlocks][2],
                                  const double (&y)[ColumnBlocks][TermBlocks][2]) {
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    const int block = step / 2, half = step % 2;
#pragma unroll
    for (int b = 0; b < ColumnBlocks; ++b) {
#pragma unroll
      for (int a = 0; a + 1 < RowBlocks; a += 2)
        mma_16x8x4(sum[a][b], sum[a + 1][b], x[a][block][half], x[a + 1][block][half], y[b][block][half]);
      constexpr int last = RowBlocks - 1;
      if constexpr (last % 2 == 0) mma_8x8x4(sum[last][b], x[last][block][half], y[b][block][half]);
    }
  }
}

/// A small FP64 matrix in the registers of a warp, padded with zeros to blocks of 8x8. In each block, lane `4 g + t`
/// holds row g, at columns 2 t and 2 t + 1. That is the tensor cores' accumulator layout. It also serves for both
/// operands of `a bᵀ`, since k may be summed in any order, so products chain without leaving the registers.
template <int Rows, int Columns>
struct warp_matrix {
  static constexpr int row_blocks = ceil_div(Rows, 8), column_blocks = ceil_div(Columns, 8);

  double item[row_blocks][column_blocks][2] = {};

  /// This lane's row and first column within an 8x8 block.
  static __device__ int my_row() { return static_cast<int>(threadIdx.x / 4 % 8); }
  static __device__ int my_column() { return static_cast<int>(threadIdx.x % 4 * 2); }

  /// Calls `action(a, b, has_first, has_second)` for this lane's pair of elements in each block (a, b). The flags are
  /// false for padding.
  template <class Action>
  static __device__ void for_each_pair(const Action& action) {
#pragma unroll
    for (int a = 0; a < row_blocks; ++a) {
#pragma unroll
      for (int b = 0; b < column_blocks; ++b) {
        const int row = 8 * a + my_row(), column = 8 * b + my_column();
        const bool has_row = 8 * a + 8 <= Rows || row < Rows;
        const bool has_first = has_row && (8 * b + 7 <= Columns || column < Columns);
        action(a, b, has_first, has_first && (Columns % 2 == 0 || 8 * b + 8 <= Columns || column + 1 < Columns));
      }
    }
  }

  /// With `Paired`, each pair is one aligned access.
  template <bool Paired, class Index>
  static __device__ warp_matrix load(const double* first, Index row_stride, Index column_stride) {
    const double* const mine = first + (my_row() * row_stride + my_column() * column_stride);
    warp_matrix read;
    for_each_pair([&](int a, int b, bool has_first, bool has_second) {
      auto* const at = mine + 8 * (a * row_stride + b * column_stride);
      pack<double, 2> two{};
      if (Paired && has_second) two = load_pack<2>(at);
      if (Paired ? Columns % 2 == 1 && has_first && !has_second : has_first) two.item[0] = *at;
      if (!Paired && has_second) two.item[1] = at[column_stride];
      read.item[a][b][0] = two.item[0];
      read.item[a][b][1] = two.item[1];
    });
    return read;
  }

  template <bool Paired>
  __device__ void store(double* first, int row_stride, int column_stride) const {
    double* const mine = first + (my_row() * row_stride + my_column() * column_stride);
    for_each_pair([&](int a, int b, bool has_first, bool has_second) {
      auto* const at = mine + 8 * (a * row_stride + b * column_stride);
      if (Paired && has_second) store_pack<2>(at, {{item[a][b][0], item[a][b][1]}});
      if (Paired ? Columns % 2 == 1 && has_first && !has_second : has_first) *at = item[a][b][0];
      if (!Paired && has_second) at[column_stride] = item[a][b][1];
    });
  }

  /// Adds `x yᵀ` on the tensor cores. Every lane of the warp must call it.
  template <int Terms>
  __device__ warp_matrix& add_product(const warp_matrix<Rows, Terms>& x, const warp_matrix<Columns, Terms>& y) {
    add_block_product<2 * (Terms / 8) + lesser(Terms % 8, 2)>(item, x.item, y.item);
    return *this;
  }

  /// Zeroes the padding before a product is used as an operand. An infinite input would have left NaN there (0 * inf).
  __device__ warp_matrix& clear_padding() {
    for_each_pair([&](int a, int b, bool has_first, bool has_second) {
      if (!has_first) item[a][b][0] = 0;
      if (!has_second) item[a][b][1] = 0;
    });
    return *this;
  }
};

template <int Rows, int Columns, int Terms>
__device__ warp_matrix<Rows, Columns> times_transpose(const warp_matrix<Rows, Terms>& x,
                                                      const warp_matrix<Columns, Terms>& y) {
  return warp_matrix<Rows, Columns>{}.add_product(x, y);
}

}  // namespace warpnest::kernels
