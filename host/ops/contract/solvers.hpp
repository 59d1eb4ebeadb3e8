#pragma once

#include "host/ops/contract/problem.hpp"

namespace warpnest::ops::contract {

core::solver plain_solver();
core::solver staged_solver();
core::solver chained_solver();
core::solver pairwise_solver(bool specialised);
core::solver transposed_solver();
/// Those of gemm and of reduce.
std::vector<core::solver> borrowed_solvers();

/// A loop's role in a matrix product.
enum class gemm_axis { batch, m, n, k };
/// Nothing if the form has not two inputs, or only one array has the loop.
std::optional<gemm_axis> gemm_axis_of(const form& f, const loop& one);

/// Nothing if the form is not such a problem.
std::optional<core::translation> gemm_translation(const form& f);
std::optional<core::translation> reduce_translation(const form& f);

}  // namespace warpnest::ops::contract
