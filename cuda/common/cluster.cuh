/// Thread block clusters (sm_90 and later): `Blocks` adjacent blocks that run at the same time and access each other's
/// shared memory (distributed shared memory). A cluster of one block works on any GPU.
#pragma once

namespace warpnest::kernels {

template <unsigned Blocks>
struct cluster {
  static __device__ unsigned number() { return blockIdx.x / Blocks; }
  static __device__ int rank() { return static_cast<int>(blockIdx.x % Blocks); }

  /// The same shared variable in the block of this `rank`, which must have started and not yet exited.
  template <class T>
  static __device__ T& in_block(T& shared, int rank) {
    T* there = &shared;
    if constexpr (Blocks > 1) asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(&shared), "r"(rank));
    return *there;
  }

  /// A barrier for all threads of the cluster, like `cluster.sync()`.
  static __device__ void meet() {
    if constexpr (Blocks > 1) {
      asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
    } else {
      __syncthreads();
    }
  }

  /// The arrive and the wait of a barrier that shows that every block has started. A block can work between the two.
  static __device__ void announce_start() {
    if constexpr (Blocks > 1) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
  static __device__ void wait_for_start() {
    if constexpr (Blocks > 1) asm volatile("barrier.cluster.wait;" ::: "memory");
  }
};

}  // namespace warpnest::kernels
