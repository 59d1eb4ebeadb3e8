/// The arguments of the convolution kernels, and the precompiled ones.
#pragma once

#include "cuda/common/point_counter.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "cuda/common/thin_shape.hpp"

namespace warpnest::kernels {

/// Images as (n, channel, row, column), or a filter as (k, c, row, column).
template <class T>
struct images {
  T* data;
  index_t stride[4];

  [[nodiscard]] WARPNEST_HD T* at(index_t n, index_t channel, index_t row, index_t column) const {
    return data + n * stride[0] + channel * stride[1] + row * stride[2] + column * stride[3];
  }
};

struct conv_args {
  images<const float> x, w;
  images<float> y;
  index_t batch, channels, filters;
  index_t rows, columns;  ///< The size of an image of y.
  int padding;
  scalar_arg<float> alpha;
  scalar_arg<float> beta;

  /// Whether a row or column of the padded input is inside x. The argument is an index of y plus one of the filter.
  [[nodiscard]] WARPNEST_HD bool has_row(index_t row) const { return row >= padding && row < rows + 2 - padding; }
  [[nodiscard]] WARPNEST_HD bool has_column(index_t column) const {
    return column >= padding && column < columns + 2 - padding;
  }
};

/// `value` and `tolerance` have the strides of y.
struct conv_expectation {
  double* value;
  double* tolerance;
  double relative_tolerance;  ///< Relative to the sum of a filter's absolute values.
};

/// An array in the Winograd domain, as [point of a tile][channel][tile] or with its last two axes exchanged.
struct transformed {
  float* data;
  index_t point_stride, channel_stride, tile_stride;
};

/// The arguments of the input or the output transform, for the piece of the batch that fits the workspace. Tiles are
/// numbered along strips: a strip is a row of tiles of one image, or a part of a long row.
struct winograd_args {
  conv_args conv;
  transformed array;
  divisor tiles_of_strip;
  point_counter strips;  ///< (image, row of tiles, part of that row).
  index_t first_strip;
  int strips_here;
  /// `fast` is the extent of the transformed array's fastest axis, channels or tiles, and `count` is the number of
  /// threads with work. For `conv_output_by_rows`, `fast` is the number of blocks per channel.
  divisor fast;
  unsigned count;
};

/// The constants of `conv_direct`. The rows of its `thin_product` are the pixels of an image, or the filters if they
/// are y's fastest axis.
struct direct_shape {
  thin_shape thin;
  int filters_fastest;
  int filters, rows, columns, padding;
  int x_stride[3], w_stride[4], y_stride[3];  ///< Without the batch strides, which are run-time arguments.
};

struct direct_args {
  conv_args conv;
  unsigned tiles_m, tiles_n;
};

/// The FP16 parts of the weights, as [group of filters][chunk of channels][part][tap][half of the chunk][filter]
/// [channel]. A chunk is then one bulk copy, and a tap is an operand of `wgmma`.
struct split_taps {
  static constexpr int filters = 64, channels = 16, tap_bytes = 2 * filters * channels, chunk_bytes = 18 * tap_bytes;

  /// The element that has the high part of the first tap.
  static WARPNEST_HD constexpr index_t offset(index_t k, index_t c, index_t all_channels) {
    const index_t chunk = k / filters * (all_channels / channels) + c / channels;
    return chunk * (chunk_bytes / 2) + (c % channels / 8 * filters + k % filters) * 8 + c % 8;
  }
};

struct split_filter_args {
  conv_args conv;
  float16* parts;
  float* scales;     ///< A `group_scale` for each filter.
  index_t channels;  ///< Padded as they are stored.
};

inline constexpr int conv_threads = 256;  ///< The block size of every precompiled kernel.
inline constexpr int conv_registers = 80;
inline constexpr int longest_strip = 64;

/// `tile` is the side of Winograd's tile of outputs: 2 or 4.
struct conv_instances {
  static instance plain();
  static instance expected();
  static instance filter(int tile, bool is_split);  ///< One that is split may also have a tile of 1.
  static instance input(int tile);
  static instance output(int tile, bool channels_fastest);
};

}  // namespace warpnest::kernels
