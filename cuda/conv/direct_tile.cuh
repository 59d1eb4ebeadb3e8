/// The fallback that recomputes one Winograd tile by direct convolution.
///
/// Winograd's transforms mix all the pixels of a tile, so one NaN or infinity spoils outputs whose own 3x3 windows are
/// clean, and a transform can overflow where the direct sum does not. Either leaves the tile with an output that is not
/// finite, and the thread that holds the tile then recomputes it.
#pragma once

#include "cuda/conv/args.hpp"

namespace warpnest::kernels {

template <int Tile>
struct output_tile {
  float at[Tile][Tile];

  __device__ void set_row(int row, const float (&values)[Tile]) {
#pragma unroll
    for (int i = 0; i < Tile; ++i) at[row][i] = values[i];
  }

  [[nodiscard]] __device__ bool is_finite() const {
    float zero = 0;
#pragma unroll
    for (int i = 0; i < Tile * Tile; ++i) zero = fmaf(at[i / Tile][i % Tile], 0.0F, zero);
    return zero == 0;
  }

  /// `top` and `left` are the tile's corner in y. It takes one column at a time, so that this rare path needs no more
  /// registers than the transform.
  __device__ void sum_directly(const conv_args& g, index_t image, index_t filter, index_t top, index_t left) {
#pragma unroll 1
    for (int column = 0; column < Tile; ++column) {
#pragma unroll
      for (int i = 0; i < Tile * Tile; ++i) {
        if (i % Tile + 1 < Tile) at[i / Tile][i % Tile] = at[i / Tile][i % Tile + 1];
      }
      float sums[Tile];
      sum_column(g, image, filter, top, left + column, sums);
#pragma unroll
      for (int row = 0; row < Tile; ++row) at[row][Tile - 1] = sums[row];
    }
  }

 private:
  /// Sums one column of the tile. No term can change a NaN, so the loop exits early once every sum is NaN. Outputs past
  /// the edge of y start as NaN, so that they never keep it running.
  __device__ static void sum_column(const conv_args& g, index_t image, index_t filter, index_t top, index_t column,
                                    float (&sums)[Tile]) {
#pragma unroll
    for (int row = 0; row < Tile; ++row) sums[row] = top + row < g.rows && column < g.columns ? 0 : __int_as_float(-1);
    unsigned rows = 0;  // A bit for each input row that is inside x. The others are padding.
#pragma unroll
    for (int i = 0; i < Tile + 2; ++i) rows |= g.has_row(top + i) ? 1U << i : 0;
#pragma unroll 1
    for (index_t term = 0; term < 3 * g.channels && !are_all_nan(sums); ++term) {
      const index_t channel = term / 3, s = term % 3;
      const float* const w = g.w.at(filter, channel, 0, s);
      const float weight[3] = {__ldg(w), __ldg(w + g.w.stride[2]), __ldg(w + 2 * g.w.stride[2])};
      const unsigned inside = g.has_column(column + s) ? rows : 0;
      const float* x = g.x.at(image, channel, top - g.padding, column + s - g.padding);
#pragma unroll
      for (int i = 0; i < Tile + 2; ++i, x += g.x.stride[2]) {
        const float pixel = (inside >> i & 1U) != 0 ? __ldg(x) : 0.0F;
#pragma unroll
        for (int r = greater(0, i + 1 - Tile); r <= lesser(2, i); ++r)
          sums[i - r] = fmaf(weight[r], pixel, sums[i - r]);
      }
    }
  }

  __device__ static bool are_all_nan(const float (&sums)[Tile]) {
    float any_number = sums[0];
#pragma unroll
    for (int row = 1; row < Tile; ++row) any_number = fmaxf(any_number, sums[row]);
    return isnan(any_number);
  }
};

}  // namespace warpnest::kernels
