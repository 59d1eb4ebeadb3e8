#pragma once

#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

core::solver plain_solver();
core::solver direct_solver();
core::solver fused_solver();
core::solver implicit_solver();
/// Winograd's method, whose batched GEMM is run by the gemm solver `product`.
core::solver winograd_solver(std::string_view name, const core::solver& product);
/// Winograd's method, whose batched GEMM is run by a precompiled kernel.
core::solver general_winograd_solver();

/// Whether the limit on the workspace is all that rules out Winograd's method.
bool lacks_room_for_winograd(const form& f);

}  // namespace warpnest::ops::conv
