/// Checks a caller's global numbers, and finds the copies of each point.
#include "host/ops/gather_scatter/numbering.hpp"

#include <bit>
#include <numeric>

#include "cuda/common/split_mix.hpp"
#include "host/plan/call_checker.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

constexpr int none = -1;

/// A hash table from a global number to its first local copy, which stands for the point in all that follows.
class first_copies {
 public:
  explicit first_copies(std::span<const std::int64_t> numbers)
      : numbers_(numbers), table_(std::bit_ceil(numbers.size() + numbers.size() / 2 + 1), none) {}

  /// It is `none` for a number that has not been entered. Consecutive numbers share a cache line of the table.
  int& operator[](std::int64_t number) {
    const auto bits = static_cast<std::uint64_t>(number);
    for (std::uint64_t place = kernels::split_mix(bits / 16) + bits % 16;; place += 17) {
      int& first = table_[place & (table_.size() - 1)];
      if (first == none || numbers_[first] == number) return first;
    }
  }

 private:
  std::span<const std::int64_t> numbers_;
  std::vector<int> table_;
};

/// A counting sort of the indices below `count` into rows, which keeps their order. `row_of` may give `none`.
template <class RowOf>
rows sorted_into(index_t row_count, index_t count, const RowOf& row_of) {
  rows all{std::vector<unsigned>(row_count + 1), {}};
  for (index_t i = 0; i < count; ++i) {
    if (const int row = row_of(i); row != none) ++all.starts[row];
  }
  std::inclusive_scan(all.starts.begin(), all.starts.end(), all.starts.begin());
  all.items.resize(all.starts.back());
  for (index_t i = count - 1; i >= 0; --i) {
    if (const int row = row_of(i); row != none) all.items[--all.starts[row]] = static_cast<int>(i);
  }
  return all;
}

/// Each shared point's slots in the order of their ranks, with this rank's own value in its place among them.
rows terms_of(const std::vector<int>& group_of_slot, index_t groups, const numbering_options& options) {
  const rows slots = sorted_into(groups, std::ssize(group_of_slot), [&](index_t slot) { return group_of_slot[slot]; });
  const auto rank_of = [&](int slot) { return slot == kernels::own_term ? options.rank : options.shared_ranks[slot]; };
  rows terms;
  for (index_t group = 0; group < groups; ++group) {
    terms.items.insert(terms.items.end(), slots[group].begin(), slots[group].end());
    terms.items.push_back(kernels::own_term);
    const std::span mine = std::span(terms.items).subspan(terms.starts.back());
    std::ranges::sort(mine, {}, rank_of);
    if (const auto twice = std::ranges::adjacent_find(mine, {}, rank_of); twice != mine.end()) {
      refuse("gather_scatter: shared_numbers has {} twice for the rank {}", options.shared_numbers[*twice],
             rank_of(*twice));
    }
    terms.starts.push_back(static_cast<unsigned>(terms.items.size()));
  }
  return terms;
}

void check_options(const numbering_options& options, index_t points) {
  for (index_t i = 0; const std::int64_t point : options.masked) {
    if (point < 0 || point >= points)
      refuse("gather_scatter: masked[{}] is {}, but the {} local points count from 0", i, point, points);
    ++i;
  }
  const index_t slots = std::ssize(options.shared_numbers);
  if (slots != std::ssize(options.shared_ranks))
    refuse("gather_scatter: shared_ranks has length {}, but shared_numbers has {}", options.shared_ranks.size(), slots);
  if (slots > max_numbered_points)
    core::throw_error(errc::limit_exceeded, "gather_scatter: {} slots came, and the limit is {}", slots,
                      max_numbered_points);
  if (options.rank < 0) refuse("gather_scatter: rank is {}, but cannot be negative", options.rank);
  for (index_t i = 0; const std::int64_t rank : options.shared_ranks) {
    if (rank < 0 || rank == options.rank) {
      refuse("gather_scatter: shared_ranks[{}] is {}, but must be another rank than the caller's own, which is {}", i,
             rank, options.rank);
    }
    ++i;
  }
}

}  // namespace

