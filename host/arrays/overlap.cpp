#include "host/arrays/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

using term = bounded_sum::term;

/// Memoisation starts after this many steps, since a shorter search is not worth its allocations.
constexpr index_t steps_without_memory = 64;

/// One term for each axis of extent above 1, the smallest stride first.
std::vector<term> terms_of(const layout& shape, int element_bytes) {
  std::vector<term> terms;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape.extent(axis) < 2) continue;
    terms.push_back({static_cast<std::uint64_t>(std::abs(shape.stride(axis))) * element_bytes,
                     static_cast<std::uint64_t>(shape.extent(axis) - 1)});
  }
  std::ranges::sort(terms, {}, &term::step);
  return terms;
}

/// The terms of a sum of two byte offsets: one into x from its lowest byte, and one into y from its highest byte down.
std::vector<term> terms_of_both(const layout& x, int x_element_bytes, const layout& y, int y_element_bytes) {
  std::vector<term> terms = terms_of(x, x_element_bytes);
  std::ranges::copy(terms_of(y, y_element_bytes), std::back_inserter(terms));
  terms.push_back({1, static_cast<std::uint64_t>(x_element_bytes + y_element_bytes - 2)});
  return terms;
}

index_t saturated(__int128_t value) {
  constexpr index_t largest = std::numeric_limits<index_t>::max();
  return static_cast<index_t>(std::clamp<__int128_t>(value, -largest, largest));
}

}  // namespace

/// A depth-first search over each level's count, pruned to the counts that can still reach the target.
class bounded_sum::search {
 public:
  explicit search(const bounded_sum& sum) : levels_(sum.levels_), slack_(sum.slack_) {}

  bool reaches(std::size_t depth, std::uint64_t target) {
    if (depth == levels_.size()) return target <= slack_;
    count_step();
    const level& here = levels_[depth];
    if (target % here.divisor > slack_ || dead_ends_.contains({depth, target})) return false;
    const std::uint64_t least = target > here.reach_below ? (target - here.reach_below - 1) / here.step + 1 : 0;
    const std::uint64_t most = most_worth_trying(depth, target, least);
    for (std::uint64_t count = least; count <= most; ++count) {
      if (reaches(depth + 1, target - count * here.step)) return true;
    }
    if (steps_ > steps_without_memory && least < most) dead_ends_.emplace(depth, target);
    return false;
  }

 private:
  /// A solution can trade `mine` counts of this level for `theirs` of a later one, which have the same value. So if
  /// there is any, there is one in which this level has fewer than `mine`, or the later one has no room for `theirs`.
  [[nodiscard]] std::uint64_t most_worth_trying(std::size_t depth, std::uint64_t target, std::uint64_t least) const {
    const level& here = levels_[depth];
    std::uint64_t most = std::min(here.most, target / here.step);
    for (std::size_t later = depth + 1; later < levels_.size() && most > least + 1; ++later) {
      const level& other = levels_[later];
      const std::uint64_t common = std::gcd(here.step, other.step);
      const std::uint64_t mine = other.step / common, theirs = here.step / common;
      if (theirs > other.most) continue;
      const std::uint64_t nearly_full = other.step * (other.most - theirs + 1);
      most = std::min(most, std::max(mine - 1, (target - std::min(target, nearly_full)) / here.step));
    }
    return most;
  }

  void count_step() {
    if (++steps_ <= most_overlap_steps) return;
    throw_error(errc::limit_exceeded,
                "the strides are so irregular that {} steps cannot tell whether an output overlaps; give it a packed "
                "array of its own",
                most_overlap_steps);
  }

  const std::vector<level>& levels_;
  std::uint64_t slack_;
  index_t steps_ = 0;
  std::set<std::pair<std::size_t, std::uint64_t>> dead_ends_;
};

bounded_sum::bounded_sum(std::vector<term> given) {
  std::erase_if(given, [](const term& each) { return each.step == 0 || each.most == 0; });
  std::ranges::sort(given, {}, &term::step);
  // A term that covers every multiple of its step up to a larger step absorbs that one, as a row does the next row.
  std::vector<term> merged{{1, 0}};
  for (const term& next : given) {
    const auto absorbing = std::ranges::find_if(
        merged, [&](const term& each) { return next.step % each.step == 0 && next.step / each.step <= each.most + 1; });
    if (absorbing == merged.end()) {
      merged.push_back(next);
    } else {
      absorbing->most += next.step / absorbing->step * next.most;
    }
  }
  slack_ = merged.front().most;
  std::uint64_t reach = slack_, divisor = 0;
  for (auto each = merged.begin() + 1; each != merged.end(); ++each) {
    divisor = std::gcd(divisor, each->step);
    levels_.insert(levels_.begin(), {*each, reach, divisor});
    reach += each->step * each->most;
  }
}

bool bounded_sum::can_equal(std::uint64_t target) const { return search(*this).reaches(0, target); }

meeting_distances::meeting_distances(offset_range x, int x_element_bytes, offset_range y, int y_element_bytes)
    : nearest(saturated(__int128_t{x.begin} * x_element_bytes - y.end * y_element_bytes + 1)),
      farthest(saturated(__int128_t{x.end} * x_element_bytes - y.begin * y_element_bytes - 1)) {}

overlap_test::overlap_test(const layout& x, int x_element_bytes, const layout& y, int y_element_bytes)
    : ranges_(range_of(x), x_element_bytes, range_of(y), y_element_bytes),
      offsets_(terms_of_both(x, x_element_bytes, y, y_element_bytes)) {}

bool overlap_test::elements_meet(index_t distance) const {
  return ranges_.include(distance) &&
         offsets_.can_equal(static_cast<std::uint64_t>(distance) - static_cast<std::uint64_t>(ranges_.nearest));
}

std::string self_overlap(const layout& shape) {
  if (shape.size() == 0) return {};
  // Take the slowest axis in which two elements differ. Its index differs by 1 or more, and each faster one by any
  // amount of either sign, which is counted here from the most negative.
  std::vector<term> faster;
  std::uint64_t reach = 0;
  for (const term& axis : terms_of(shape, 1)) {
    if (axis.step == 0) return "has a stride of 0";
    if (axis.step <= reach) {
      std::vector<term> differences = faster;
      differences.push_back({axis.step, axis.most - 1});
      if (bounded_sum(differences).can_equal(reach - axis.step)) return "has axes that overlap";
    }
    faster.push_back({axis.step, 2 * axis.most});
    reach += axis.step * axis.most;
  }
  return {};
}

}  // namespace warpnest::core
