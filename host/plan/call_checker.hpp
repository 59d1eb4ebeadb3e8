#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <limits>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "host/arrays/geometry.hpp"
#include "host/arrays/overlap.hpp"
#include "host/plan/descriptor.hpp"
#include "host/plan/runtime.hpp"

namespace warpnest::core {

/// `cudaPointerGetAttributes`, but it never loads the driver. Without a driver, every address is host memory.
cudaPointerAttributes memory_at(const void* pointer);

/// Validates each call of one plan: usable pointers, and no aliased outputs. It costs a small fraction of a launch.
class call_checker {
 public:
  call_checker(const runtime& rt, const problem& task, std::size_t workspace_bytes);

  /// Checks that the views have the planned types and layouts, and returns a call with their addresses.
  [[nodiscard]] call bind(const detail::operand_list& given, const detail::any_options& options) const;
  /// On a GPU, the device must be current.
  void check_addresses(const call& args) const;

 private:
  /// The operands, then the two addresses of alpha and of beta, then the workspace, then those of any more factors.
  static constexpr std::size_t most_regions = max_operands + 5 + 2 * max_more_factors;

  /// Memory that a call reads or writes.
  struct region {
    std::string name;
    layout shape;
    int element_bytes, alignment;
    bool is_written;
    offset_range range = range_of(shape);
  };

  /// A written region, and another that must not overlap it.
  struct separation {
    separation(const std::vector<region>& all, std::size_t mine, std::size_t theirs, bool may_coincide);

    std::size_t written, other;
    bool in_place;
    meeting_distances ranges;
    /// Made when the ranges first meet. Those of most plans never do, and a call with a new size pays for its plan.
    mutable std::unique_ptr<const overlap_test> elements;
    mutable std::once_flag has_elements;
    /// The last distance found free of overlap, so that interleaved regions are not searched on every call.
    mutable std::atomic<index_t> safe_distance = std::numeric_limits<index_t>::min();
  };

  void check_pointer(const void* pointer, std::size_t number, cudaStream_t stream) const;
  void check_apart(const separation& pair, index_t distance) const;

  const runtime& rt_;
  const problem& task_;
  const std::vector<operand>& operands_;
  std::vector<region> regions_;
  std::deque<separation> separations_;
  /// `cudaPointerGetAttributes` is the one costly check, so each region caches its last valid pointer.
  mutable std::array<std::atomic<const void*>, most_regions> reachable_{};
};

}  // namespace warpnest::core
