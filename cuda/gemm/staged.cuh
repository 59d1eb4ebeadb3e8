#pragma once

#include "cuda/common/staging.cuh"
#include "cuda/gemm/args.hpp"
#include "cuda/gemm/register_tile.cuh"
#include "cuda/gemm/shape.hpp"

namespace warpnest::kernels {

/// Locates a block's tiles of a, b and c in global memory. For a batch given by arrays of pointers, the constructor
/// caches the pointers in shared memory and has a `__syncthreads_or()`, so every thread must call it.
template <class T, class Shape>
class gemm_windows {
 public:
  __device__ gemm_windows(const gemm_args<T>& g, index_t problem, bool reads_inputs)
      : problem_(problem), problems_(g.batch - problem) {
    constexpr gemm_shape s = Shape::value;
    if constexpr (s.by_pointers) {
      bool misaligned = false;
      for (int i = static_cast<int>(threadIdx.x); i < s.group() && i < problems_; i += s.threads) {
        const auto fetch = [&](const T* array) { return reinterpret_cast<T* const*>(array)[problem + i]; };
        T* const mine[3] = {reads_inputs ? fetch(g.a.data) : nullptr, reads_inputs ? fetch(g.b.data) : nullptr,
                            fetch(g.c.data)};
        constexpr int widths[3] = {s.a.staged.width, s.b.staged.width, s.c.width};
#pragma unroll
        for (int array = 0; array < 3; ++array) {
          pointers(array)[i] = mine[array];
          misaligned = misaligned || !is_aligned(mine[array], widths[array]);
        }
      }
      misaligned_ = __syncthreads_or(misaligned) != 0;
    }
  }

  /// The window whose corner is at (i, j), with `left_i` and `left_j` indices from there to the array's edges. `number`
  /// is 0 for a, 1 for b and 2 for c.
  template <box Box, class U>
  __device__ auto of(const strided<U>& array, int number, index_t i, index_t j, index_t left_i, index_t left_j) const {
    constexpr box b = Box;
    const auto limit = [](int extent, index_t left) {
      return extent == 1 ? 1 : static_cast<int>(lesser<index_t>(extent, left));
    };
    window<U> whole{array.at(problem_, i, j),
                    {array.stride[0], array.stride[1], array.stride[2]},
                    {limit(b.extent[0], problems_), limit(b.extent[1], left_i), limit(b.extent[2], left_j)}};
    if constexpr (Shape::value.by_pointers) {
      whole.stride[0] = 0;
      return scattered_window<U>{whole, pointers(number), i * array.stride[1] + j * array.stride[2], misaligned_};
    } else {
      return whole;
    }
  }

 private:
  static __device__ T** pointers(int array) {
    constexpr int bytes = Shape::value.tile_bytes(sizeof(T), sizeof(accumulator<T>)), group = Shape::value.group();
    return reinterpret_cast<T**>(dynamic_shared<char>() + bytes) + array * group;
  }

