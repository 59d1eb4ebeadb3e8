/// Finds the pivot among the threads of a team, exactly as LAPACK would: the largest, and of equal ones the first.
#pragma once

#include "cuda/linalg/rows/lanes.cuh"

namespace warpnest::kernels {

template <class Key>
struct pivot_candidate {
  static constexpr int none = 1 << 20;

  Key key = 0;
  int row = none;

  __device__ void consider(pivot_candidate other) {
    if (other.key > key || (other.key == key && other.row < row)) *this = other;
  }
};

/// Over each group of `Width` adjacent lanes.
template <int Width>
__device__ unsigned group_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Width == warp_lanes) return __reduce_max_sync(all_lanes, value);
#endif
#pragma unroll
  for (int distance = Width / 2; distance > 0; distance /= 2)
    value = greater(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
}

/// The best row of each group of `Width` lanes. The upper 32 bits of the keys nearly always decide.
template <int Width, class Key>
__device__ int best_row_in_group(pivot_candidate<Key> mine) {
  const auto upper = static_cast<unsigned>(mine.key >> (8 * sizeof(Key) - 32));
  const unsigned leaders = __ballot_sync(all_lanes, upper == group_max<Width>(upper));
  if (__popc(leaders) == warp_lanes / Width) {
    const unsigned start = threadIdx.x % warp_lanes / Width * Width;
    return __shfl_sync(all_lanes, mine.row, __ffs(static_cast<int>(leaders >> start)) - 1, Width);
  }
#pragma unroll 1
  for (int distance = Width / 2; distance > 0; distance /= 2)
    mine.consider({__shfl_xor_sync(all_lanes, mine.key, distance), __shfl_xor_sync(all_lanes, mine.row, distance)});
  return mine.row;
}

/// A barrier of the whole team must come between two calls.
template <int Lanes, class Key>
__device__ int best_row(pivot_candidate<Key> mine) {
  if constexpr (Lanes == 1) {
    return mine.row;
  } else if constexpr (Lanes <= warp_lanes) {
    return best_row_in_group<Lanes>(mine);
  } else {
    __shared__ Key keys[2];
    __shared__ int rows[2];
    const int best = best_row_in_group<warp_lanes>(mine);
    if (mine.row == best && (best != mine.none || threadIdx.x % warp_lanes == 0)) {
      keys[threadIdx.x / warp_lanes] = mine.key;
      rows[threadIdx.x / warp_lanes] = mine.row;
    }
    __syncthreads();
    pivot_candidate<Key> both{keys[0], rows[0]};
    both.consider({keys[1], rows[1]});
    return both.row;
  }
}

}  // namespace warpnest::kernels
