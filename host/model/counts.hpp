/// What a solver tells the launch model about a kernel. A solver only counts; the model has the prices.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "host/arrays/element_types.hpp"

namespace warpnest::core {

/// How often something happens. `event` is a string literal, and names a line of the general model.
struct event_count {
  std::string_view event;
  double times = 0;
};

/// A fixed size spares a ranking, which counts thousands of launches, as many allocations.
class event_list {
 public:
  event_list() = default;
  event_list(std::initializer_list<event_count> counts) {
    for (const event_count& each : counts) add(each);
  }

  void add(event_count count);
  [[nodiscard]] const event_count* begin() const { return items_.data(); }
  [[nodiscard]] const event_count* end() const { return items_.data() + size_; }

 private:
  std::array<event_count, 32> items_{};
  std::size_t size_ = 0;
};

/// The work that one block does for one piece of a launch.
struct block_counts {
  double bytes = 0;         ///< Moved between the SM and the L2 cache.
  double cached_bytes = 0;  ///< The part that passes through the L1 cache, whose size limits the bytes in flight.
  arithmetic_unit unit = arithmetic_unit::fp32;
  double products = 0;  ///< Multiply-adds on that unit, summed over the block's threads.
  event_list events;

  void add(const block_counts& part, double times = 1) {
    bytes += times * part.bytes;
    cached_bytes += times * part.cached_bytes;
    if (part.products != 0) unit = part.unit;
    products += times * part.products;
    for (const event_count& each : part.events) add(each.event, times * each.times);
  }
  void add(std::string_view event, double times = 1) { events.add({event, times}); }
};

/// The pipelined loop of a persistent kernel, whose grid is one wave.
struct main_loop {
  block_counts step;  ///< One block's work in one step.
  double steps = 0;   ///< Those of all the blocks on the busiest SM.
  int stages = 2;
};

/// A kernel of a vendor's library, whose launch is unknown.
struct vendor_kernel {
  block_counts counts;  ///< Of the busiest SM.
  double memory_bytes;
};

}  // namespace warpnest::core
