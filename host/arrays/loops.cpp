#include "host/arrays/loops.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

kernels::offsets strides_of(const loop& one) {
  kernels::offsets strides{};
  std::ranges::copy(one.stride, strides.of);
  return strides;
}

}  // namespace

index_t pace(const loop& one, int leading) {
  for (int i = leading; i < kernels::nest_arrays; ++i) {
    if (one.stride[i] != 0) return std::abs(one.stride[i]);
  }
  return std::numeric_limits<index_t>::max();
}

loops simplified(loops given, int leading) {
  if (count_of(given) == 0) return {{0, {}}};
  std::ranges::stable_sort(given, {}, [leading](const loop& one) { return pace(one, leading); });
  loops merged = merge_neighbours(given);
  if (std::ssize(merged) > kernels::nest_loops) {
    throw_error(errc::limit_exceeded,
                "{} axes are left after merging those that are contiguous, and the limit is {} except in contract",
                merged.size(), kernels::nest_loops);
  }
  return merged;
}

index_t count_of(const loops& nest) {
  if (std::ranges::any_of(nest, [](const loop& one) { return one.extent == 0; })) return 0;
  index_t count = 1;
  for (const loop& one : nest) count = checked_product(count, one.extent);
  return count;
}

bool starts_on_packs(const loops& nest, int first, int last, int width) {
  if (nest.empty()) return false;
  for (int i = first; i <= last; ++i) {
    const auto is_off = [&](const loop& one) { return one.stride[i] % width != 0; };
    if (nest.front().stride[i] != 1 || std::any_of(nest.begin() + 1, nest.end(), is_off)) return false;
  }
  return true;
}

kernels::loop_nest collapse(loops nest, int width) {
  if (!nest.empty()) {
    nest.front().extent /= width;
    for (index_t& stride : nest.front().stride) stride *= width;
    if (nest.front().extent == 1) nest.erase(nest.begin());
  }
  kernels::loop_nest result{.count = count_of(nest)};
  if (nest.empty() || result.count == 0) return result;
  result.slowest = strides_of(nest.back());
  nest.pop_back();
  for (const loop& one : nest) result.faster[result.divisions++] = {kernels::divisor::of(one.extent), strides_of(one)};
  return result;
}

kernels::point_counter counter_of(const std::array<index_t, 3>& extents) {
  const auto by = [](index_t extent) { return kernels::divisor::of(std::max<index_t>(extent, 1)); };
  return {by(extents[2]), by(extents[1]), std::ranges::min(extents) == 0 ? 0 : extents[0] * extents[1] * extents[2]};
}

double distinct_elements(const loops& nest, int array) {
  double count = 1;
  for (const loop& one : nest)
    count *= static_cast<double>(one.stride[array] != 0 ? one.extent : std::min<index_t>(one.extent, 1));
  return count;
}

}  // namespace warpnest::core
