/// Deals a numbering's groups to the blocks and threads of `gather_slices`.
#include <algorithm>
#include <array>

#include "host/ops/gather_scatter/numbering.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

using kernels::gather_threads, kernels::lane_entries, kernels::slice_entries;

class slice_writer {
 public:
  slice_writer() { start(); }

  /// The group goes to the fullest thread that has room for it, or else to a new slice.
  void add(std::span<const int> group) {
    const int size = static_cast<int>(group.size());
    int room = size;
    while (room <= lane_entries && with_room_[room].empty()) ++room;
    if (room > lane_entries) {
      finish();
      room = lane_entries;
    }
    const int thread = with_room_[room].back();
    with_room_[room].pop_back();
    with_room_[room - size].push_back(thread);
    for (int i = 0; i < size; ++i)
      entries_.push_back({group[i], thread, lane_entries - room + i, i > 0 ? kernels::entry_goes_on : 0});
  }

  /// Writes the current slice, unless it is empty.
  void finish() {
    if (entries_.empty()) return;
    std::ranges::sort(entries_, {}, &entry::point);
    const std::size_t points = words.size(), pairs = points + slice_entries;
    words.resize(pairs, kernels::no_point);
    words.resize(points + kernels::slice_words, 0);
    for (int rank = 0; const entry& each : entries_) {
      words[points + rank] = each.point;
      words[pairs + static_cast<std::size_t>(each.number / 2 * gather_threads + each.thread)] |=
          (rank++ | each.flags | kernels::entry_is_used) << (each.number % 2 * 16);
    }
    start();
  }

  std::vector<int> words;

 private:
  struct entry {
    int point, thread, number, flags;
  };

  void start() {
    entries_.clear();
    for (std::vector<int>& threads : with_room_) threads.clear();
    for (int thread = gather_threads - 1; thread >= 0; --thread) with_room_[lane_entries].push_back(thread);
  }

  std::vector<entry> entries_;
  std::array<std::vector<int>, lane_entries + 1> with_room_;  ///< The threads that have each number of free entries.
};

}  // namespace

std::vector<int> slices_of(const rows& groups) {
  slice_writer writer;
  for (index_t group = 0; group < groups.count(); ++group) {
    if (groups[group].size() <= lane_entries) writer.add(groups[group]);
  }
  writer.finish();
  return std::move(writer.words);
}

}  // namespace warpnest::ops::gather_scatter
