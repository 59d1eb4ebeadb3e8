/// The transforms before and after the batched GEMM of the unfused Winograd convolution. In each, a thread transforms
/// one tile of one channel in registers.
#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/conv/args.hpp"
#include "cuda/conv/direct_tile.cuh"
#include "cuda/conv/transforms.cuh"

namespace warpnest::kernels {

/// The filter transform, written as [point][c][k] with `pitch` elements from one channel to the next. A thread
/// transforms one 3x3 filter. The lanes of a warp take adjacent filters, so that stores are coalesced, and the next
/// warps take the next channels, whose loads share sectors. Bound by memory bandwidth.
///
///           lane 0  lane 1  ...  lane 31
///   warp 0  k = 0   k = 1   ...  k = 31    c = 0
///   warp 1  k = 0   k = 1   ...  k = 31    c = 1, and so on. The next 32 filters follow the last channel.
template <int Tile>
__global__ void __maxnreg__(conv_registers)
    conv_transform_filter(const __grid_constant__ conv_args g, float* out, index_t pitch) {
  const index_t warps = g.channels * ceil_div<index_t>(g.filters, warp_lanes);
  for (index_t warp = global_thread() / warp_lanes; warp < warps; warp += grid_threads() / warp_lanes) {
    const index_t c = warp % g.channels, k = warp / g.channels * warp_lanes + threadIdx.x % warp_lanes;
    if (k >= g.filters) continue;
    // Load the 3x3 weights, transform them in registers, and store each point to its own matrix.
    transform_square(
        winograd<Tile>::template of_filter<float>,
        [&](int row, int column) { return __ldg(g.w.at(k, c, row, column)); },
        [&](int row, const float (&values)[Tile + 2]) {
#pragma unroll
          for (int i = 0; i < Tile + 2; ++i) out[((row * (Tile + 2) + i) * g.channels + c) * pitch + k] = values[i];
        });
  }
}

/// The position in y of a tile of the current piece of the batch.
template <int Tile>
struct tile_corner {
  index_t image, row, column;
  bool exists;

  __device__ tile_corner(const winograd_args& args, int tile) {
    const int strip = args.tiles_of_strip.quotient(tile), length = static_cast<int>(args.tiles_of_strip.value);
    const point_counter::point at = args.strips.at(args.first_strip + strip);
    image = at.slow;
    row = at.middle * Tile;
    column = (at.fast * length + (tile - strip * length)) * Tile;
    exists = strip < args.strips_here && column < args.conv.columns;
  }
};

/// The channel and the tile of this thread. Adjacent threads follow the fastest axis of the transformed array.
struct channel_and_tile {
  int channel, tile;

  __device__ explicit channel_and_tile(const winograd_args& args) {
    const int number = static_cast<int>(global_thread()), slow = args.fast.quotient(number);
    const int fast = number - slow * static_cast<int>(args.fast.value);
    channel = args.array.tile_stride == 1 ? slow : fast;
    tile = args.array.tile_stride == 1 ? fast : slow;
  }

