/// Several loops collapsed into one index.
#pragma once

#include "warpnest/detail/divisor.hpp"

namespace warpnest::kernels {

inline constexpr int nest_arrays = 4;
inline constexpr int nest_loops = 8;

/// An offset into each of the arrays that a nest indexes.
struct offsets {
  index_t of[nest_arrays];

  [[nodiscard]] WARPNEST_HD offsets plus(const offsets& step, index_t times = 1) const {
    offsets sum{};
    for (int i = 0; i < nest_arrays; ++i) sum.of[i] = of[i] + times * step.of[i];
    return sum;
  }
};

/// A loop other than the outermost. Its index is the remainder of a division by its extent.
struct inner_loop {
  divisor extent;
  offsets stride;
};

struct loop_nest {
  index_t count;
  offsets slowest;  ///< The strides of the outermost loop, which needs no division.
  int divisions;
  inner_loop faster[nest_loops - 1];  ///< The fastest first.

#ifdef __CUDACC__
  /// The offsets of iterations `first`, `first + step`, and so on.
  template <int Count>
  __device__ void locate(index_t first, index_t step, offsets (&places)[Count]) const {
    const offsets start = offsets{}.plus(slowest, first);
    const offsets stride = offsets{}.plus(slowest, step);
#pragma unroll
    for (int i = 0; i < Count; ++i) places[i] = start.plus(stride, i);
    if (divisions == 0) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      index_t rest = first + i * step;
      offsets place{};
#pragma unroll 1
      for (int level = 0; level < divisions; ++level) {
        const inner_loop& loop = faster[level];
        const auto quotient = loop.extent.quotient(rest);
        place = place.plus(loop.stride, rest - quotient * loop.extent.value);
        rest = quotient;
      }
      places[i] = place.plus(slowest, rest);
    }
  }
#endif
};

}  // namespace warpnest::kernels
