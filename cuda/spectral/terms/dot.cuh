#pragma once

#include "cuda/common/access.cuh"

namespace warpnest::kernels {

/// Sums a number from each thread of a block of whole warps, always in the same order. Thread 0 gets the sum. `parts`
/// is shared memory with room for each warp, which nothing else uses from the last barrier on.
__device__ inline double block_sum(double mine, double* parts) {
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) mine += __shfl_xor_sync(~0U, mine, distance);
  if (threadIdx.x % warp_lanes == 0) parts[threadIdx.x / warp_lanes] = mine;
  __syncthreads();
  for (unsigned warp = 1; threadIdx.x == 0 && warp < blockDim.x / warp_lanes; ++warp) mine += parts[warp];
  return mine;
}

/// Stores the sum for this block, through the start of its dynamic shared memory. All of the block must call it.
__device__ inline void store_block_dot(double mine, double* partial_dots) {
  __syncthreads();
  const double dot = block_sum(mine, dynamic_shared<double>());
  if (threadIdx.x == 0) partial_dots[blockIdx.x] = dot;
}

}  // namespace warpnest::kernels
