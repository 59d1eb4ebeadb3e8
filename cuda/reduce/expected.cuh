#pragma once

#include <cub/util_type.cuh>

#include "cuda/common/exact_sum.cuh"
#include "cuda/reduce/args.hpp"

namespace warpnest::kernels {

/// Every reduction of some values at once, in double, and sharing no code with the reducers.
struct expected_reduction {
  exact_sum sum;
  double squares = 0;
  double best = 0;
  index_t index = -1;

  __device__ void offer(double value, index_t at) {
    if (at < 0 || (index >= 0 && (value < best || (value == best && at > index)))) return;
    best = value;
    index = at;
  }
};

template <class T>
__device__ void add_expected(const reduce_expected_args& args, const offsets& at, expected_reduction& state) {
  double factor[3] = {1, 1, 1};
  for (int i = 0; i < 3; ++i) {
    if (i < args.input_count) factor[i] = static_cast<double>(static_cast<const T*>(args.inputs.data[i])[at.of[1 + i]]);
  }
  const double x = factor[0], y = args.family == reduce_family::norm ? x : factor[1] * factor[2];
  state.sum.add(x, y);
  state.squares += x * y * x * y;
  state.offer(args.mode.absolute ? fabs(x) : args.mode.least ? -x : x, at.of[0]);
}

/// The expected results and their tolerances, for finite values of moderate size.
/// A thread or a block takes each result. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(1024) reduce_expected(const __grid_constant__ reduce_expected_args args) {
  constexpr int block = 1024;
  const int lanes = blockDim.x == block ? block : 1;
  const index_t result = global_thread() / lanes;
  if (result >= args.outer.count) return;
  offsets place[1];
  args.outer.locate(result, 0, place);
  const index_t out = place[0].of[0];
  place[0].of[0] = 0;
  index_t length = args.inner.count;
  if (args.segments.bounds != nullptr) {
    const index_t begin = args.segments.bound(result);
    length = args.segments.bound(result + 1) - begin;
    place[0] = offsets{}.plus(args.inner.slowest, begin);
    place[0].of[0] = 0;
  }

  expected_reduction mine;
  for (index_t i = threadIdx.x % lanes; i < length; i += lanes) {
    offsets term[1];
    args.inner.locate(i, 0, term);
    add_expected<T>(args, place[0].plus(term[0]), mine);
  }
  if (lanes > 1) {
    __shared__ cub::Uninitialized<expected_reduction[block]> all;
    all.Alias()[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int i = 1; i < block; ++i) {
      const expected_reduction& other = all.Alias()[i];
      mine.sum.add(other.sum.high, 1);
      mine.sum.add(other.sum.low, 1);
      mine.squares += other.squares;
      mine.offer(other.best, other.index);
    }
  }

  // For terms of mean 0, rounding errors grow with the root of the sum of squares. A tolerance of that size still
  // detects a dropped term at any length.
  double value = mine.sum.value(), tolerance = 16 * args.epsilon * sqrt(mine.squares);
  if (args.family == reduce_family::norm) {
    value = sqrt(value);
    tolerance = 4 * args.epsilon * value;
  } else if (args.family != reduce_family::sum) {
    value = args.family == reduce_family::arg_extremum ? static_cast<double>(mine.index)
            : args.mode.least                          ? -mine.best
                                                       : mine.best;
    tolerance = 0;
  }
  if (args.family == reduce_family::extremum && mine.index < 0) value = args.of_nothing;
  args.value[out] = value;
  args.tolerance[out] = tolerance;
}

}  // namespace warpnest::kernels
