#pragma once

#include <optional>
#include <vector>

#include "host/core/launch.hpp"
#include "host/core/staging.hpp"
#include "host/ops/contract/blocking.hpp"

namespace warpnest::ops::contract {

/// A blocking laid out in shared memory.
struct staged_layout {
  kernels::contract_shape shape;
  std::vector<core::deep_boxed_array> operands;
  std::vector<int> cut_loops;  ///< The loop of each of the shape's cuts.
  int shared_elements;
};

/// Nothing if it has more loops or steps than the kernel takes. Leaves `min_blocks` to the caller.
std::optional<staged_layout> lay_out(const form& f, const order& steps, const blocking& chosen, int stages);

/// The accesses of one thread, at one place of a step, to its result (position 0) or to a factor.
int accesses_of(const kernels::contract_step& step, int position);
/// The cycles of shared memory for one of those, by a warp.
int bank_cycles(const kernels::contract_step& step, int position, int element_bytes);

}  // namespace warpnest::ops::contract
