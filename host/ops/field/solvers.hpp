#pragma once

#include "host/ops/field/problem.hpp"

namespace warpnest::ops::field {

core::solver plain_solver();
core::solver block_solver();
core::solver tiled_solver();
core::solver cufft_solver();
core::solver fused_solver();

inline core::launch launch_over(const kernels::instance& kernel, index_t items) {
  return core::launch_over(kernel, items, kernels::field_threads);
}

inline double lanes_of(const form& f, const core::device_info& device) {
  return f.type == dtype::f32 ? device.fp32_lanes_per_sm : device.fp64_lanes_per_sm;
}

}  // namespace warpnest::ops::field
