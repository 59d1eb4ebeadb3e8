/// Clusters of `Blocks` adjacent blocks, which run at once and reach each other's shared memory, from sm_90 on.
/// A lone block counts as a cluster of one on any GPU.
#pragma once

namespace warpnest::kernels {

template <unsigned Blocks>
struct cluster {
  static __device__ unsigned number() { return blockIdx.x / Blocks; }
  static __device__ int rank() { return static_cast<int>(blockIdx.x % Blocks); }

  /// The same place in another block, which must have started and not yet ended.
  template <class T>
  static __device__ T& in_block(T& shared, int rank) {
    T* there = &shared;
    if constexpr (Blocks > 1) asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(&shared), "r"(rank));
    return *there;
  }

  static __device__ void meet() {
    if constexpr (Blocks > 1) {
      asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
    } else {
      __syncthreads();
    }
  }

  /// These two let a block do other work while the rest are starting.
  static __device__ void announce_start() {
    if constexpr (Blocks > 1) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
  static __device__ void wait_for_start() {
    if constexpr (Blocks > 1) asm volatile("barrier.cluster.wait;" ::: "memory");
  }
};

}  // namespace warpnest::kernels
