#pragma once

#include <deque>

#include "host/plan/descriptor.hpp"

namespace warpnest::core {

/// Turns a problem line into a specification. It reads the keys that follow from the descriptor: `op`, `type`, `align`,
/// each option's, `NAME_strides` for each named array, and `NAME_type` where that may differ. It also reads `conjugate`
/// for an operation that lists it. The operation reads its other keys, and adds the operands.
class line_reader {
 public:
  /// Rejects a key that is neither one of those nor in `own_keys`.
  line_reader(const operation& op, const problem_line& line, std::vector<std::string_view> own_keys);

  /// Adds the next operand. Each of its arrays has the `usual` layout, unless its key gives other strides.
  void add(std::vector<layout> usual, dtype type = dtype::byte, bool by_pointers = false);
  /// The same for an operand whose strides the operation has read itself.
  void add_as_given(const std::vector<layout>& arrays, dtype type = dtype::byte, bool by_pointers = false);

  [[nodiscard]] detail::option_list& options() { return call_.options; }
  /// Conjugates the array that was added last.
  void conjugate() { call_.operands.views[call_.operands.size - 1].conjugated = true; }
  [[nodiscard]] specification specify() const;

 private:
  const problem_line& line_;
  detail::request call_;
  detail::element_promise elements_{};
  std::deque<layout> layouts_;
};

}  // namespace warpnest::core
