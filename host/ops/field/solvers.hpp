#pragma once

#include "host/ops/field/problem.hpp"

namespace warpnest::ops::field {

core::solver plain_solver();
core::solver block_solver();
core::solver tiled_solver();
core::solver cufft_solver();
core::solver fused_solver();

/// A launch of a precompiled kernel that goes through `items`, for work outside a plan's runs.
inline core::launch launch_over(const kernels::instance& kernel, index_t items) {
  const index_t blocks = std::clamp<index_t>(kernels::ceil_div<index_t>(items, kernels::field_threads), 1, 1 << 20);
  return {kernel.function, static_cast<unsigned>(blocks), kernels::field_threads, 0};
}

inline double lanes_of(const form& f, const core::device_info& device) {
  return f.type == dtype::f32 ? device.fp32_lanes_per_sm : device.fp64_lanes_per_sm;
}

}  // namespace warpnest::ops::field
