#pragma once

#include "host/ops/lines/problem.hpp"

namespace warpnest::ops::lines {

/// The solvers for one sweep. The plain one also takes several.
core::solver registers_solver();
core::solver tiles_solver();
core::solver clusters_solver();
core::solver dense_solver();
core::solver chunks_solver();

core::solver plain_solver();
/// Runs each sweep with one of the `nested` solvers. Tables and pins name it by its place in that list.
core::solver sweeps_solver(const std::vector<core::solver>& nested);

/// Runs a recipe for each sweep: the first from `in` to `out`, and the others in place.
core::recipe one_after_another(const problem& task, std::vector<core::recipe> parts);

}  // namespace warpnest::ops::lines
