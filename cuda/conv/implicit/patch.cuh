#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/split_float.cuh"
#include "cuda/conv/implicit/args.hpp"

namespace warpnest::kernels {

/// One chunk of a patch of x, with its halo, in the registers of a producer warp. A lane has all the chunk's channels
/// of every 32nd pixel. Padding is read as 0.
template <class Shape>
class patch_chunk {
 public:
  __device__ patch_chunk(const conv_args& g, const patch_corner& corner, int chunk) {
    constexpr implicit_shape s = Shape::value;
    const float* const first = g.x.data + corner.image * g.x.stride[0] + chunk * channels * s.x_stride[0];
    const int channels_left = s.channels % channels == 0 ? channels : s.channels - chunk * channels;
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const int row = corner.row + pixel(pass) / s.pitch() - s.padding,
                column = corner.column + pixel(pass) % s.pitch() - s.padding;
      const bool inside = pixel(pass) < s.pixels() && corner.image < g.batch && row >= 0 && column >= 0 &&
                          row < s.rows + 2 - 2 * s.padding && column < s.columns + 2 - 2 * s.padding;
      const float* const mine = anchored(first + (row * s.x_stride[1] + column * s.x_stride[2]));
#pragma unroll
      for (int c = 0; c < channels; c += s.x_width) {
        pack<float, s.x_width> read{};
        if (inside && c < channels_left) read = load_pack<s.x_width>(mine + c * s.x_stride[0]);
#pragma unroll
        for (int i = 0; i < s.x_width; ++i) value_[pass][c + i] = read.item[i];
      }
    }
  }

  /// Writes the FP16 parts to shared memory, as one group, and returns its scale. The whole warp must call it.
  __device__ group_scale split_to(char* planes) const {
    constexpr implicit_shape s = Shape::value;
    magnitude_range range;
#pragma unroll
    for (int i = 0; i < passes * channels; ++i) range.add(value_[i / channels][i % channels]);
    range.share<warp_lanes>();
#pragma unroll
    for (int number = 0; number < 2 * passes; ++number) {
      const int pass = number / 2, half = number % 2;
      pack<unsigned, 4> parts[2];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float* const pair = value_[pass] + 8 * half + 2 * i;
        split_pair(pair[0] * range.factor(), pair[1] * range.factor(), parts[0].item[i], parts[1].item[i]);
      }
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        char* const plane = planes + (2 * part + half) * s.plane_bytes();
        if (pixel(pass) < s.pixels()) store_pack(reinterpret_cast<unsigned*>(plane) + 4 * pixel(pass), parts[part]);
      }
    }
    return range.scale();
  }

 private:
  static constexpr int channels = split_taps::channels, passes = ceil_div(Shape::value.pixels(), warp_lanes);

  static __device__ int pixel(int pass) { return pass * warp_lanes + static_cast<int>(threadIdx.x % warp_lanes); }

  float value_[passes][channels];
};

}  // namespace warpnest::kernels
