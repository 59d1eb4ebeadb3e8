#pragma once

namespace warpnest::kernels {

/// For programmatic dependent launch, from sm_90 on. It must come before a kernel's first access to global memory that
/// an earlier kernel may write, and waits for that kernel's results.
///
/// On sm_90 it also lets the next kernel start early. Later GPUs get no early trigger, since cuBLAS's kernels there can
/// read a device alpha or beta before they wait (NVIDIA's known issue CUB-10409).
__device__ inline void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#if __CUDA_ARCH__ < 1000
  asm volatile("griddepcontrol.launch_dependents;");
#endif
#endif
}

}  // namespace warpnest::kernels
