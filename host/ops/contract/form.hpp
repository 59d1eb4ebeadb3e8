/// The canonical form of a contraction.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cuda/contract/args.hpp"
#include "host/arrays/element_types.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::contract {

struct loop {
  index_t extent;
  std::array<index_t, kernels::contract_arrays> stride;  ///< In the output, then in each input.
  std::string name;                                      ///< The caller's indices that were merged into it.
  int carrier;                                           ///< An input with this index, even at stride 0.

  [[nodiscard]] bool is_kept() const { return stride[0] != 0; }
  /// Whether an array has a nonzero stride along this loop. If no input has, the loop also belongs to the carrier.
  [[nodiscard]] bool belongs_to(int array) const;
};

/// A bit for each loop of a form.
using loop_set = std::uint32_t;
inline bool contains(loop_set set, std::size_t number) { return (set >> number & 1U) != 0; }

struct form {
  /// Drops loops of extent 1, merges loops that are contiguous with each other in every array, and sorts the rest,
  /// fastest first: the kept (free) loops by the output's strides, then the summed ones by the largest input's.
  form(dtype element, int input_count, int pointer_alignment, std::vector<loop> given, unsigned conjugates = 0);

  dtype type;
  int inputs;
  int alignment;
  std::vector<loop> loops;
  unsigned conjugated;  ///< A bit for each input.

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int sum_bytes() const { return core::size_of(core::accumulator_of(type)); }
  /// False for the output and for intermediate results.
  [[nodiscard]] bool is_conjugated(int array) const { return (conjugated << 1U >> array & 1U) != 0; }
  [[nodiscard]] loop_set all() const { return static_cast<loop_set>((std::uint64_t{1} << loops.size()) - 1); }
  [[nodiscard]] loop_set loops_of(int array) const;
  /// The product of the extents of some loops, as a double because it may overflow an integer.
  [[nodiscard]] double count(loop_set set) const;
  [[nodiscard]] double outputs() const { return count(loops_of(0)); }
  [[nodiscard]] double terms() const { return count(all() & ~loops_of(0)); }
  /// Whether there is nothing to multiply, which only the plain kernel deals with.
  [[nodiscard]] bool is_trivial() const { return count(all()) == 0; }
  [[nodiscard]] double elements(int array) const;
  /// The memory traffic if each operand is moved exactly once.
  [[nodiscard]] double bytes() const;
  /// A loop's absolute stride in the largest array that depends on it. It orders the axes of intermediate arrays.
  [[nodiscard]] index_t pace(const loop& one) const;
  /// The positions in `loops` of a set's members, sorted by increasing `pace`.
  [[nodiscard]] std::vector<int> by_pace(loop_set set) const;

  template <class T>
  [[nodiscard]] kernels::contract_args<T> bind(const core::call& args) const;
  /// The output is the last operand of a call.
  [[nodiscard]] int operand_of(int array) const { return array == 0 ? inputs : array - 1; }
};

}  // namespace warpnest::ops::contract
