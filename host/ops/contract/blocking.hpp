/// How `contract_staged` shares out a contraction: a box of loops for each block, and lanes of it for each thread.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/ops/contract/order.hpp"

namespace warpnest::ops::contract {

/// Each is an upper bound, from which the blocking is worked out for the loops at hand.
struct staged_parameters {
  int kib;  ///< Of shared memory, for one stage.
  int threads;
  int tile;    ///< The sums in a thread's registers.
  int stages;  ///< Above 1, the sum comes in chunks.
  int waves;   ///< Above 0, blocks share a sum until they fill the GPU this many times.
};

/// An int for each loop of a form.
using per_loop = std::vector<int>;

struct blocking {
  per_loop box;
  std::vector<per_loop> lanes;  ///< For each step.
  int threads;

  friend auto operator<=>(const blocking&, const blocking&) = default;
};

/// The loops along which an array of an order has different elements.
loop_set axes_of(const form& f, const order& steps, int array);

/// The box that moves the fewest bytes, in the longest runs. Nothing if no box is legal.
std::optional<per_loop> choose_box(const form& f, const order& steps, const staged_parameters& p);

/// The lanes that read shared memory least. Nothing if the box has too many sums for a block to hold.
std::optional<blocking> choose_lanes(const form& f, const order& steps, const staged_parameters& p,
                                     const per_loop& box);

}  // namespace warpnest::ops::contract
