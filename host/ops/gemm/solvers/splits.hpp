/// The second launch of a split-K product, which adds up the partial results.
#pragma once

#include <cmath>

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

/// How many threads share an output, so that few outputs with many partial results still fill the GPU.
inline int summing_lanes(const core::device_info& device, index_t outputs, int splits) {
  int lanes = 1;
  while (lanes < warp_lanes && 4 * lanes < splits &&
         outputs * lanes < index_t{kernels::gemm_simple_threads} * device.sm_count)
    lanes *= 2;
  return lanes;
}

inline core::launch_spec summing_launch(const form& f, const kernels::instance& kernel, index_t outputs, int splits,
                                        int lanes) {
  constexpr int threads = kernels::gemm_simple_threads;
  const double terms = std::ceil(static_cast<double>(splits) / lanes);
  return {.source = kernel,
          .threads = threads,
          .pieces = ceil_div<index_t>(outputs * lanes, threads),
          .counts = {.bytes = threads * terms * f.sum_bytes(),
                     .unit = core::unit_of(f.type),
                     .products = threads * terms,
                     .events = {{"gemm.sum_splits.block", 1}, {"gemm.sum_splits.term", terms}}},
          .memory_bytes = static_cast<double>(outputs) * splits * f.sum_bytes()};
}

}  // namespace warpnest::ops::gemm
