#pragma once

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

core::solver plain_solver();
core::solver block_dot_solver();
core::solver tiled_solver();
core::solver staged_solver();
core::solver mma_solver();
core::solver large_solver();
core::solver large_mma_solver();
core::solver large_wide_solver();
core::solver thin_solver();
core::solver cublas_solver();

}  // namespace warpnest::ops::gemm
