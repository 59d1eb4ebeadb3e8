/// Decides exactly whether strided arrays share memory.
///
/// Two elements alias where a sum of strides times indices equals the distance between the arrays, which is a bounded
/// linear Diophantine equation. Slices of one array take a few steps to decide. Strides that are too irregular to
/// decide within `most_overlap_steps` throw `errc::limit_exceeded`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/arrays/geometry.hpp"

namespace warpnest::core {

inline constexpr index_t most_overlap_steps = index_t{1} << 22;

/// The values of `Σ step * count`, where each count is a whole number from 0 to its term's `most`.
class bounded_sum {
 public:
  struct term {
    std::uint64_t step, most;
  };

  /// The largest value must fit in 64 bits.
  explicit bounded_sum(std::vector<term> given);

  [[nodiscard]] bool can_equal(std::uint64_t target) const;

 private:
  struct level : term {
    std::uint64_t reach_below;  ///< The largest sum of the later terms and the slack.
    std::uint64_t divisor;      ///< The GCD of this step and all later ones.
  };
  class search;

  std::vector<level> levels_;  ///< The largest step first.
  std::uint64_t slack_ = 0;    ///< The `most` of the term whose step is 1, which has no level.
};

/// The distances at which the address ranges of two arrays meet, in bytes from element 0 of x to element 0 of y.
struct meeting_distances {
  meeting_distances(offset_range x, int x_element_bytes, offset_range y, int y_element_bytes);

  [[nodiscard]] bool include(index_t distance) const { return nearest <= distance && distance <= farthest; }

  index_t nearest, farthest;
};

/// Whether two arrays of known layouts share a byte, as a function of the distance between them.
class overlap_test {
 public:
  /// Neither array may be empty, and the size of each in bytes must fit in 63 bits.
  overlap_test(const layout& x, int x_element_bytes, const layout& y, int y_element_bytes);

  [[nodiscard]] bool elements_meet(index_t distance) const;

 private:
  meeting_distances ranges_;
  bounded_sum offsets_;
};

/// Why two elements share an address, or an empty string if none do.
std::string self_overlap(const layout& shape);

}  // namespace warpnest::core
