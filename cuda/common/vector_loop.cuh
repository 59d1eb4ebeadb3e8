#pragma once

#include "cuda/common/access.cuh"

namespace warpnest::kernels {

/// Calls `action(l, value)` for the first `Count` values of a line, with the widest accesses that its pitch allows.
template <int Count, int Pitch, class T, class Action>
__device__ void for_each_in_line(const T* line, const Action& action) {
  constexpr int width = lesser<int>(Pitch & -Pitch, widest_access / sizeof(T));
#pragma unroll
  for (int first = 0; first < Count; first += width) {
    const pack<T, width> some = load_pack<width>(line + first);
#pragma unroll
    for (int w = 0; w < width; ++w) {
      if (first + w < Count) action(first + w, some.item[w]);
    }
  }
}

}  // namespace warpnest::kernels
