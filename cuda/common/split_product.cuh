#pragma once

#include "cuda/common/split_float.cuh"
#include "cuda/common/wgmma.cuh"

namespace warpnest::kernels {

/// `sum` = the product of FP32 factors over a few `Steps` of k, from three `wgmma` products of their high (0) and low
/// (1) parts in each step. `start(step, part of a, part of b, adds)` starts one. `Part` is `float16`, as in
/// split_float.cuh, or `float` for TF32 parts, which need no scales.
///
/// Each product truncates the sum, so the small terms come first, while it is still small. For the same reason the
/// caller keeps the steps few, and adds the results up in ordinary FP32.
template <class Part, int N, int Steps, class Start>
__device__ void split_product(wgmma_sums& sum, const Start& start) {
  const auto small_terms = [&] {
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      start(step, 1, 0, step > 0);
      start(step, 0, 1, true);
    }
  };
  const auto large_terms = [&] {
#pragma unroll
    for (int step = 0; step < Steps; ++step) start(step, 0, 0, true);
  };
  if constexpr (is_narrow<Part>) {
    run_products(sum, small_terms);
#pragma unroll
    for (int i = 0; i < N / 2; ++i) sum[i] *= 1 / low_part_factor;
    run_products(sum, large_terms);
  } else {
    run_products(sum, [&] {
      small_terms();
      large_terms();
    });
  }
}

}  // namespace warpnest::kernels
