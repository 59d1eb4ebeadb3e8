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
/// filled with zeros, and counts as copied. With several `Blocks` it is a multicast: one read fills the same place in
/// each block of the cluster, and counts at each one's barrier.
template <int Blocks = 1>
__device__ void copy_box(void* shared, const tensor_map& map, int x, int y, int z, mbarrier done) {
  if constexpr (Blocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
            "r"(shared_address(shared)),
        "l"(&map), "r"(x), "r"(y), "r"(z), "r"(done.address)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(shared)),
        "l"(&map), "r"(x), "r"(y), "r"(z), "r"(done.address), "h"(static_cast<unsigned short>((1 << Blocks) - 1))
        : "memory");
  }
}

}  // namespace warpnest::kernels
