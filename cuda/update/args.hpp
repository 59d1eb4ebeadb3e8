#pragma once

#include "cuda/common/scalar_arg.hpp"
#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

inline constexpr int update_threads = 256;
inline constexpr int update_registers = 64;

/// The loads of each array that a thread has in flight.
WARPNEST_HD constexpr int update_unroll(int width) { return width == 1 ? 4 : 2; }

/// Array 0 of the loop nest is y, and array 1 is x. The nest iterates over packs, and `tail` single elements follow the
/// last one.
template <class T>
struct update_args {
  loop_nest nest;
  int tail;
  const T* x;
  T* y;
  scalar_arg<T> alpha;  ///< For a fill, the value.
  scalar_arg<T> beta;
};

template <class T>
struct update_instances {
  /// `wide` moves 16 bytes at a time.
  static instance update(bool is_fill, bool wide);
  /// Takes `update_expected_args`.
  static instance expected();
};

template <class T>
struct update_expected_args {
  loop_nest nest;
  const T* x;  ///< Null for a fill.
  double* value;
  double* tolerance;
};

}  // namespace warpnest::kernels
