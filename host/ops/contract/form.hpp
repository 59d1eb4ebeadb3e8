/// The canonical form of a contraction.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cuda/contract/args.hpp"
#include "host/core/dtype.hpp"
#include "host/core/operation.hpp"

namespace warpnest::ops::contract {

struct loop {
  index_t extent;
  std::array<index_t, kernels::contract_arrays> stride;  ///< In the output, then in each input.
  std::string name;                                      ///< The caller's indices that it stands for.
  int carrier;                                           ///< An input that has it, if only with a stride of 0.

  [[nodiscard]] bool is_kept() const { return stride[0] != 0; }
  /// Whether an array moves along it. The carrier counts if no input does.
  [[nodiscard]] bool belongs_to(int array) const;
};

/// A bit for each loop of a form.
using loop_set = std::uint32_t;
inline bool contains(loop_set set, std::size_t number) { return (set >> number & 1U) != 0; }

struct form {
  /// Drops loops of extent 1, merges one that continues another in every array, and sorts the rest: the kept ones by
  /// the output's strides, then the summed ones by the largest input's, each with the fastest first.
  form(dtype element, int input_count, int pointer_alignment, std::vector<loop> given);

  dtype type;
  int inputs;
  int alignment;
  std::vector<loop> loops;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] loop_set all() const { return static_cast<loop_set>((std::uint64_t{1} << loops.size()) - 1); }
  [[nodiscard]] loop_set loops_of(int array) const;
  /// The iterations of some loops, which may be more than an integer holds.
  [[nodiscard]] double count(loop_set set) const;
  [[nodiscard]] double outputs() const { return count(loops_of(0)); }
  [[nodiscard]] double terms() const { return count(all() & ~loops_of(0)); }
  /// Whether there is nothing to multiply, which only the plain kernel deals with.
  [[nodiscard]] bool is_trivial() const { return count(all()) == 0; }
  [[nodiscard]] double elements(int array) const;
  /// Each operand once.
  [[nodiscard]] double bytes() const;
  /// A loop's stride in the largest array that moves along it, by which new arrays are laid out.
  [[nodiscard]] index_t pace(const loop& one) const;
  /// The numbers of some loops, the least pace first.
  [[nodiscard]] std::vector<int> by_pace(loop_set set) const;

  template <class T>
  [[nodiscard]] kernels::contract_args<T> bind(const core::call& args) const;
  /// The output is the last operand of a call.
  [[nodiscard]] int operand_of(int array) const { return array == 0 ? inputs : array - 1; }
};

}  // namespace warpnest::ops::contract
