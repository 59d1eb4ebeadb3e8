/// Newell's tensor between two boxes, at any real offset.
#pragma once

#include <array>
#include <string_view>

namespace warpnest::ops::field {

using point = std::array<double, 3>;
/// xx, xy, xz, yy, yz and zz.
using symmetric_tensor = std::array<double, 6>;

inline constexpr std::array<std::array<int, 2>, 6> tensor_axes{{{0, 0}, {0, 1}, {0, 2}, {1, 1}, {1, 2}, {2, 2}}};

/// Throws unless the sides are positive and within the limit on their ratio. `title` starts the message.
void check_cell(std::string_view title, const point& cell);

/// For equal cells whose centres are `offset` cells apart, where no coordinate is negative.
symmetric_tensor newell_at(const point& offset, const point& cell);

}  // namespace warpnest::ops::field
