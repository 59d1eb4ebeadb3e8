/// The sizes of a call that its kernels take at run time, such as a batch count, and the same call at other such sizes.
#pragma once

#include <array>
#include <string>

#include "host/plan/descriptor.hpp"

namespace warpnest::core {

/// A smaller size is part of a problem's shape, like any other.
inline constexpr index_t least_run_time_size = 16;

/// Where in its octave a size is put.
enum class within_octave { lowest, middle, highest };

/// A request with layouts of its own.
struct resized_request {
  explicit resized_request(const detail::request& original) : call(original) {}
  resized_request(const resized_request&) = delete;
  resized_request& operator=(const resized_request&) = delete;

  detail::request call;
  std::array<layout, max_operands> layouts;
};

class run_time_sizes {
 public:
  /// The request must be valid, and must outlive this.
  explicit run_time_sizes(const detail::request& call);

  /// Which sizes they are, as a part of a cache key. Empty if there are none.
  [[nodiscard]] const std::string& places() const { return places_; }

  /// An octave that makes the largest array far larger than any cache, whatever the call's own sizes are.
  [[nodiscard]] index_t large_octave() const;

  /// Moves each size within its own octave, or into the one that starts at `octave`. Packed axes stay packed, gaps stay
  /// gaps, and strides keep their alignment. All calls that give the same request for one position do so for the rest.
  void move(resized_request& into, within_octave position, index_t octave = 0) const;

 private:
  [[nodiscard]] bool sets_a_stride(index_t size) const;

  const detail::request& call_;
  std::array<std::array<index_t, max_rank>, max_operands> of_axis_{};  ///< 0 for an axis of fixed extent.
  std::string places_;
};

}  // namespace warpnest::core
