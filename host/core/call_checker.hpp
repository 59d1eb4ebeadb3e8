#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "host/core/geometry.hpp"
#include "host/core/operation.hpp"
#include "host/core/runtime.hpp"

namespace warpnest::core {

/// Whether the host cannot read it.
bool is_device_memory(const void* pointer);

/// Refuses a problem whose bytes overflow, or that has an output whose elements overlap.
void check_operands(std::string_view op, const std::vector<operand>& operands);

/// The alignment that a problem states, between its element's and the widest access. Refuses one that is no power of
/// two.
int checked_alignment(std::string_view op, int alignment, dtype type);

/// Refuses the calls of one plan that are provably wrong, at a small share of a launch's cost.
class call_checker {
 public:
  call_checker(const runtime& where, const problem& task, std::size_t workspace_bytes);

  /// The views' addresses, once their types and layouts are seen to be the planned ones.
  [[nodiscard]] call bind(std::span<const detail::any_view> views, const detail::any_options& options) const;
  /// On a GPU, the device must be current.
  void check_addresses(const call& args) const;

 private:
  struct extent_in_bytes {
    index_t begin, end;
    bool gapless;
    int element;
  };

  void check_overlap(const call& args, std::size_t output, std::size_t other) const;
  void check_pointer(const void* pointer, int alignment, std::string_view name, std::size_t slot) const;

  const runtime& where_;
  const problem& task_;
  const std::vector<operand>& operands_;
  std::vector<extent_in_bytes> extents_;
  bool has_workspace_;
  int scalar_bytes_ = 1;
  /// Asking CUDA about a pointer is the one costly check, so each operand, scalar and workspace keeps its last good
  /// one.
  mutable std::array<std::atomic<const void*>, max_operands + 5> reachable_{};
};

}  // namespace warpnest::core