  index_t problem_, problems_;
  bool misaligned_ = false;
};

/// Takes the next coordinate, of extent `count`, off a linear block index. An axis that is not `Cut` has none.
template <bool Cut>
__device__ index_t take_digit(unsigned& number, unsigned count) {
  if constexpr (!Cut) return 0;
  const unsigned digit = number % count;
  number /= count;
  return digit;
}

/// The type that `gemm_staged` writes. The partial results of split-K are not rounded to 16 bits.
template <class T, class Shape>
using staged_output = either<Shape::value.cut_k != 0, accumulator<T>, T>;

/// c = alpha a b + beta c, for a group of whole small problems or for one tile of a larger one.
/// The block copies its inputs into shared memory with `cp.async`, all at once or as a multistage pipeline over chunks
/// of k. Each thread accumulates a register tile, and the results go back through shared memory, so every global access
/// is coalesced whatever the sizes, and vectorised where the shape and the strides allow it. The other blocks of
/// the SM keep memory busy meanwhile. Bound by memory bandwidth up to size 64.
///
/// Threads are numbered by problem, then by slice of k, and within a slice their tiles interleave. With FMAs, 2x2
/// lanes, 2x2 tiles and a `row_width` of 1 (for tensor cores, see `gemm_shape::place`):
///
///   column of c  0   1   2   3
///   row 0        t0  t2  t0  t2
///   row 1        t1  t3  t1  t3
///   row 2        t0  t2  t0  t2
///   row 3        t1  t3  t1  t3
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<staged_output<T, Shape>>>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks) gemm_staged(gemm_staged_args<T> args) {
  constexpr gemm_shape s = Shape::value;
  const gemm_args<T>& g = args.gemm;
  const Store epilogue(g);
  T* const shared = dynamic_shared<T>();

  // Find the block's tile, its range of k under split-K, and its group of problems.
  unsigned number = blockIdx.x;
  const index_t row = take_digit<s.cut_m>(number, args.cuts.tiles_m) * s.c.extent[1];
  const index_t column = take_digit<s.cut_n>(number, args.cuts.tiles_n) * s.c.extent[2];
  const index_t split = take_digit<s.cut_k>(number, args.cuts.splits);
  const gemm_windows<T, Shape> windows(g, static_cast<index_t>(number) * s.group(), epilogue.reads_inputs());
  const index_t rows = s.cut_m ? g.m - row : s.c.extent[1];
  const index_t columns = s.cut_n ? g.n - column : s.c.extent[2];
  const index_t k_begin = split * args.cuts.split_length;
  const index_t k_end = s.stages == 1 ? s.chunk() : lesser(g.k, k_begin + args.cuts.split_length);

  // A stage of shared memory holds a chunk of a and then a chunk of b.
  const auto a_from = [&](index_t k) {
    return windows.template of<Shape::value.a.staged>(g.a, 0, row, k, rows, k_end - k);
  };
  const auto b_from = [&](index_t k) {
    return windows.template of<Shape::value.b.staged>(g.b, 1, column, k, columns, k_end - k);
  };
  constexpr int stage_elements = s.stage_elements();
  T* const a = shared + shift_of<s.a.staged>(a_from(0));
  T* const b = shared + s.a.staged.footprint + shift_of<s.b.staged>(b_from(0));
  const auto fetch = [&](int stage, index_t k) {
    stage_in<Shape::value.a.staged, Shape::value.threads>(a + stage * stage_elements, a_from(k));
    stage_in<Shape::value.b.staged, Shape::value.threads>(b + stage * stage_elements, b_from(k));
  };

  // Threads that only round the block up to whole warps help with the copies.
  const bool worker = s.workers() == s.threads || threadIdx.x < s.workers();
  register_tile<T, Shape, Load> tiles[s.rounds];
  const auto for_my_tiles = [&](auto action) {
    constexpr gemm_shape s = Shape::value;
    if (!worker) return;
#pragma unroll
    for (int round = 0; round < s.rounds; ++round) action(tiles[round], s.place(threadIdx.x + round * s.workers()));
  };
  const auto accumulate = [&](int stage) {
    for_my_tiles([&](auto& tile, gemm_place place) {
      tile.accumulate(a + stage * stage_elements, b + stage * stage_elements, place);
    });
  };

  // Main loop: copy the inputs and accumulate.
  if (epilogue.reads_inputs()) {
    if constexpr (s.stages == 1) {
      fetch(0, 0);
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
      accumulate(0);
    } else {
      // The copies run `stages - 1` chunks ahead of the arithmetic, and refill the stage that was consumed last.
      constexpr int lead = (s.stages - 1) * s.chunk();
      int stage = 0;
#pragma unroll 1
      for (index_t k = k_begin; k < k_end + lead; k += s.chunk()) {
        const bool summing = k - lead >= k_begin;
        if (summing) {
          wait_for_copies<s.stages - 2>();
          __syncthreads();
        }
        if (k < k_end) fetch(stage, k);
        commit_copies();
        stage = stage + 1 == s.stages ? 0 : stage + 1;
        if (summing) accumulate(stage);
      }
    }
    __syncthreads();
  }

  // Epilogue: the register tiles overwrite the inputs in shared memory, and the block adds up the slices and stores c.
  using stored = staged_output<T, Shape>;
  const strided<stored> output{reinterpret_cast<stored*>(g.c.data), {g.c.stride[0], g.c.stride[1], g.c.stride[2]}};
  auto out = windows.template of<s.c>(output, 2, row, column, rows, columns);
  out.corner += split * args.cuts.split_stride;
  auto* const c = dynamic_shared<accumulator<T>>() + shift_of<s.c>(out);
  for_my_tiles([c](const auto& tile, gemm_place place) { tile.stash(c, place); });
  __syncthreads();
  stage_out<s.c, s.threads, s.slices>(out, c, epilogue);
}

}  // namespace warpnest::kernels
