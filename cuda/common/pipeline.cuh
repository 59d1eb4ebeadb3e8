/// The ring of shared-memory stages between the producer warps and the consumer warps of a warp-specialised kernel.
/// Each stage has two `mbarrier`s:
///
///   producer   wait_until_empty()   write the stage   fill(), or TMA   advance()
///   consumer   wait_until_full()    read the stage    release()        advance()
#pragma once

#include "cuda/common/mbarrier.cuh"
#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// One thread's position in the ring.
template <int Stages>
class pipeline {
 public:
  /// `barriers` is 16 bytes of shared memory for each stage. Every thread of the block must call this, since it has
  /// a barrier. `arrivals` is how often producers arrive at `full()` for one filling.
  __device__ pipeline(void* barriers, int arrivals, int consumer_warps) : first_(shared_address(barriers)) {
    if (threadIdx.x == 0) {
      for (int stage = 0; stage < Stages; ++stage) {
        full_of(stage).initialise(arrivals);
        empty_of(stage).initialise(consumer_warps);
      }
      mbarrier::publish();
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ int stage() const { return stage_; }
  [[nodiscard]] __device__ mbarrier full() const { return full_of(stage_); }

  __device__ void wait_until_empty() const { empty_of(stage_).wait(parity_ ^ 1U); }
  __device__ void wait_until_full() const { full().wait(parity_); }

  /// One arrival at `full()`, for a producer warp that wrote the stage itself. Every lane must call it.
  __device__ void fill() const {
    __syncwarp();
    if (threadIdx.x % warp_lanes == 0) full().arrive();
  }

  /// Every lane of a consumer warp must call it.
  __device__ void release() const {
    __syncwarp();
    if (threadIdx.x % warp_lanes == 0) empty_of(stage_).arrive();
  }

  __device__ void advance() {
    if (++stage_ < Stages) return;
    stage_ = 0;
    parity_ ^= 1U;
  }

 private:
  [[nodiscard]] __device__ mbarrier full_of(int stage) const { return {first_ + 16 * stage}; }
  [[nodiscard]] __device__ mbarrier empty_of(int stage) const { return {first_ + 16 * stage + 8}; }

  unsigned first_;
  int stage_ = 0;
  unsigned parity_ = 0;
};

}  // namespace warpnest::kernels
