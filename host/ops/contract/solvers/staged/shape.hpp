#pragma once

#include <optional>
#include <vector>

#include "host/model/launch.hpp"
#include "host/ops/contract/solvers/staged/blocking.hpp"
#include "host/tiles/staging.hpp"

namespace warpnest::ops::contract {

/// A blocking laid out in shared memory.
struct staged_layout {
  kernels::contract_shape shape;
  std::vector<core::deep_boxed_array> operands;
  std::vector<int> cut_loops;  ///< The loop of each of the shape's cuts.
  int shared_elements;
  per_loop box;
  std::vector<std::vector<int>> axis_loops;  ///< For each operand, the loop of each axis of its box.
};

/// Nothing if it has more loops or steps than the kernel takes. Leaves `min_blocks` to the caller.
std::optional<staged_layout> lay_out(const form& f, const order& steps, const blocking& chosen, int stages);

/// The same kernel for another form, whose loops that are cut may have other extents and all loops other strides.
/// Nothing if the kernel assumes what does not hold there.
std::optional<staged_layout> laid_over(staged_layout laid, const form& original, const form& other);

/// A thread's shared-memory accesses, for one register tile of a step, to the result (position 0) or to a factor.
int accesses_of(const kernels::contract_step& step, int position);
/// The shared-memory cycles, with bank conflicts, that a warp takes for one such access.
int bank_cycles(const form& f, const kernels::contract_step& step, int position);

}  // namespace warpnest::ops::contract
