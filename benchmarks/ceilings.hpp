#pragma once

#include "host/core/operation.hpp"
#include "warpnest/context.hpp"

namespace warpnest::bench {

/// The most that a GPU was measured to do.
struct ceilings {
  double copy_gb_per_s = 0;  ///< Counting the bytes read and the bytes written.
  double read_gb_per_s = 0;
  double fp32_tflops = 0;
  double fp64_tflops = 0;
  double fp64_matrix_tflops = 0;  ///< 0 where there are no such instructions.
  double tf32_tflops = 0;         ///< Of a warp's matrix instructions; likewise.
  double empty_kernel_microseconds = 0;

  /// The longer of the times for the bytes, and for the flops on the fastest unit of that precision.
  [[nodiscard]] double floor_microseconds(const core::least_work& work) const {
    const double tflops = work.precision == dtype::f32
                              ? std::max(fp32_tflops, work.tf32_products > 0 ? tf32_tflops / work.tf32_products : 0)
                              : std::max(fp64_tflops, fp64_matrix_tflops);
    return std::max(work.bytes / (work.only_reads ? read_gb_per_s : copy_gb_per_s) / 1e3, work.flops / tflops / 1e6);
  }
};

ceilings measure_ceilings(const context& gpu);

}  // namespace warpnest::bench
