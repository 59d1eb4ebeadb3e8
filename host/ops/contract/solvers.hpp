#pragma once

#include "host/ops/contract/problem.hpp"

namespace warpnest::ops::contract {

core::solver plain_solver();
core::solver chained_solver();
core::solver modes_solver();
/// These give each step to whichever of the `nested` solvers the launch model ranks fastest.
core::solver staged_solver(std::span<const core::solver> nested);
core::solver pairwise_solver(bool specialised, std::span<const core::solver> nested);
core::solver transposed_solver(std::span<const core::solver> nested);
core::solver widened_solver(std::span<const core::solver> nested);
/// The solvers of gemm and of reduce, adapted to contractions.
std::vector<core::solver> borrowed_solvers();

/// A solver without parameters, whose recipe is made of steps that a planner chooses the kernels for.
core::solver composing_solver(std::string_view name, bool specialised, std::span<const core::solver> nested,
                              std::optional<core::recipe> (*compose)(const problem&, const core::step_planner&));
/// Whether it is a matrix product but for its layouts, with so much arithmetic that permuting the operands pays.
bool is_worth_transposing(const problem& task);

}  // namespace warpnest::ops::contract
