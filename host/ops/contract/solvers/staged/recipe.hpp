#pragma once

#include "host/ops/contract/solvers/staged/shape.hpp"
#include "host/plan/composition.hpp"

namespace warpnest::ops::contract {

class problem;

/// An instance of `contract_staged`, and how its grid covers a problem.
struct staged_grid {
  staged_layout laid;
  int registers;
  index_t tiles, chunks, chunks_each;  ///< The output's boxes, the chunks of the sum, and a block's chunks.
};

/// Nothing if no blocking of the order fits an SM, or there is nothing to pipeline or to split.
std::optional<staged_grid> grid_of(const form& f, const order& steps, const core::device_info& device,
                                   const staged_parameters& p);

core::block_counts count_staged(const form& f, const core::device_info& device, const staged_grid& grid);
/// `plan_sum` plans the final sum of split-K.
std::optional<core::recipe> staged_recipe(const form& f, const staged_grid& grid, const core::step_planner& plan_sum);

/// Keeps the blocking, which `grid_of` would fit to each new extent.
core::resizer staged_resizer(const problem& task, const order& steps, const core::device_info& device,
                             const staged_parameters& p);

}  // namespace warpnest::ops::contract
