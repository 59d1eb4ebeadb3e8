/// The constants and arguments of `contract_staged`.
#pragma once

#include "cuda/common/box.hpp"
#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// Array 0 is the output and the others are the inputs. Intermediate results are numbered after them.
inline constexpr int contract_arrays = 9;
inline constexpr int most_steps = 7;
inline constexpr int most_step_loops = 8;
inline constexpr int most_cuts = 10;
/// A layer is one copy of the result, holding partial sums. Each pass of the block's tree reduction divides the number
/// of layers by this, until at most this many are left.
inline constexpr int layers_per_fold = 8;

/// One loop of a step, over the part of its range that is in shared memory.
struct step_loop {
  int extent;
  int summed;
  int lanes;  ///< The threads that share the loop.
  /// If not 0, one more than the index of the cut whose short last piece needs a bounds check. Otherwise that piece is
  /// padded with zeros, which is safe unless a factor lacks this loop: its infinity or NaN times 0 would be NaN.
  int guard;
  /// The loop's stride in shared memory, in the result and then in each factor. Along a summed loop, each lane writes
  /// its own layer of the result.
  int pitch[contract_arrays];

  /// The iterations of one thread. Along a kept loop, it has an accumulator in a register for each.
  [[nodiscard]] WARPNEST_HD constexpr int turns() const { return ceil_div(extent, lanes); }
  /// Lane 0's index in an iteration. A partial last iteration is moved back to stay in bounds, and so overlaps the one
  /// before.
  [[nodiscard]] WARPNEST_HD constexpr int start(int turn) const { return lesser(turn * lanes, extent - lanes); }
};

/// A contraction among arrays in shared memory.
struct contract_step {
  int factors;
  int array[contract_arrays];  ///< The result, then the factors in the order in which they are multiplied.
  int rounds;                  ///< Register tiles per thread. At 1, the result may overwrite the factors.
  int loops;
  step_loop loop[most_step_loops];  ///< The thread index runs fastest along the first.

  /// The number of register tiles. A place is one combination of the loops' lanes.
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
  /// The product of a thread's iterations of the summed or of the kept loops, among the first `count` loops.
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
  int kept_cuts, cuts;  ///< The tiled loops: first those divided among blocks, then those divided into chunks.
  int piece[most_cuts];
  /// Where each array starts in shared memory, counted in its own elements. Those of results are accumulators.
  int base[contract_arrays + most_steps];
  staged_array array[contract_arrays];
  contract_step step[most_steps];
};

struct contract_cut {
  unsigned count;
  int last_piece;
  index_t step[contract_arrays];  ///< Each array's stride from one piece to the next.
};

template <class T>
struct contract_staged_args {
  T* data[contract_arrays];
  factor_arg<T> alpha, beta;
  unsigned chunks, chunks_per_split;
  index_t split_stride;  ///< The stride between the partial results of split-K.
  contract_cut cut[most_cuts];
  index_t stride[contract_arrays][deep_box::axes];
};

}  // namespace warpnest::kernels
