#pragma once

#include "cuda/common/staging.cuh"
#include "cuda/contract/cursor.cuh"
#include "cuda/contract/step_tile.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Runs a step whose factors are all in shared memory, and leaves its result there. It ends with a `__syncthreads()`.
template <class T, class Shape, int Step, class Load>
__device__ void run_step(T* shared, const int* origin, const contract_cursor<T, Shape>& at) {
  constexpr int places = Shape::value.step[Step].places(), threads = Shape::value.threads;
  if constexpr (Shape::value.step[Step].rounds == 1) {
    const bool works = places == threads || threadIdx.x < places;
    step_tile<T, Shape, Step, Load> tile(threadIdx.x);
    if (works) tile.accumulate(shared, origin, at);
    __syncthreads();
    if (works) tile.stash(shared, origin);
  } else {
#pragma unroll 1
    for (unsigned place = threadIdx.x; place < places; place += threads) {
      step_tile<T, Shape, Step, Load> tile(place);
      tile.accumulate(shared, origin, at);
      tile.stash(shared, origin);
    }
  }
  __syncthreads();
}

/// Runs a single-step contraction over this block's chunks of the sum, as a `cp.async` pipeline whose copies are
/// `stages - 1` chunks ahead of the arithmetic. It leaves the result in shared memory.
template <class Load, class T, class Shape, class Fetch>
__device__ void stream_step(T* shared, const int* origin, contract_cursor<T, Shape> fetched, unsigned chunks,
                            const Fetch& fetch) {
  constexpr int stages = Shape::value.stages, stage_elements = Shape::value.stage_elements;
  constexpr int places = Shape::value.step[0].places();
  const bool works = places == Shape::value.threads || threadIdx.x < places;
  step_tile<T, Shape, 0, Load> tile(threadIdx.x);
  contract_cursor<T, Shape> summed = fetched;
  int stage = 0;
#pragma unroll 1
  for (unsigned chunk = 0; chunk < chunks + stages - 1; ++chunk) {
    const bool summing = chunk >= stages - 1;
    if (summing) {
      wait_for_copies<stages - 2>();
      __syncthreads();
    }
    if (chunk < chunks) fetch(shared + stage * stage_elements, fetched);
    commit_copies();
    fetched.next_chunk();
    stage = stage + 1 == stages ? 0 : stage + 1;
    if (!summing) continue;
    if (works) tile.accumulate(shared + stage * stage_elements, origin, summed);
    summed.next_chunk();
  }
  __syncthreads();
  if (works) tile.stash(shared, origin);
  __syncthreads();
}

/// Adds up the layers of partial sums, by a tree reduction in shared memory while they are many, and writes the total
/// to the output through the store policy.
template <deep_box Box, int Threads, int Layers, class T, class Store>
__device__ void fold_and_store(const window<T, deep_box::axes>& out, accumulator<T>* result, const Store& epilogue) {
  if constexpr (Layers <= layers_per_fold) {
    stage_out<Box, Threads, Layers>(out, result, epilogue);
  } else {
    constexpr int fewer = ceil_div(Layers, layers_per_fold), span = fewer * Box.footprint;
    for (int i = static_cast<int>(threadIdx.x); i < span; i += Threads) {
      accumulator<T> sum = result[i];
#pragma unroll
      for (int layer = 1; layer < layers_per_fold; ++layer) {
        if (i + layer * span < Layers * Box.footprint) sum += result[i + layer * span];
      }
      result[i] = sum;
    }
    __syncthreads();
    fold_and_store<Box, Threads, fewer>(out, result, epilogue);
  }
}

/// Any contraction, with one tile (a box) of its loops to a block. The block copies each input's part of the box into
/// shared memory in that input's own stride order, so every global access is coalesced however the strides differ. It
/// then runs one fused step, or a chain of pairwise ones whose results never leave the SM. A long sum is pipelined in
/// chunks, which split-K may divide among blocks. Bound by memory bandwidth, or by shared memory bandwidth where terms
/// far outnumber elements.
///
/// In a step, threads interleave along every loop. For c(i) = sum of a(i, l) b(l), with 2 lanes along i and 2 along l:
///
///   l      0   1   2   3
///   i = 0  t0  t2  t0  t2    Each thread has two accumulators.
///   i = 1  t1  t3  t1  t3    t0 and t1 write layer 0 of c, and t2 and t3 write layer 1.
///   i = 2  t0  t2  t0  t2    The epilogue adds the layers.
///   i = 3  t1  t3  t1  t3
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    contract_staged(const __grid_constant__ contract_staged_args<T> args) {
  constexpr int inputs = Shape::value.inputs, steps = Shape::value.steps;
  using cursor = contract_cursor<T, Shape>;
  T* const shared = dynamic_shared<T>();
  // Find the block's box, and its first chunk under split-K.
  cursor at(args);
  const unsigned split = at.enter_block(blockIdx.x);
  const unsigned first_chunk = split * args.chunks_per_split;
  at.enter_chunk(first_chunk);
  window<T, deep_box::axes> out = at.template window_of<0, T>();
  if constexpr (Shape::value.stages > 1) out.corner += split * args.split_stride;

  // Find where each array starts in shared memory.
  int origin[contract_arrays + most_steps];
  for_each_constant<0, contract_arrays + most_steps>([&]<int I> {
    constexpr int base = Shape::value.base[I];
    origin[I] = base;
    if constexpr (I == 0) origin[I] += shift_of<Shape::value.array[I].staged>(out);
    if constexpr (I > 0 && I <= inputs)
      origin[I] += shift_of<Shape::value.array[I].staged>(at.template window_of<I, T>());
  });
  const auto fetch = [&](T* stage, const cursor& from) {
    for_each_constant<1, 1 + inputs>([&]<int I> {
      stage_in<Shape::value.array[I].staged, Shape::value.threads>(stage + origin[I],
                                                                   from.template window_of<I, const T>());
    });
  };

  // Copy the inputs and run the steps. The wait is for programmatic dependent launch.
  wait_for_previous_kernel();
  const Store epilogue(args);
  if (epilogue.reads_inputs()) {
    if constexpr (Shape::value.stages == 1) {
      fetch(shared, at);
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
      for_each_constant<0, steps>([&]<int Step> { run_step<T, Shape, Step, Load>(shared, origin, at); });
    } else {
      stream_step<Load>(shared, origin, at, lesser(args.chunks_per_split, args.chunks - first_chunk), fetch);
    }
  }
  // Epilogue: add up the layers and store the output.
  fold_and_store<Shape::value.array[0].staged, Shape::value.threads, Shape::value.step[steps - 1].layers()>(
      out, dynamic_shared<accumulator<T>>() + origin[0], epilogue);
}

}  // namespace warpnest::kernels
