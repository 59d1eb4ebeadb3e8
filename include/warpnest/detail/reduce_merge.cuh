/// Merges the partial results of the threads that share a result.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <cub/util_ptx.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "warpnest/detail/reduce_args.hpp"

namespace warpnest::kernels {

template <class Reducer>
struct merge_with {
  const Reducer& reducer;

  template <class Partial>
  __device__ Partial operator()(const Partial& x, const Partial& y) const {
    return reducer.merge(x, y);
  }
};

/// Reduces over a whole warp. The first lane gets the result.
template <class Reducer, class Partial>
__device__ Partial merge_warp(const Reducer& reducer, const Partial& mine) {
  __shared__ typename cub::WarpReduce<Partial>::TempStorage scratch[reduce_threads / warp_lanes];
  return cub::WarpReduce<Partial>(scratch[threadIdx.x / warp_lanes]).Reduce(mine, merge_with<Reducer>{reducer});
}

/// Reduces over each aligned group of adjacent lanes with warp shuffles, for several results at once. All of the warp
/// must call it.
template <class Reducer, class Partial, int Count>
__device__ void merge_groups(const Reducer& reducer, Partial (&mine)[Count], int lanes) {
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (Partial& each : mine)
      each = reducer.merge(each, cub::ShuffleDown<warp_lanes>(each, distance, warp_lanes - 1, ~0U));
  }
}

/// Reduces over the `lanes` threads that share a result, of which the first gets it. All of the block must call it.
template <class Reducer, class Partial, int Count>
__device__ void merge_lanes(const Reducer& reducer, Partial (&mine)[Count], int lanes, bool adjacent) {
  using block_reduce = cub::BlockReduce<Partial, reduce_threads>;
  __shared__ union {
    typename block_reduce::TempStorage block;
    cub::Uninitialized<Partial[reduce_threads]> columns;
  } scratch;

  if (lanes == 1 || (adjacent && lanes <= warp_lanes)) {
    merge_groups(reducer, mine, lanes);
    return;
  }
#pragma unroll
  for (Partial& each : mine) {
    if (adjacent) {
      each = block_reduce(scratch.block).Reduce(each, merge_with<Reducer>{reducer});
    } else {
      // A tree reduction in shared memory. A result's lanes are `reduce_threads / lanes` threads apart, so each step
      // merges the upper half of the remaining threads into the lower half.
      Partial* const column = scratch.columns.Alias();
#pragma unroll 1
      for (unsigned half = reduce_threads / 2; half * lanes >= reduce_threads; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half) column[threadIdx.x] = each;
        __syncthreads();
        if (threadIdx.x < half) each = reducer.merge(each, column[threadIdx.x + half]);
      }
    }
    if (Count > 1) __syncthreads();  // The next result reuses the scratch.
  }
}

}  // namespace warpnest::kernels
