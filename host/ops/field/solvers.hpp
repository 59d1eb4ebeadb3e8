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

}  // namespace warpnest::ops::field
