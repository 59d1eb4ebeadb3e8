/// The canonical form of a nest of loops over several arrays.
#pragma once

#include <array>
#include <vector>

#include "cuda/common/point_counter.hpp"
#include "host/arrays/geometry.hpp"
#include "warpnest/detail/loop_nest.hpp"
#include "warpnest/layout.hpp"

namespace warpnest::core {

struct loop {
  index_t extent;
  std::array<index_t, kernels::nest_arrays> stride;
};

/// The fastest first.
using loops = std::vector<loop>;

/// Zero if the slower loop's stride in this array is the faster loop's stride times its extent, so that they can merge.
template <class Loop>
__int128_t gap_between(const Loop& faster, const Loop& slower, int array) {
  return static_cast<__int128_t>(faster.stride[array]) * faster.extent - slower.stride[array];
}

/// Whether the two loops can be merged into one in every array.
template <class Loop>
bool continues(const Loop& faster, const Loop& slower) {
  for (int array = 0; array < std::ssize(faster.stride); ++array) {
    if (gap_between(faster, slower, array) != 0) return false;
  }
  return true;
}

/// Drops the loops of extent 1, and merges neighbours for which `continues` holds. The fastest comes first.
template <class Loop>
std::vector<Loop> merge_neighbours(const std::vector<Loop>& nest) {
  std::vector<Loop> merged;
  for (const Loop& one : nest) {
    if (one.extent == 1) continue;
    if (!merged.empty() && continues(merged.back(), one)) {
      merged.back().extent = checked_product(merged.back().extent, one.extent);
    } else {
      merged.push_back(one);
    }
  }
  return merged;
}

/// The loop's first nonzero absolute stride, among the arrays from `leading` on. The largest `index_t` if all are 0.
index_t pace(const loop& one, int leading);

/// Sorts the loops by `pace`, and then does `merge_neighbours`.
/// A nest with no iterations becomes one loop of extent 0. Throws if more loops are left than a `loop_nest` holds.
loops simplified(loops given, int leading);

index_t count_of(const loops& nest);

/// Whether arrays `first` to `last` allow vector access: the fastest stride is 1, and `width` divides all others.
bool starts_on_packs(const loops& nest, int first, int last, int width);

/// The nest as kernels take it. Its fastest loop advances by vectors of `width` elements, and omits any remainder.
kernels::loop_nest collapse(loops nest, int width = 1);

/// Maps a linear index to a point of a 3-D grid. `extents` has the slowest axis first.
kernels::point_counter counter_of(const std::array<index_t, 3>& extents);

/// The number of elements of one array that a nest touches. A loop of stride 0 adds none.
double distinct_elements(const loops& nest, int array);

/// Calls `action` with the offsets of every iteration, on the host.
template <class Action>
void for_each_place(const loops& nest, const Action& action) {
  std::array<index_t, max_rank> index{};
  kernels::offsets place{};
  for (index_t left = count_of(nest); left > 0; --left) {
    action(place);
    for (std::size_t level = 0; level < nest.size(); ++level) {
      const bool wraps = ++index[level] == nest[level].extent;
      const index_t move = wraps ? 1 - nest[level].extent : 1;
      for (int i = 0; i < kernels::nest_arrays; ++i) place.of[i] += move * nest[level].stride[i];
      if (!wraps) break;
      index[level] = 0;
    }
  }
}

}  // namespace warpnest::core
