#pragma once

#include "cuda/common/split_float.cuh"
#include "cuda/conv/args.hpp"
#include "cuda/conv/transforms.cuh"

namespace warpnest::kernels {

inline constexpr int split_filter_registers = 128;

/// Writes the filters as FP16 parts, each filter as one group. With a `Tile` of 1 these are the weights themselves, as
/// `split_taps`. Otherwise they are Winograd's transform, computed in FP64, as [part][point][filter][channel]. A block
/// takes one filter and its threads the channels, in two passes: one finds the scale, and one splits. Bound by memory
/// bandwidth.
template <int Tile>
__global__ void __maxnreg__(split_filter_registers) conv_split_filter(const __grid_constant__ split_filter_args args) {
  __shared__ unsigned words[2 * conv_threads / warp_lanes];
  auto* const of_warp = reinterpret_cast<magnitude_range*>(words);
  const conv_args& g = args.conv;
  const index_t k = blockIdx.x;
  const auto weight = [&](index_t c, int tap) {
    return k < g.filters && c < g.channels ? __ldg(g.w.at(k, c, tap / 3, tap % 3)) : 0.0F;
  };

  magnitude_range range;
  for (index_t c = threadIdx.x; c < g.channels; c += conv_threads) {
    float peak = 0;
#pragma unroll
    for (int tap = 0; tap < 9; ++tap) {
      if (Tile == 1) range.add(weight(c, tap));
      peak = fmaxf(peak, fabsf(weight(c, tap)));
    }
    // The transform's factors lie between 1 / 64 and 2, and its errors are relative to the largest of the nine weights.
    range.add(peak);
    if (Tile > 1) range.add(2 * peak);
    if (Tile > 1) range.add(peak / 64);
  }
  range.share<warp_lanes>();
  if (threadIdx.x % warp_lanes == 0) of_warp[threadIdx.x / warp_lanes] = range;
  __syncthreads();
  range = of_warp[threadIdx.x % (conv_threads / warp_lanes)];
  range.share<conv_threads / warp_lanes>();
  if (threadIdx.x == 0) args.scales[k] = range.scale().code;

  const auto split = [](double value, float16* high, index_t to_low) {
    const float16 rounded = static_cast<float>(value);
    high[0] = rounded;
    high[to_low] = static_cast<float>((value - static_cast<float>(rounded)) * low_part_factor);
  };
  for (index_t c = threadIdx.x; c < args.channels; c += conv_threads) {
    const auto scaled = [&](int row, int column) { return double{weight(c, 3 * row + column)} * range.factor(); };
    if constexpr (Tile == 1) {
      constexpr int tap_size = split_taps::tap_bytes / 2;
      float16* const first = args.parts + split_taps::offset(k, c, args.channels);
#pragma unroll
      for (int tap = 0; tap < 9; ++tap) split(scaled(tap / 3, tap % 3), first + tap * tap_size, 9 * tap_size);
    } else {
      constexpr int side = Tile + 2;
      const index_t matrix = g.filters * args.channels;
      transform_square(winograd<Tile>::template of_filter<double>, scaled, [&](int row, const double (&values)[side]) {
#pragma unroll
        for (int i = 0; i < side; ++i)
          split(values[i], args.parts + (row * side + i) * matrix + k * args.channels + c, side * side * matrix);
      });
    }
  }
}

}  // namespace warpnest::kernels
