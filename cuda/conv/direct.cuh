#pragma once

#include "cuda/common/thin_product.cuh"
#include "cuda/conv/args.hpp"
#include "warpnest/detail/overlap.cuh"

namespace warpnest::kernels {

/// The convolution for few channels, as the thin product of an image's pixels and the filters. Whichever is y's faster
/// axis goes across the threads, so the pixels count straight through the rows of an image. A block takes one tile.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.thin.threads, Shape::value.thin.min_blocks)
    conv_direct(const __grid_constant__ direct_args args) {
  constexpr direct_shape s = Shape::value;
  const conv_args& g = args.conv;
  const unsigned strip = blockIdx.x / args.tiles_m, image = strip / args.tiles_n;
  const unsigned row = blockIdx.x % args.tiles_m * s.thin.rows(), column = strip % args.tiles_n * s.thin.columns;
  const unsigned first_pixel = s.filters_fastest ? column : row, first_filter = s.filters_fastest ? row : column;
  const T* const x = g.x.at(image, 0, 0, 0);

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

  wait_for_previous_kernel();
  const blend<T> factors{g.alpha.get(), g.beta.get()};
  if constexpr (s.filters_fastest) {
    thin_product<s.thin>(filters, pixels, g.y.at(image, 0, 0, 0), factors);
  } else {
    thin_product<s.thin>(pixels, filters, g.y.at(image, 0, 0, 0), factors);
  }
}

}  // namespace warpnest::kernels
