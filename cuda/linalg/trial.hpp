/// The kernels that make and check the tuner's sample problems. Each has a thread for each row of each matrix.
#pragma once

#include "cuda/linalg/args.hpp"

namespace warpnest::kernels {

template <class T>
struct linalg_trial_instances {
  /// Takes `linalg_args`, and overwrites a and any pivots with valid samples.
  static instance samples();
  /// Takes `linalg_args`, a leniency, and the address of a count of wrong rows.
  static instance check();
};

}  // namespace warpnest::kernels
