#pragma once

#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

core::solver plain_solver();
core::solver direct_solver();
core::solver fused_solver();
/// With its products by that kernel of gemm's.
core::solver winograd_solver(std::string_view name, std::string_view product_kernel);
/// With its products by precompiled kernels.
core::solver general_winograd_solver();

/// Whether the limit on the workspace is all that rules out Winograd's method.
bool lacks_room_for_winograd(const form& f);

}  // namespace warpnest::ops::conv
