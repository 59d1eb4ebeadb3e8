#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/split_product.cuh"
#include "cuda/conv/direct_tile.cuh"
#include "cuda/conv/implicit/args.hpp"

namespace warpnest::kernels {

/// One consumer thread's sums of a patch, in the layout of wgmma.cuh.
template <class Shape>
class patch_sums {
 public:
  __device__ patch_sums(const implicit_args& args, const patch_corner& corner)
      : filter_scales_{{__ldg(args.filter_scales + corner.filter + filter(0))},
                       {__ldg(args.filter_scales + corner.filter + filter(2))}} {}

  /// Adds the products of one chunk, a row of taps at a time. The whole warpgroup must call it.
  __device__ void add(const char* taps, const char* planes, group_scale scale) {
    constexpr int plane_bytes = Shape::value.plane_bytes(), pitch = Shape::value.pitch();
    const auto filters = matrix_descriptor::in_blocks(taps, split_taps::tap_bytes / 2);
    const auto pixels = matrix_descriptor::in_blocks(planes, plane_bytes);
#pragma unroll
    for (int r = 0; r < 3; ++r) {
      wgmma_sums sum;
      split_product<float16, 2 * count, 3>(sum, [&](int s, int of_filter, int of_pixel, bool adds) {
        wgmma<2 * count>(sum, filters + (9 * of_filter + 3 * r + s) * split_taps::tap_bytes,
                         pixels + (2 * of_pixel * plane_bytes + (r * pitch + s) * widest_access), adds);
      });
#pragma unroll
      for (int i = 0; i < count; ++i) total_[i] = fmaf(sum[i], scale.value(), total_[i]);
    }
    scale_.merge(scale);
  }

  /// Applies the filters' scales, and writes the sums to shared memory. Those that are doubtful or not finite are
  /// summed again, directly.
  __device__ void finish(const conv_args& g, const patch_corner& corner, float* sums) {
    constexpr implicit_shape s = Shape::value;
    const float root = sqrtf(9.0F * s.channels);
    const float least[2] = {doubtful_below(scale_, filter_scales_[0], root),
                            doubtful_below(scale_, filter_scales_[1], root)};
    float zero = 0;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      total_[i] = fabsf(total_[i]) < least[i / 2 % 2] ? float_from(~0U) : total_[i] * filter_scales_[i / 2 % 2].value();
      // The last columns of the product come from whatever follows the patch in shared memory.
      if (output(i) < s.patch_rows * s.pitch() - 2) zero = fmaf(total_[i], 0.0F, zero);
    }
    constexpr int width = s.filters_fastest ? 1 : 2;
#pragma unroll
    for (int i = 0; i < count; i += width) {
      pack<float, width> some;
#pragma unroll
      for (int j = 0; j < width; ++j) some.item[j] = total_[i + j];
      store_pack(sums + s.sum_offset(filter(i), output(i)), some);
    }
    if (zero != 0 && corner.image < g.batch) repair(g, corner, sums);
  }

 private:
  static constexpr int count = Shape::value.outputs() / 2;

  static __device__ int filter(int i) {
    return threadIdx.x % warpgroup_threads / warp_lanes * 16 + threadIdx.x % warp_lanes / 4 + i / 2 % 2 * 8;
  }
  static __device__ int output(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

  static __device__ void repair(const conv_args& g, const patch_corner& corner, float* sums) {
    constexpr implicit_shape s = Shape::value;
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      float& sum = sums[s.sum_offset(filter(i), output(i))];
      const int k = corner.filter + filter(i), down = output(i) / s.pitch(), along = output(i) % s.pitch();
      output_tile<1> out{sum};
      if (out.is_finite() || k >= s.filters || down >= s.patch_rows || along >= s.patch_columns) continue;
      out.sum_directly(g, corner.image, k, corner.row + down, corner.column + along);
      sum = out.at[0][0];
    }
  }

  float total_[count] = {};
  group_scale scale_{};  ///< Of the patch, over all its chunks.
  group_scale filter_scales_[2];
};

}  // namespace warpnest::kernels
