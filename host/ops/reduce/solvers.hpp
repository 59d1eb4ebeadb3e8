#pragma once

#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::reduce {

struct reduce_parameters {
  int lanes;          ///< The threads that share a result.
  int blocks_per_sm;  ///< Results are split between blocks up to this many blocks for each SM. 0 disables that.
};

core::solver along_solver();
core::solver across_solver();
core::solver brief_solver();
core::solver pairs_solver();
core::solver strided_solver();
core::solver segments_solver();
core::solver plain_solver();

/// The fallback recipe for a segmented reduction, with one thread for each segment.
core::recipe plain_segments_recipe(const form& f);

/// The instructions that a thread spends on each term, beside loading it.
double instructions_per_term(const form& f);

}  // namespace warpnest::ops::reduce
