#pragma once

#include "cuda/conv/args.hpp"

namespace warpnest::kernels {

/// A block of `conv_fused` computes `fused_side` tiles by `fused_side` filters, `fused_chunk` channels at a time.
inline constexpr int fused_side = 32, fused_chunk = 16;
inline constexpr int fused_points = 36, fused_threads = fused_chunk * warp_lanes, fused_registers = 128;
/// The elements of one transformed chunk. Shared memory holds one of the input and two of the filter.
inline constexpr int fused_stage = fused_points * fused_chunk * fused_side;

struct fused_shape {
  int channels, filters, rows, columns, padding;
  int filter_pitch;
  int width;                     ///< Adjacent pixels in one load: 1, or 4 if every tile is 16-byte aligned.
  int x_stride[3], y_stride[3];  ///< Without the batch strides, which are run-time arguments.

  [[nodiscard]] WARPNEST_HD constexpr int tiles_across() const { return ceil_div(columns, 4); }
  [[nodiscard]] WARPNEST_HD constexpr int tiles_of_image() const { return ceil_div(rows, 4) * tiles_across(); }
};

struct fused_args {
  conv_args conv;
  const float* filter;  ///< The filter after `conv_transform_filter`.
};

}  // namespace warpnest::kernels
