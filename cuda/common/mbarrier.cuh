/// The `mbarrier` of sm_90 and later: a barrier in shared memory that counts both arrivals and the bytes of
/// asynchronous copies. A phase ends when all of both are in, and the next phase then begins.
#pragma once

namespace warpnest::kernels {

/// The 32-bit address by which PTX names a place in shared memory.
__device__ inline unsigned shared_address(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

struct mbarrier {
  unsigned address;

  /// One thread calls this, then `publish`. The others use the barrier after a `__syncthreads()`.
  __device__ void initialise(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  static __device__ void publish() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

  __device__ void arrive() const { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory"); }

  /// Arrives, and makes the phase also wait for copies of this many bytes.
  __device__ void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }

  /// Waits for the end of the phase whose number has this parity. On a new barrier, parity 1 does not wait.
  __device__ void wait(unsigned parity) const {
    for (unsigned done = 0; done == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(address), "r"(parity)
                   : "memory");
    }
  }
};

}  // namespace warpnest::kernels
