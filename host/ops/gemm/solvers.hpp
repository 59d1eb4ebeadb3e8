#pragma once

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

/// Whether FP32 products are as fast on the FP64 tensor cores, which also need far fewer instructions.
inline bool gains_by_widening(const core::device_info& device) {
  return device.fp64_tensor_lanes_per_sm >= device.fp32_lanes_per_sm;
}

core::solver plain_solver();
core::solver block_dot_solver();
core::solver tiled_solver();
core::solver staged_solver();
core::solver mma_solver();
core::solver large_solver();
core::solver large_mma_solver();
core::solver large_wide_solver();
core::solver thin_solver();
core::solver warpgroup_solver();
core::solver cublas_solver();

/// FP32 products by FP16 parts, for an operation that can recompute the results that come out as NaN. In place of b it
/// takes [part][matrix][column][k], with k padded to a multiple of 8, and then the columns' scales. split_float.cuh has
/// the format. gemm itself does not list this solver.
const core::solver& presplit_solver();

}  // namespace warpnest::ops::gemm
