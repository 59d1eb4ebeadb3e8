#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/contract/shape.hpp"

namespace warpnest::kernels {

/// The offset of each accumulator of a thread's register tile from the first, in the result and in each factor.
template <int Sums>
struct tile_offsets {
  int of[Sums][contract_arrays] = {};

  __host__ __device__ constexpr explicit tile_offsets(const contract_step& step) {
    for (int sum = 0; sum < Sums; ++sum) {
      for (int level = 0; level < step.loops; ++level) {
        const step_loop& loop = step.loop[level];
        const int index = loop.summed ? 0 : loop.start(sum / step.turns(false, level) % loop.turns());
        for (int i = 0; i <= step.factors; ++i) of[sum][i] += index * loop.pitch[i];
      }
    }
  }
};

/// A thread's register tile for one step. Every address is a base for its `place` plus a compile-time constant, so the
/// compiler loads a factor once for all the accumulators that share it, and computes their common products once.
template <class T, class Shape, int Step, class Load>
class step_tile {
 public:
  __device__ explicit step_tile(unsigned place) {
    for_each_constant<0, loops>([&]<int Level> {
      constexpr step_loop loop = loop_at<Level>;
      lane_[Level] = static_cast<int>(place % loop.lanes);
      place /= loop.lanes;
#pragma unroll
      for (int i = 0; i <= factors; ++i) offset_[i] += lane_[Level] * loop.pitch[i];
    });
  }

  /// Adds the terms of one chunk. `origin` is where each array starts.
  template <class Cursor>
  __device__ void accumulate(const T* shared, const int* origin, const Cursor& chunk) {
    addresses first{};
    for_each_constant<0, factors>([&]<int I> {
      first.of[I] = reinterpret_cast<const held<I>*>(shared) + origin[array_at<1 + I>] + offset_[1 + I];
    });
    sum_over<loops - 1>(first, chunk);
  }

  /// Writes the accumulators to shared memory, except the duplicates from an overlapping last iteration.
  __device__ void stash(T* shared, const int* origin) const {
    constexpr tile_offsets<sums> apart(Shape::value.step[Step]);
    auto* const first = reinterpret_cast<accumulator<T>*>(shared) + origin[array_at<0>] + offset_[0];
#pragma unroll
    for (int sum = 0; sum < sums; ++sum) {
      bool is_repeat = false;
      for_each_constant<0, loops>([&]<int Level> {
        constexpr step_loop loop = loop_at<Level>;
        constexpr int turns = loop.turns(), faster = Shape::value.step[Step].turns(false, Level);
        constexpr int repeats = loop.summed ? 0 : turns * loop.lanes - loop.extent;
        if (repeats > 0 && sum / faster % turns == turns - 1) is_repeat = is_repeat || lane_[Level] < repeats;
      });
      if (!is_repeat) first[apart.of[sum][0]] = sum_[sum];
    }
  }

 private:
  static constexpr int loops = Shape::value.step[Step].loops, factors = Shape::value.step[Step].factors;
  static constexpr int sums = Shape::value.step[Step].turns(false);
  template <int Level>
  static constexpr step_loop loop_at = Shape::value.step[Step].loop[Level];
  template <int I>
  static constexpr int array_at = Shape::value.step[Step].array[I];

  /// The type of a factor in shared memory. The result of an earlier step is not rounded.
  template <int I>
  using held = either<(array_at<1 + I> < contract_arrays), T, accumulator<T>>;

  struct addresses {
    const void* of[factors];
  };

  template <int I>
  static __device__ accumulator<T> factor(const addresses& at, int offset) {
    const held<I> value = static_cast<const held<I>*>(at.of[I])[offset];
    if constexpr (array_at<1 + I> < contract_arrays) {
      return Load::template of_input<array_at<1 + I> - 1>::from(value);
    } else {
      return value;
    }
  }

  /// Runs the summed loops from this level inwards.
  template <int Level, class Cursor>
  __device__ void sum_over(const addresses& first, const Cursor& chunk) {
    if constexpr (Level < 0) {
      add_term(first);
    } else if constexpr (loop_at<Level>.summed == 0) {
      sum_over<Level - 1>(first, chunk);
    } else {
      constexpr step_loop loop = loop_at<Level>;
      // Unroll enough to hide the latency of shared memory, and little enough to stay in the instruction cache.
      constexpr int unrolled = greater(1, 768 / ((sums + 4) * Shape::value.step[Step].turns(true, Level)));
      constexpr int whole_turns = loop.extent / loop.lanes;
      const int length = loop.guard == 0 ? loop.extent : chunk.template length<greater(loop.guard - 1, 0)>();
#pragma unroll unrolled
      for (int turn = 0; turn < whole_turns; ++turn) {
        if (loop.guard == 0 || lane_[Level] + turn * loop.lanes < length) take_turn<Level>(turn, first, chunk);
      }
      if constexpr (loop.extent % loop.lanes != 0) {
        if (lane_[Level] + whole_turns * loop.lanes < length) take_turn<Level>(whole_turns, first, chunk);
      }
    }
  }

  template <int Level, class Cursor>
  __device__ void take_turn(int turn, addresses at, const Cursor& chunk) {
    for_each_constant<0, factors>([&]<int I> {
      constexpr int lanes = loop_at<Level>.lanes, pitch = loop_at<Level>.pitch[1 + I];
      at.of[I] = static_cast<const held<I>*>(at.of[I]) + turn * lanes * pitch;
    });
    sum_over<Level - 1>(at, chunk);
  }

  /// The product of the first `Count` factors.
  template <int Count>
  static __device__ accumulator<T> product_of(const addresses& at, const int (&offsets)[contract_arrays]) {
    if constexpr (Count <= 1) {
      return factor<0>(at, offsets[1]);
    } else {
      const accumulator<T> earlier = product_of<Count - 1>(at, offsets);
      return earlier * factor<Count - 1>(at, offsets[Count]);
    }
  }

  __device__ void add_term(const addresses& at) {
    constexpr tile_offsets<sums> apart(Shape::value.step[Step]);
    constexpr bool is_only_term = Shape::value.stages == 1 && Shape::value.step[Step].turns(true) == 1;
#pragma unroll
    for (int sum = 0; sum < sums; ++sum) {
      const int (&offsets)[contract_arrays] = apart.of[sum];
      const accumulator<T> product = product_of<factors - 1>(at, offsets);
      const accumulator<T> last = factor<factors - 1>(at, offsets[factors]);
      if constexpr (factors == 1) {
        sum_[sum] = is_only_term ? last : last + sum_[sum];
      } else {
        sum_[sum] = is_only_term ? product * last : fma(product, last, sum_[sum]);
      }
    }
  }

  int lane_[loops + 1] = {};
  int offset_[1 + factors] = {};
  accumulator<T> sum_[sums] = {};
};

}  // namespace warpnest::kernels
