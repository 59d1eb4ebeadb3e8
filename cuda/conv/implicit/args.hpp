/// The constants and the arguments of `conv_implicit`.
#pragma once

#include "cuda/conv/args.hpp"

namespace warpnest::kernels {

/// A patch is a rectangle of outputs. Its pixels of x, with their halo, are numbered row by row, and an output has the
/// number of the top left pixel of its window. The last two numbers of each row are thus computed and never stored.
struct implicit_shape {
  static constexpr int threads = 512, registers = 128, stages = 2;
  static constexpr int most_outputs = 120, most_pixels = 224;  ///< What registers hold.

  int patch_rows, patch_columns;
  int channels, filters, rows, columns, padding;
  int filters_fastest;           ///< Whether y is stored as in NHWC.
  int x_width, y_width;          ///< The channels in one load, and the elements in one store.
  int x_stride[3], y_stride[3];  ///< Without the batch strides, which are run-time arguments.

  [[nodiscard]] WARPNEST_HD constexpr int chunks() const { return ceil_div(channels, split_taps::channels); }
  [[nodiscard]] WARPNEST_HD constexpr int groups() const { return ceil_div(filters, split_taps::filters); }
  [[nodiscard]] WARPNEST_HD constexpr int patches_across() const { return ceil_div(columns, patch_columns); }
  [[nodiscard]] WARPNEST_HD constexpr int patches_of_image() const {
    return patches_across() * ceil_div(rows, patch_rows);
  }
  [[nodiscard]] WARPNEST_HD constexpr int pitch() const { return patch_columns + 2; }
  [[nodiscard]] WARPNEST_HD constexpr int pixels() const { return (patch_rows + 2) * pitch(); }
  /// The columns of the product.
  [[nodiscard]] WARPNEST_HD constexpr int outputs() const { return greater(64, round_up(patch_rows * pitch() - 2, 8)); }

  /// A patch in shared memory is four planes, [part][half of the chunk], of 8 channels in FP16 for each pixel.
  [[nodiscard]] WARPNEST_HD constexpr int plane_bytes() const { return pixels() * widest_access; }
  /// A stage has a chunk of the filters and of two patches.
  [[nodiscard]] WARPNEST_HD constexpr int patch_at(int side) const {
    return split_taps::chunk_bytes + side * 4 * plane_bytes();
  }
  [[nodiscard]] WARPNEST_HD constexpr int stage_bytes() const { return round_up(patch_at(2), line_bytes); }

  /// The finished sums of a patch have y's fastest axis, and are padded against bank conflicts.
  [[nodiscard]] WARPNEST_HD constexpr int sum_offset(int filter, int output) const {
    return filters_fastest != 0 ? output * (split_taps::filters + 4) + filter : filter * (outputs() | 8) + output;
  }
  [[nodiscard]] WARPNEST_HD constexpr int sums_at(int side) const {
    return stages * stage_bytes() + side * 4 * sum_offset(split_taps::filters, filters_fastest * outputs());
  }
  /// A line of y is a row of one filter, or in NHWC the filters of one pixel. `line_lanes` adjacent threads store it.
  [[nodiscard]] WARPNEST_HD constexpr int line_length() const {
    return filters_fastest != 0 ? split_taps::filters : patch_columns;
  }
  [[nodiscard]] WARPNEST_HD constexpr int lines() const {
    return patch_rows * patch_columns * split_taps::filters / line_length();
  }
  [[nodiscard]] WARPNEST_HD constexpr int line_lanes() const {
    int lanes = 8;
    while (lanes * y_width < line_length()) lanes *= 2;
    return lanes;
  }

  /// Last come the barriers of the stages and of the sums, and the scales of the stages' patches.
  [[nodiscard]] WARPNEST_HD constexpr int barriers_at() const { return sums_at(2); }
  [[nodiscard]] WARPNEST_HD constexpr int scales_at() const { return barriers_at() + 16 * (stages + 1); }
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes() const { return scales_at() + 8 * stages; }
};

/// A unit of work is two adjacent patches and one group of filters. The groups are numbered fastest.
struct implicit_args {
  conv_args conv;
  const char* taps;
  const float* filter_scales;
  unsigned units;
};

/// Where one of a unit's two patches starts in y. The very last patch may lie past the batch.
struct patch_corner {
  unsigned image;
  int filter, row, column;

  WARPNEST_HD constexpr patch_corner(const implicit_shape& s, unsigned unit, int side)
      : image((unit / s.groups() * 2 + side) / s.patches_of_image()),
        filter(static_cast<int>(unit % s.groups()) * split_taps::filters) {
    const unsigned in_image = unit / s.groups() * 2 + side - image * s.patches_of_image();
    row = static_cast<int>(in_image / s.patches_across()) * s.patch_rows;
    column = static_cast<int>(in_image % s.patches_across()) * s.patch_columns;
  }
};

}  // namespace warpnest::kernels