  [[nodiscard]] __device__ float* in(const transformed& array) const {
    return array.data + channel * array.channel_stride + tile * array.tile_stride;
  }
};

/// The input transform, from (Tile + 2)² pixels of x to as many points. A thread transforms one tile of one channel,
/// and adjacent threads follow the transformed array's fastest axis, so that stores are coalesced. Bound by memory
/// bandwidth.
///
///   (channel, tile) of  t0      t1      t2      ...
///   tiles fastest       (0, 0)  (0, 1)  (0, 2)  ...
///   channels fastest    (0, 0)  (1, 0)  (2, 0)  ...
template <int Tile>
__global__ void __maxnreg__(conv_registers) conv_transform_input(const __grid_constant__ winograd_args args) {
  const conv_args& g = args.conv;
  const channel_and_tile mine(args);
  const tile_corner<Tile> corner(args, mine.tile);
  if (global_thread() >= args.count) return;
  const float* const first = g.x.at(corner.image, mine.channel, corner.row - g.padding, corner.column - g.padding);
  float* const out = mine.in(args.array);
  // Clip the tile to x. Tiles that only pad the array are written as zeros, so that stores fill whole sectors.
  const int rows = corner.exists ? static_cast<int>(lesser<index_t>(g.rows + 2 - g.padding - corner.row, Tile + 2)) : 0;
  const int columns = static_cast<int>(lesser<index_t>(g.columns + 2 - g.padding - corner.column, Tile + 2));
  const bool has_top = g.has_row(corner.row), has_left = g.has_column(corner.column);
  // Load with zero padding, transform in registers, and store each point to its own matrix.
  transform_square(
      winograd<Tile>::of_input,
      [&](int row, int column) {
        const bool inside = row < rows && column < columns && (row > 0 || has_top) && (column > 0 || has_left);
        return inside ? __ldg(first + row * g.x.stride[2] + column * g.x.stride[3]) : 0.0F;
      },
      [&](int row, const float (&values)[Tile + 2]) {
#pragma unroll
        for (int i = 0; i < Tile + 2; ++i) out[(row * (Tile + 2) + i) * args.array.point_stride] = values[i];
      });
}

/// The output transform of one filter in one tile, whose products start at `first`. A result that is not finite is
/// recomputed by direct convolution.
template <int Tile>
__device__ output_tile<Tile> outputs_of(const winograd_args& args, const float* first, int filter, int tile) {
  output_tile<Tile> out;
  transform_square(
      winograd<Tile>::of_output,
      [&](int row, int column) { return __ldg(first + (row * (Tile + 2) + column) * args.array.point_stride); },
      [&](int row, const float (&values)[Tile]) { out.set_row(row, values); });
  if (!out.is_finite()) {
    const tile_corner<Tile> corner(args, tile);
    out.sum_directly(args.conv, corner.image, filter, corner.row, corner.column);
  }
  return out;
}

/// The output transform and epilogue for a y whose channels are its fastest axis (NHWC). A thread holds one tile of one
/// channel, and adjacent threads take adjacent channels, so loads and stores are coalesced. Bound by memory bandwidth.
///
///   channel  0     1       ...  K - 1
///   tile 0   t0    t1      ...  t(K-1)
///   tile 1   t(K)  t(K+1)  ...  t(2K-1)
template <int Tile, class Store = scaled_store<float>>
__global__ void __maxnreg__(conv_registers) conv_output_by_channels(const __grid_constant__ winograd_args args) {
  const conv_args& g = args.conv;
  const channel_and_tile mine(args);
  const tile_corner<Tile> corner(args, mine.tile);
  if (global_thread() >= args.count || !corner.exists) return;
  // Transform the tile in registers.
  const output_tile<Tile> out = outputs_of<Tile>(args, mine.in(args.array), mine.channel, mine.tile);
  const Store epilogue(g);
  // Store the pixels that are inside y.
  float* const first = g.y.at(corner.image, mine.channel, corner.row, corner.column);
#pragma unroll
  for (int row = 0; row < Tile; ++row) {
#pragma unroll
    for (int i = 0; i < Tile; ++i) {
      if (corner.row + row < g.rows && corner.column + i < g.columns)
        epilogue.store(first + row * g.y.stride[2] + i * g.y.stride[3], out.at[row][i]);
    }
  }
}

/// What `conv_output_by_rows` keeps in shared memory.
template <int Tile>
struct staged_strips {
  pack<float, Tile> values[Tile * conv_threads];  ///< [strip][row][tile].
  float* first[conv_threads];
  short rows[conv_threads], columns[conv_threads];
};

/// The output transform and epilogue for any other layout of y, such as NCHW. A block takes whole strips of one
/// channel. A tile's rows are shorter than a 32-byte sector, so the tiles go through shared memory, and a warp then
/// stores a strip row by row, aligned to cache lines if y is packed. Bound by memory bandwidth.
/// For a strip of three 2x2 tiles:
///
///          transformed by thread    stored by lane (before alignment)
///   row 0  t0 t0  t1 t1  t2 t2      0  1  2  3   4   5
///   row 1  t0 t0  t1 t1  t2 t2      6  7  8  9  10  11
template <int Tile, class Store = scaled_store<float>>
__global__ void __maxnreg__(conv_registers) conv_output_by_rows(const __grid_constant__ winograd_args args) {
  __shared__ staged_strips<Tile> staged;
  const conv_args& g = args.conv;
  const int thread = static_cast<int>(threadIdx.x), length = static_cast<int>(args.tiles_of_strip.value);
  const int channel = args.fast.quotient(static_cast<int>(blockIdx.x)),
            of_block = args.tiles_of_strip.quotient(conv_threads);
  const int first_strip = (static_cast<int>(blockIdx.x) - channel * static_cast<int>(args.fast.value)) * of_block;
  const int strips = lesser(of_block, args.strips_here - first_strip);

  // Each thread transforms one tile into shared memory. The first thread of a strip records where the strip lies in y.
  if (const int strip = args.tiles_of_strip.quotient(thread); strip < strips) {
    const int tile = first_strip * length + thread, along = thread - strip * length;
    const output_tile<Tile> out =
        outputs_of<Tile>(args, args.array.data + channel * args.array.channel_stride + tile, channel, tile);
#pragma unroll
    for (int row = 0; row < Tile; ++row) {
      pack<float, Tile> all;
#pragma unroll
      for (int i = 0; i < Tile; ++i) all.item[i] = out.at[row][i];
      staged.values[(strip * Tile + row) * length + along] = all;
    }
    if (along == 0) {
      const tile_corner<Tile> corner(args, tile);
      staged.first[strip] = g.y.at(corner.image, channel, corner.row, corner.column);
      staged.rows[strip] = static_cast<short>(lesser<index_t>(g.rows - corner.row, Tile));
      staged.columns[strip] = static_cast<short>(lesser<index_t>(g.columns - corner.column, length * Tile));
    }
  }
  __syncthreads();

  const Store epilogue(g);
  // Store the strips. Lanes are offset to align with a cache line, or with a sector if the strip is short.
  constexpr int warps = conv_threads / warp_lanes;
  const int shift = strips <= warps / 2 ? 1 : 0, lanes = warp_lanes << shift;  // With few strips, two warps share each.
  for (int strip = thread / warp_lanes >> shift; strip < strips; strip += warps >> shift) {
    float* const first = staged.first[strip];
    const int columns = staged.columns[strip], count = staged.rows[strip] * columns;
    const float* const values = staged.values[strip * Tile * length].item;
    const int into_line =
        static_cast<int>(reinterpret_cast<index_t>(first) / sizeof(float) % (count > 2 * lanes ? warp_lanes : 8));
#pragma unroll 2
    for (int number = (thread & (lanes - 1)) - into_line; number < count; number += lanes) {
      int row = 0;
#pragma unroll
      for (int above = 1; above < Tile; ++above) row += number >= above * columns ? 1 : 0;
      const int column = number - row * columns;
      if (number >= 0)
        epilogue.store(first + row * g.y.stride[2] + column * g.y.stride[3], values[row * length * Tile + column]);
    }
  }
}

}  // namespace warpnest::kernels
