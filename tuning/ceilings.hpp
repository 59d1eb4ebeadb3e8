#pragma once

#include "host/plan/descriptor.hpp"
#include "warpnest/context.hpp"

namespace warpnest::tuning {

/// The measured peak bandwidth and arithmetic throughput of a GPU, which define its roofline.
struct ceilings {
  double copy_gb_per_s = 0;  ///< Counting the bytes read and the bytes written.
  double read_gb_per_s = 0;
  double fp32_tflops = 0;
  double fp64_tflops = 0;
  double fp64_matrix_tflops = 0;  ///< On the tensor cores, with `mma.sync`. 0 before sm_80.
  double tf32_tflops = 0;         ///< Likewise. With `wgmma`, it is the FP32 rate times the ratio of their lanes.
  double f16_tflops = 0;          ///< Likewise, with FP32 sums.
  double empty_kernel_microseconds = 0;

  /// The roofline: the longer of the memory time and the arithmetic time on the fastest unit of that precision.
  [[nodiscard]] double floor_microseconds(const core::least_work& work) const {
    const double lowered = core::is_narrow(work.precision) ? f16_tflops
                           : work.tf32_products > 0        ? tf32_tflops / work.tf32_products
                                                           : 0;
    const double tflops = core::unit_of(work.precision) == core::arithmetic_unit::fp32
                              ? std::max(fp32_tflops, lowered)
                              : std::max(fp64_tflops, fp64_matrix_tflops);
    return std::max(work.bytes / (work.only_reads ? read_gb_per_s : copy_gb_per_s) / 1e3, work.flops / tflops / 1e6);
  }
};

ceilings measure_ceilings(const context& gpu);

}  // namespace warpnest::tuning
