/// How `contract_staged` tiles a contraction: each block takes a box of the loops, and splits it among its threads.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/ops/contract/order.hpp"

namespace warpnest::ops::contract {

/// The first three are upper bounds, from which the blocking of a given problem is derived.
struct staged_parameters {
  int kib;  ///< The shared memory of one pipeline stage, in KiB.
  int threads;
  int tile;        ///< The accumulators in a thread's registers.
  int stages = 1;  ///< Above 1, the summed loops are pipelined in chunks.
  int waves = 0;   ///< Above 0, split-K grows the grid to this many waves.
};

/// An int for each loop of a form.
using per_loop = std::vector<int>;

struct blocking {
  per_loop box;
  std::vector<per_loop> lanes;  ///< For each step, the threads along each loop.
  int threads;

  friend auto operator<=>(const blocking&, const blocking&) = default;
};

/// The loops along which an array of an order has different elements.
loop_set axes_of(const form& f, const order& steps, int array);

/// The box with the least memory traffic and the longest contiguous runs. Nothing if no box is legal.
std::optional<per_loop> choose_box(const form& f, const order& steps, const staged_parameters& p);

/// The thread layout with the fewest shared-memory reads. Nothing if a block cannot hold the box's accumulators.
std::optional<blocking> choose_lanes(const form& f, const order& steps, const staged_parameters& p,
                                     const per_loop& box);

}  // namespace warpnest::ops::contract