numbering_data::numbering_data(const context& ctx, std::span<const std::int64_t> numbers,
                               const numbering_options& options)
    : constant_data(ctx, dtype::byte), on_device_(ctx) {
  const index_t points = std::ssize(numbers);
  check_options(options, points);
  has_host_copy = ctx.kind() != context_kind::gpu;

  first_copies known(numbers);
  std::vector<int> first(points);
  std::vector<bool> has_copies(points), is_masked(points);
  for (int point = 0; point < points; ++point) {
    if (numbers[point] < 0)
      refuse("gather_scatter: numbers[{}] is {}, but a global number cannot be negative", point, numbers[point]);
    first[point] = point;
    if (numbers[point] == 0) continue;
    int& earliest = known[numbers[point]];
    if (earliest == none) earliest = point;
    first[point] = earliest;
    has_copies[earliest] = earliest != point;
  }
  for (const std::int64_t point : options.masked) is_masked[first[point]] = true;

  // The local groups, and the masked points.
  std::vector<int> group_of(points, none), masked, long_groups;
  const auto group_of_point = [&](index_t point) { return is_masked[first[point]] ? none : group_of[first[point]]; };
  int count = 0;
  for (int point = 0; point < points; ++point) {
    if (is_masked[first[point]]) {
      masked.push_back(point);
    } else if (has_copies[point]) {
      group_of[point] = count++;
    }
  }
  rows groups = sorted_into(count, points, group_of_point);
  for (int group = 0; group < count; ++group) {
    if (groups[group].size() > kernels::lane_entries) long_groups.push_back(group);
  }
  summary = {points, count, std::ssize(groups.items), std::ssize(masked)};
  lists.slices = keep_list(slices_of(groups));
  lists.groups = keep_rows(std::move(groups));
  lists.long_groups = keep_list(std::move(long_groups));
  lists.masked = keep_list(std::move(masked));
  summary.entries = lists.slices.count / kernels::slice_words * kernels::slice_entries;

  // The groups that other ranks share, in the order of their first slots.
  std::ranges::fill(group_of, none);
  std::vector<int> slots;
  count = 0;
  for (const std::int64_t number : options.shared_numbers) {
    const int point = known[number];
    if (point == none)
      refuse("gather_scatter: shared_numbers[{}] is {}, which is not the number of a local point", slots.size(),
             number);
    if (group_of[point] == none) group_of[point] = count++;
    slots.push_back(group_of[point]);
  }
  rows shared = sorted_into(count, slots.empty() ? 0 : points, group_of_point);
  summary.slots = std::ssize(slots);
  summary.shared = count;
  summary.shared_copies = std::ssize(shared.items);
  lists.terms = keep_rows(terms_of(slots, count, options));
  lists.shared = keep_rows(std::move(shared));
  lists.slots = keep_list(std::move(slots));
  structure.append(core::bytes_of(summary));
}

template <class Index>
const Index* numbering_data::keep(std::vector<Index> values) {
  if (!has_host_copy) return on_device_.add(values);
  const auto kept = std::make_shared<const std::vector<Index>>(std::move(values));
  on_host_.push_back(kept);
  return kept->data();
}

kernels::index_list numbering_data::keep_list(std::vector<int> values) {
  const index_t count = std::ssize(values);
  return {keep(std::move(values)), count};
}

kernels::index_rows numbering_data::keep_rows(rows values) {
  const index_t count = values.count();
  return {keep(std::move(values.starts)), keep(std::move(values.items)), count};
}

}  // namespace warpnest::ops::gather_scatter

namespace warpnest {

global_numbering::global_numbering(const context& ctx, const std::int64_t* numbers, index_t points,
                                   const numbering_options& options) {
  if (points < 0) core::refuse("gather_scatter: the count of points is {}, but cannot be negative", points);
  if (points > max_numbered_points)
    core::throw_error(errc::limit_exceeded, "gather_scatter: {} points came, and the limit is {}", points,
                      max_numbered_points);
  if (points > 0 && numbers == nullptr) core::refuse("gather_scatter: numbers is a null pointer");
  if (points > 0 && core::memory_at(numbers).type == cudaMemoryTypeDevice)
    core::refuse("gather_scatter: numbers is GPU memory, but the list must be on the host");
  data_ = core::within_host_memory("gather_scatter: the numbering", [&] {
    return std::make_shared<const ops::gather_scatter::numbering_data>(
        ctx, std::span(numbers, static_cast<std::size_t>(points)), options);
  });
}

}  // namespace warpnest
