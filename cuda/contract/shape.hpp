/// The constants and arguments of `contract_staged`.
#pragma once

#include "cuda/common/box.hpp"
#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// Array 0 is the output and the others are the inputs. The results of steps before the last have the numbers after.
inline constexpr int contract_arrays = 9;
inline constexpr int most_steps = 7;
inline constexpr int most_step_loops = 8;
inline constexpr int most_cuts = 10;
/// A block folds partial sums by this factor until no more than so many are left.
inline constexpr int layers_per_fold = 8;

/// The part of a loop that lies in shared memory.
struct step_loop {
  int extent;
  int summed;
  int lanes;  ///< Threads along it.
  /// If not 0, one more than the cut whose last piece must be stopped short. Without it, zeros fill that piece, which
  /// only a factor that lacks this loop could turn into NaN.
  int guard;
  /// In the result, then in each factor. Along a summed loop, each lane has its own layer of the result.
  int pitch[contract_arrays];

  /// The indices that a thread takes. Along a kept loop, it holds their sums in registers.
  [[nodiscard]] WARPNEST_HD constexpr int turns() const { return ceil_div(extent, lanes); }
  /// Lane 0's index in a turn. A last turn that is short moves back, and so repeats some of the one before.
  [[nodiscard]] WARPNEST_HD constexpr int start(int turn) const { return lesser(turn * lanes, extent - lanes); }
};

/// A contraction among arrays in shared memory.
struct contract_step {
  int factors;
  int array[contract_arrays];  ///< The result, then the factors in the order in which they are multiplied.
  int rounds;                  ///< The places that a thread takes in turn. At 1, the result may overwrite the factors.
  int loops;
  step_loop loop[most_step_loops];  ///< Adjacent threads follow the first.

  [[nodiscard]] WARPNEST_HD constexpr int places() const {
    int product = 1;
    for (int i = 0; i < loops; ++i) product *= loop[i].lanes;
    return product;
  }
  [[nodiscard]] WARPNEST_HD constexpr int layers() const {
    int product = 1;
    for (int i = 0; i < loops; ++i) product *= loop[i].summed != 0 ? loop[i].lanes : 1;
    return product;
  }
  /// The turns of a thread along the summed or the kept loops, among the first `count`.
  [[nodiscard]] WARPNEST_HD constexpr int turns(bool summed, int count = most_step_loops) const {
    int product = 1;
    for (int i = 0; i < lesser(count, loops); ++i) product *= (loop[i].summed != 0) == summed ? loop[i].turns() : 1;
    return product;
  }
};

struct staged_array {
  deep_box staged;
  int cut[deep_box::axes];  ///< For each axis, one more than the cut that may leave it short, or 0.
};

/// Its members are all ints, and those that are most often 0 come last.
struct contract_shape {
  int threads;
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  int inputs, steps;
  int stages;  ///< Chunks of the sum in shared memory at once. At 1, a single chunk is all of it.
  int stage_elements;
  int kept_cuts, cuts;  ///< The loops that are cut into pieces: for blocks, and after those for chunks.
  int piece[most_cuts];
  int base[contract_arrays + most_steps];  ///< Where each array starts in shared memory.
  staged_array array[contract_arrays];
  contract_step step[most_steps];
};

struct contract_cut {
  unsigned count;
  int last_piece;
  index_t step[contract_arrays];  ///< From one piece to the next.
};

template <class T>
struct contract_staged_args {
  T* data[contract_arrays];
  scalar_arg<T> alpha, beta;
  unsigned chunks, chunks_per_split;
  index_t split_stride;  ///< Between the partial results of blocks that share a sum.
  contract_cut cut[most_cuts];
  index_t stride[contract_arrays][deep_box::axes];
};

}  // namespace warpnest::kernels
