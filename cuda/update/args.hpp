#pragma once

#include "cuda/common/dtypes.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

inline constexpr int update_threads = 256;
inline constexpr int update_registers = 64;

/// The loads of each array that a thread has in flight.
WARPNEST_HD constexpr int update_unroll(int width) { return width == 1 ? 4 : 2; }

/// Array 0 of the loop nest is y, and array 1 is x. The nest iterates over packs, and `tail` single elements follow the
/// last one.
template <class Factor>
struct update_args {
  loop_nest nest;
  int tail;
  bool conjugate_x;
  const void* x;
  void* y;
  scalar_arg<Factor> alpha;  ///< For a fill, the value.
  scalar_arg<Factor> beta;
};

/// In these, `wide` moves 16 bytes of the wider type at a time.
template <class Y>
struct update_instances {
  static instance fill(bool wide);
  static instance axpby(dtype x, bool wide);
  /// Takes `update_expected_args`. `Y` stands for the type of x here.
  static instance expected();
};

template <class T>
struct update_expected_args {
  loop_nest nest;
  const T* x;  ///< Null for a fill.
  bool conjugate_x;
  double* value;
  double* tolerance;
};

}  // namespace warpnest::kernels
