#pragma once

namespace warpnest::kernels {

/// Must come before a kernel's first access to global memory if it is launched to overlap the one before it. It waits
/// for that kernel's results, and lets the next one be set up meanwhile. Before sm_90 launches never overlap.
__device__ inline void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace warpnest::kernels
