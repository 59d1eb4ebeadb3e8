#pragma once

#include "cuda/common/thin_product.cuh"
#include "cuda/conv/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The 3x3 convolution for few channels, as an implicit GEMM of an image's pixels and the filters with k = 9 *
/// channels. A block computes one tile with `thin_product`. Adjacent threads follow y's faster axis, so that stores are
/// coalesced, and the pixels are numbered straight through the rows of an image. Bound by write bandwidth.
/// With 8 threads and `lanes` = 4, and in packs of `width` pixels (`filters_fastest` exchanges pixels and filters):
///
///   pack of pixels     0   1   2   3   4   5   ...
///   filters 0, 2, ...  t0  t1  t2  t3  t0  t1  ...    The 3x3 windows of a thread's pixels are in its registers.
///   filters 1, 3, ...  t4  t5  t6  t7  t4  t5  ...    The tile's filters are in shared memory.
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.thin.threads, Shape::value.thin.min_blocks)
    conv_direct(const __grid_constant__ direct_args args) {
  constexpr direct_shape s = Shape::value;
  const conv_args& g = args.conv;
  // Find the block's image and tile.
  const unsigned strip = blockIdx.x / args.tiles_m, image = strip / args.tiles_n;
  const unsigned row = blockIdx.x % args.tiles_m * s.thin.rows(), column = strip % args.tiles_n * s.thin.columns;
  const unsigned first_pixel = s.filters_fastest ? column : row, first_filter = s.filters_fastest ? row : column;
  const T* const x = g.x.at(image, 0, 0, 0);

  // Describe the two operands, with padding read as 0.
  // Term l is channel l / 9, filter row l / 3 % 3 and filter column l % 3.
  const thin_side pixels{
      index_t{s.rows * s.columns} - first_pixel,
      [&](int i) {
        constexpr direct_shape s = Shape::value;
        const int top = static_cast<int>((first_pixel + i) / s.columns) - s.padding,
                  left = static_cast<int>((first_pixel + i) % s.columns) - s.padding;
        return [top, left, first = anchored(x + (top * s.x_stride[1] + left * s.x_stride[2]))](int l) {
          constexpr direct_shape s = Shape::value;
          const int down = l / 3 % 3, along = l % 3;
          const bool inside = s.padding == 0 || ((down > 0 || top >= 0) && (down < 2 || top + 2 < s.rows) &&
                                                 (along > 0 || left >= 0) && (along < 2 || left + 2 < s.columns));
          return inside ? first[l / 9 * s.x_stride[0] + down * s.x_stride[1] + along * s.x_stride[2]] : T{0};
        };
      },
      [&](int i) {
        constexpr direct_shape s = Shape::value;
        return static_cast<int>((first_pixel + i) / s.columns) * s.y_stride[1] +
               static_cast<int>((first_pixel + i) % s.columns) * s.y_stride[2];
      }};
  const thin_side filters{index_t{s.filters} - first_filter,
                          [&](int i) {
                            constexpr int stride = Shape::value.w_stride[0];
                            return [first = anchored(g.w.data + static_cast<int>(first_filter + i) * stride)](int l) {
                              constexpr direct_shape s = Shape::value;
                              return first[l / 9 * s.w_stride[1] + l / 3 % 3 * s.w_stride[2] + l % 3 * s.w_stride[3]];
                            };
                          },
                          [&](int i) {
                            constexpr int stride = Shape::value.y_stride[0];
                            return static_cast<int>(first_filter + i) * stride;
                          }};

  // Multiply and store. The wait is for programmatic dependent launch.
  wait_for_previous_kernel();
  const Store epilogue(g);
  if constexpr (s.filters_fastest) {
    thin_product<s.thin, Load>(filters, pixels, g.y.at(image, 0, 0, 0), epilogue);
  } else {
    thin_product<s.thin, Load>(pixels, filters, g.y.at(image, 0, 0, 0), epilogue);
  }
}

}  // namespace warpnest::kernels
