#include "host/model/counts.hpp"

#include <algorithm>
#include <span>

namespace warpnest::core {

void event_list::add(event_count count) {
  if (count.times == 0) return;
  const auto held = std::span(items_).first(size_);
  const auto same =
      std::ranges::find(held, count.event.data(), [](const event_count& each) { return each.event.data(); });
  if (same != held.end()) {
    same->times += count.times;
  } else {
    items_.at(size_++) = count;
  }
}

}  // namespace warpnest::core
