#pragma once

#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::reduce {

core::solver along_solver();
core::solver across_solver();
core::solver brief_solver();
core::solver pairs_solver();
core::solver strided_solver();
core::solver segments_solver();
core::solver plain_solver();

/// A thread for each segment.
std::optional<core::recipe> design_plain_segments(const form& f);

/// The instructions that a thread spends on each term, beside loading it.
double instructions_per_term(const form& f);

}  // namespace warpnest::ops::reduce
