/// A contraction as the precompiled kernels and the host's reference take it.
#pragma once

#include "cuda/common/scalar_arg.hpp"
#include "cuda/contract/shape.hpp"
#include "warpnest/detail/divisor.hpp"

namespace warpnest::kernels {

inline constexpr int contract_loops = 32;
inline constexpr int contract_plain_threads = 256;
inline constexpr int contract_plain_registers = 64;

struct contract_loop {
  divisor extent;
  index_t stride[contract_arrays];
};

/// An offset into each array.
struct contract_place {
  index_t of[contract_arrays];

  WARPNEST_HD void move(const contract_loop& loop, index_t steps) {
    for (int i = 0; i < contract_arrays; ++i) of[i] += steps * loop.stride[i];
  }
};

template <class T>
struct contract_args {
  T* data[contract_arrays];
  factor_arg<T> alpha, beta;
  index_t outputs, terms;
  int inputs, kept, loops;
  unsigned conjugated;                 ///< A bit for each input.
  contract_loop loop[contract_loops];  ///< The `kept` (output) loops, then the summed ones, each fastest first.

  [[nodiscard]] WARPNEST_HD contract_place place_of(index_t output) const {
    contract_place place{};
    for (int level = 0; level < kept; ++level) place.move(loop[level], take_digit(output, level));
    return place;
  }

  /// Calls `action` with the offsets of each of an output's terms from `begin` to `end`.
  template <class Action>
  WARPNEST_HD void for_each_term(contract_place place, index_t begin, index_t end, const Action& action) const {
    if (begin >= end) return;
    index_t left = end - begin;
    index_t index[contract_loops];
    for (int level = kept; level < loops; ++level) place.move(loop[level], index[level] = take_digit(begin, level));
    for (action(place); --left > 0; action(place)) {
      int level = kept;
      for (; ++index[level] == loop[level].extent.value; index[level++] = 0)
        place.move(loop[level], 1 - loop[level].extent.value);
      place.move(loop[level], 1);
    }
  }

  /// An input's factor in a term. `read` makes a number of the element at an address.
  template <class Read>
  [[nodiscard]] WARPNEST_HD auto factor(int input, const contract_place& place, const Read& read) const {
    return conjugate_if((conjugated >> (input - 1) & 1U) != 0, read(data[input] + place.of[input]));
  }

  /// The product of all inputs except the first, or 1 if there are none.
  template <class Read>
  [[nodiscard]] WARPNEST_HD auto cofactor(const contract_place& place, const Read& read) const {
    decltype(read(data[0])) product{1};
    for (int i = 2; i < contract_arrays; ++i) {
      if (i <= inputs) product = i == 2 ? factor(i, place, read) : product * factor(i, place, read);
    }
    return product;
  }

 private:
  WARPNEST_HD index_t take_digit(index_t& number, int level) const {
    const index_t whole = number;
    number = loop[level].extent.quotient(whole);
    return whole - number * loop[level].extent.value;
  }
};

struct contract_expectation {
  double* value;
  double* tolerance;
  double relative_tolerance;
  int block_each;  ///< Whether each output is summed by a whole block instead of one thread.
};

template <class T>
struct contract_instances {
  static instance plain();
  static instance expected();
};

}  // namespace warpnest::kernels
