#pragma once

#include "cuda/common/staging.cuh"
#include "cuda/gemm/args.hpp"
#include "cuda/gemm/register_tile.cuh"
#include "cuda/gemm/shape.hpp"

namespace warpnest::kernels {

/// The window of a box whose corner is at (p, i, j), with `left_*` indices of each axis from there on.
template <box Box, class T>
__device__ window<T> window_at(const strided<T>& array, index_t p, index_t i, index_t j, index_t left_p, index_t left_i,
                               index_t left_j) {
  constexpr box b = Box;
  const auto limit = [](int extent, index_t left) {
    return extent == 1 ? 1 : static_cast<int>(lesser<index_t>(extent, left));
  };
  return {array.at(p, i, j),
          {array.stride[0], array.stride[1], array.stride[2]},
          {limit(b.extent[0], left_p), limit(b.extent[1], left_i), limit(b.extent[2], left_j)}};
}

/// Takes the next digit, of base `count`, from a block's number.
template <bool Cut>
__device__ index_t take_digit(unsigned& number, unsigned count) {
  if constexpr (!Cut) return 0;
  const unsigned digit = number % count;
  number /= count;
  return digit;
}

/// c = alpha a b + beta c, for a group of whole small problems or for one tile of a larger one.
/// The block copies its inputs into shared memory, all at once or as a pipeline of chunks of k. Each thread sums a tile
/// in registers, and the results go back through shared memory, so every global access is wide and coalesced whatever
/// the sizes. The other blocks of the SM keep memory busy meanwhile. Bound by memory bandwidth up to size 64.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks) gemm_staged(gemm_staged_args<T> args) {
  constexpr gemm_shape s = Shape::value;
  const gemm_args<T>& g = args.gemm;
  const blend<T> factors{g.alpha.get(), g.beta.get()};
  T* const shared = dynamic_shared<T>();

  unsigned number = blockIdx.x;
  const index_t row = take_digit<s.cut_m>(number, args.cuts.tiles_m) * s.c.extent[1];
  const index_t column = take_digit<s.cut_n>(number, args.cuts.tiles_n) * s.c.extent[2];
  const index_t split = take_digit<s.cut_k>(number, args.cuts.splits);
  const index_t problem = static_cast<index_t>(number) * s.group();
  const index_t problems = g.batch - problem;
  const index_t rows = s.cut_m ? g.m - row : s.c.extent[1];
  const index_t columns = s.cut_n ? g.n - column : s.c.extent[2];
  const index_t k_begin = split * args.cuts.split_length;
  const index_t k_end = s.stages == 1 ? s.chunk() : lesser(g.k, k_begin + args.cuts.split_length);

  const auto a_from = [&](index_t k) {
    return window_at<Shape::value.a.staged>(g.a, problem, row, k, problems, rows, k_end - k);
  };
  const auto b_from = [&](index_t k) {
    return window_at<Shape::value.b.staged>(g.b, problem, column, k, problems, columns, k_end - k);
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
  register_tile<T, Shape> tiles[s.rounds];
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

  if (factors.reads_inputs()) {
    if constexpr (s.stages == 1) {
      fetch(0, 0);
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
      accumulate(0);
    } else {
      // The copies run `stages - 1` chunks ahead of the sums, into the stage that was summed last.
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

  window<T> out = window_at<s.c>(g.c, problem, row, column, problems, rows, columns);
  out.corner += split * args.cuts.split_stride;
  T* const c = shared + shift_of<s.c>(out);
  for_my_tiles([c](const auto& tile, gemm_place place) { tile.stash(c, place); });
  __syncthreads();
  stage_out<s.c, s.threads, s.slices>(out, c, factors);
}

}  // namespace warpnest::kernels
