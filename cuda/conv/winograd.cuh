/// The kernels round Winograd's products. A thread transforms one tile of one channel. Bound by memory bandwidth.
#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/conv/args.hpp"
#include "cuda/conv/direct_tile.cuh"
#include "cuda/conv/transforms.cuh"

namespace warpnest::kernels {

/// The filter as [point][c][k], `pitch` from one channel to the next. A warp takes adjacent filters, and the others of
/// its block the next channels, which share its sectors.
template <int Tile>
__global__ void __maxnreg__(conv_registers)
    conv_transform_filter(const __grid_constant__ conv_args g, float* out, index_t pitch) {
  const index_t warps = g.channels * ceil_div<index_t>(g.filters, warp_lanes);
  for (index_t warp = global_thread() / warp_lanes; warp < warps; warp += grid_threads() / warp_lanes) {
    const index_t c = warp % g.channels, k = warp / g.channels * warp_lanes + threadIdx.x % warp_lanes;
    if (k >= g.filters) continue;
    transform_square(
        winograd<Tile>::of_filter, [&](int row, int column) { return __ldg(g.w.at(k, c, row, column)); },
        [&](int row, const float (&values)[Tile + 2]) {
#pragma unroll
          for (int i = 0; i < Tile + 2; ++i) out[((row * (Tile + 2) + i) * g.channels + c) * pitch + k] = values[i];
        });
  }
}

/// Where a tile of a piece lies in y.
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

/// The channel and the tile of this thread, when adjacent threads follow the transformed array.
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

template <int Tile>
__global__ void __maxnreg__(conv_registers) conv_transform_input(const __grid_constant__ winograd_args args) {
  const conv_args& g = args.conv;
  const channel_and_tile mine(args);
  const tile_corner<Tile> corner(args, mine.tile);
  if (global_thread() >= args.count) return;
  const float* const first = g.x.at(corner.image, mine.channel, corner.row - g.padding, corner.column - g.padding);
  float* const out = mine.in(args.array);
  // A tile that does not exist gets zeros, so that every store fills its sectors.
  const int rows = corner.exists ? static_cast<int>(lesser<index_t>(g.rows + 2 - g.padding - corner.row, Tile + 2)) : 0;
  const int columns = static_cast<int>(lesser<index_t>(g.columns + 2 - g.padding - corner.column, Tile + 2));
  const bool has_top = g.has_row(corner.row), has_left = g.has_column(corner.column);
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

/// The outputs of one filter in one tile, whose products start at `first`.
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

/// For a y whose channels are its fastest axis: adjacent threads store adjacent channels.
template <int Tile>
__global__ void __maxnreg__(conv_registers) conv_output_by_channels(const __grid_constant__ winograd_args args) {
  const conv_args& g = args.conv;
  const channel_and_tile mine(args);
  const tile_corner<Tile> corner(args, mine.tile);
  if (global_thread() >= args.count || !corner.exists) return;
  const output_tile<Tile> out = outputs_of<Tile>(args, mine.in(args.array), mine.channel, mine.tile);
  const blend<float> factors{g.alpha.get(), g.beta.get()};
  float* const first = g.y.at(corner.image, mine.channel, corner.row, corner.column);
#pragma unroll
  for (int row = 0; row < Tile; ++row) {
#pragma unroll
    for (int i = 0; i < Tile; ++i) {
      if (corner.row + row < g.rows && corner.column + i < g.columns)
        factors.update(first + row * g.y.stride[2] + i * g.y.stride[3], out.at[row][i]);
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

/// For any other y. A block takes whole strips of one channel and lays them out in shared memory, since a tile's rows
/// are shorter than a sector. A warp then stores a strip as one run, with its lanes on whole cache lines if y is
/// packed.
template <int Tile>
__global__ void __maxnreg__(conv_registers) conv_output_by_rows(const __grid_constant__ winograd_args args) {
  __shared__ staged_strips<Tile> staged;
  const conv_args& g = args.conv;
  const int thread = static_cast<int>(threadIdx.x), length = static_cast<int>(args.tiles_of_strip.value);
  const int channel = args.fast.quotient(static_cast<int>(blockIdx.x)),
            of_block = args.tiles_of_strip.quotient(conv_threads);
  const int first_strip = (static_cast<int>(blockIdx.x) - channel * static_cast<int>(args.fast.value)) * of_block;
  const int strips = lesser(of_block, args.strips_here - first_strip);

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

  const blend<float> factors{g.alpha.get(), g.beta.get()};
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
        factors.update(first + row * g.y.stride[2] + column * g.y.stride[3], values[row * length * Tile + column]);
    }
  }
}

}  // namespace warpnest::kernels
