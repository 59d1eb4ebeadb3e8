#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <limits>
#include <span>
#include <vector>

#include "host/core/geometry.hpp"
#include "host/core/operation.hpp"
#include "host/core/overlap.hpp"
#include "host/core/runtime.hpp"

namespace warpnest::core {

/// What CUDA knows of an address. It never loads the driver, without which all memory is the host's.
cudaPointerAttributes memory_at(const void* pointer);

/// Refuses a problem whose bytes overflow, or that has an output whose elements overlap.
void check_operands(std::string_view op, const std::vector<operand>& operands);

/// The alignment that a problem states, between its element's and the widest access. Refuses one that is no power of
/// two.
int checked_alignment(std::string_view op, int alignment, dtype type);

/// Refuses the calls of one plan whose pointers are unusable or whose outputs overlap, at a small share of a launch's
/// cost.
class call_checker {
 public:
  call_checker(const runtime& where, const problem& task, std::size_t workspace_bytes);

  /// The views' addresses, once their types and layouts are seen to be the planned ones.
  [[nodiscard]] call bind(std::span<const detail::any_view> views, const detail::any_options& options) const;
  /// On a GPU, the device must be current.
  void check_addresses(const call& args) const;

 private:
  /// The operands, then the two addresses of alpha and of beta, then the workspace.
  static constexpr std::size_t most_regions = max_operands + 5;

  /// Memory that a call reads or writes.
  struct region {
    std::string name;
    layout shape;
    int element_bytes, alignment;
    bool is_written;
  };

  /// A region that is written, and another that must be apart from it.
  struct separation {
    separation(const std::vector<region>& all, std::size_t mine, std::size_t theirs, bool may_coincide);

    std::size_t written, other;
    bool in_place;
    overlap_test test;
    /// Regions that interleave are searched only when their distance changes.
    mutable std::atomic<index_t> safe_distance = std::numeric_limits<index_t>::min();
  };

  void check_pointer(const void* pointer, std::size_t number, cudaStream_t stream) const;
  void check_apart(const separation& pair, index_t distance) const;

  const runtime& where_;
  const problem& task_;
  const std::vector<operand>& operands_;
  std::vector<region> regions_;
  std::deque<separation> separations_;
  /// Asking CUDA about a pointer is the one costly check, so each region keeps its last good one.
  mutable std::array<std::atomic<const void*>, most_regions> reachable_{};
};

}  // namespace warpnest::core
