/// Copies from global to shared memory by the Tensor Memory Accelerator (TMA) of sm_90 and later. One thread starts a
/// copy, and an `mbarrier` counts its bytes as they arrive.
#pragma once

#include "cuda/common/mbarrier.cuh"
#include "cuda/common/tensor_map.hpp"

namespace warpnest::kernels {

/// Contiguous bytes. Their count and both addresses must be multiples of 16.
__device__ inline void copy_bytes(void* shared, const void* global, int bytes, mbarrier done) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(shared)),
               "l"(global), "r"(bytes), "r"(done.address)
               : "memory");
}

/// The box of a 3D tensor map whose corner is (x, y, z), x being the contiguous axis. What lies outside the array is
/// filled with zeros, and counts as copied.
__device__ inline void copy_box(void* shared, const tensor_map& map, int x, int y, int z, mbarrier done) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
          "r"(shared_address(shared)),
      "l"(&map), "r"(x), "r"(y), "r"(z), "r"(done.address)
      : "memory");
}

}  // namespace warpnest::kernels
