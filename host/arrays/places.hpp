#pragma once

#include <algorithm>
#include <string_view>

#include "cuda/common/loop_counter.hpp"
#include "host/arrays/loops.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {

/// The new loop is the slowest. There must be room for it.
template <int Loops>
void add_loop(kernels::loop_counter<Loops>& counter, index_t extent) {
  counter.count = checked_product(counter.count, extent);
  counter.extent[counter.loops++] = kernels::divisor::of(std::max<index_t>(extent, 1));
}

/// Merges the axes of arrays that have the extents of `leading`. An absent array is null. Elements are numbered in
/// row-major order if `keeps_order`, and otherwise as they lie in `leading`.
template <int Arrays>
kernels::strided_places<Arrays> places_of(std::string_view title, const layout& leading,
                                          const std::array<const layout*, Arrays>& arrays, bool keeps_order) {
  struct axis_loop {
    index_t extent, pace;
    std::array<index_t, Arrays> stride;
  };
  std::vector<axis_loop> axes;
  for (int axis = leading.rank() - 1; axis >= 0 && leading.size() > 1; --axis) {
    axis_loop& one = axes.emplace_back(axis_loop{leading.extent(axis), std::abs(leading.stride(axis)), {}});
    for (int i = 0; i < Arrays; ++i) one.stride[i] = arrays[i] != nullptr ? arrays[i]->stride(axis) : 0;
  }
  if (!keeps_order) std::ranges::stable_sort(axes, {}, &axis_loop::pace);
  std::vector<axis_loop> merged = merge_neighbours(axes);
  if (merged.empty()) merged.emplace_back(axis_loop{leading.size(), 1, {}}).stride.fill(1);
  if (merged.size() > kernels::nest_loops) {
    throw_error(errc::limit_exceeded, "{}: the arrays have {} axes that do not merge, and the limit is {}", title,
                merged.size(), kernels::nest_loops);
  }
  kernels::strided_places<Arrays> places{};
  for (const axis_loop& one : merged) {
    for (int i = 0; i < Arrays; ++i) places.stride[i][places.loops] = one.stride[i];
    add_loop(places, one.extent);
  }
  return places;
}

}  // namespace warpnest::core
