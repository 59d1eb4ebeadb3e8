#pragma once

#include "cuda/common/warp_matrix.cuh"
#include "cuda/lines/tile.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Applies any operators to a tile of short lines as dense matrices, on the FP64 tensor cores. A warp holds 16 lines
/// that have the same operator as an mma fragment, and multiplies them by 8 rows of the operator at a time:
///
///   entries               0 1      2 3      4 5      6 7      8 9      ...
///   lines 0 and 8         lane 0   lane 1   lane 2   lane 3   lane 0
///   lines 1 and 9         lane 4   lane 5   lane 6   lane 7   lane 4
///   ...                   (a warp's lines are `cycle` apart in the tile)
///
/// Bound by memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    lines_dense(const __grid_constant__ lines_args<T> args) {
  constexpr lines_shape s = Shape::value;
  constexpr int length = s.structure.length, pitch = s.structure.dense_pitch();
  constexpr int table_size = s.structure.table_size(), dense_at = s.structure.dense_at(), in_pitch = s.in.pitch[0],
                out_pitch = s.out.pitch[0];
  using lines_of_warp = warp_matrix<16, length>;
  const line_tile<T, Shape> tile(args);
  const unsigned warp = threadIdx.x / warp_lanes, first_line = warp / s.cycle * 16 * s.cycle + warp % s.cycle;
  const unsigned line[2] = {first_line + lines_of_warp::my_row() * s.cycle,
                            first_line + (8 + lines_of_warp::my_row()) * s.cycle};
  const int column = lines_of_warp::my_column();
  const T* const matrix =
      args.constants.tables + static_cast<index_t>(tile.operator_of(first_line)) * table_size + dense_at;

  wait_for_previous_kernel();
  // Stage the tile in shared memory with cp.async.
  tile.start_copy_in();
  commit_copies();
  wait_for_copies<0>();
  __syncthreads();
  // Load this warp's lines into registers.
  lines_of_warp x;
  x.for_each_pair([&](int a, int b, bool has_first, bool has_second) {
    const T* const from = tile.staged_in(line[a], column) + 8 * b * in_pitch;
    if (has_first) x.item[a][b][0] = from[0];
    if (has_second) x.item[a][b][1] = from[in_pitch];
  });
  __syncthreads();  // The output overwrites the input in shared memory, possibly in another layout.

// Compute 8 entries of every line at a time, into shared memory.
#pragma unroll 1
  for (int row = 0; row < length; row += 8) {
    const auto result = times_transpose(x, warp_matrix<8, length>::template load<true>(matrix + row * pitch, pitch, 1));
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      if (row + column + at % 2 < length)
        tile.staged_out(line[at / 2], column)[(row + at % 2) * out_pitch] = result.item[at / 2][0][at % 2];
    }
  }
  __syncthreads();
  // Write the tile with coalesced stores.
  tile.copy_out();
}

}  // namespace warpnest::kernels
