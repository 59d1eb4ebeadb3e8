/// The memory that a layout covers.
#pragma once

#include <string>
#include <vector>

#include "warpnest/layout.hpp"

namespace warpnest::core {

/// The offsets from a layout's lowest element to just past its highest. Both are 0 when it has no elements.
struct offset_range {
  index_t begin = 0;
  index_t end = 0;

  [[nodiscard]] index_t size() const { return end - begin; }
};

offset_range range_of(const layout& shape);

std::vector<index_t> extents_of(const layout& shape);

/// The strides in canonical form: 0 along an axis of extent 1, and along every axis of an empty array.
std::vector<index_t> strides_of(const layout& shape);

bool same_extents(const layout& x, const layout& y);

/// Whether every offset in its range belongs to an element.
bool is_gapless(const layout& shape);

/// These throw `errc::limit_exceeded` when the result does not fit in 63 bits.
index_t checked_product(index_t x, index_t y);
index_t checked_sum(index_t x, index_t y);

/// Such as "1000x8x13".
std::string extents_text(const layout& shape);

}  // namespace warpnest::core
