/// Deals a numbering's groups to the threads of `gather_slices`.
#include <algorithm>
#include <array>

#include "host/ops/gather_scatter/numbering.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

using kernels::lane_entries, kernels::slice_entries, kernels::warp_lanes;

/// The groups that are sorted by size together. More leave fewer entries empty, and fewer keep the groups that touch
/// one sector closer in time.
constexpr index_t window = 2048;

/// Consecutive groups go to adjacent lanes, so that a warp's accesses coalesce where the mesh allows.
class slice_writer {
 public:
  void add(std::span<const int> group) {
    const int size = static_cast<int>(group.size());
    int tries = 0;
    while (tries < warp_lanes && room_[lane_] < size) lane_ = (lane_ + 1) % warp_lanes, ++tries;
    if (tries == warp_lanes) {
      entries.resize(entries.size() + slice_entries, kernels::no_entry);
      room_.fill(lane_entries);
      lane_ = 0;
    }
    for (const int point : group)
      entries[entries.size() - index_t{room_[lane_]--} * warp_lanes + lane_] = point == group.front() ? point : ~point;
    lane_ = (lane_ + 1) % warp_lanes;
  }

  std::vector<int> entries;

 private:
  std::array<int, warp_lanes> room_{};  ///< The free entries of each lane in the last slice.
  int lane_ = 0;
};

}  // namespace

std::vector<int> slices_of(const rows& groups) {
  slice_writer writer;
  writer.entries.reserve(groups.items.size() + groups.items.size() / 16);
  for (index_t begin = 0; begin < groups.count(); begin += window) {
    const index_t end = std::min(begin + window, groups.count());
    for (int size = lane_entries; size > 1; --size) {
      for (index_t group = begin; group < end; ++group) {
        if (std::ssize(groups[group]) == size) writer.add(groups[group]);
      }
    }
  }
  return std::move(writer.entries);
}

}  // namespace warpnest::ops::gather_scatter
