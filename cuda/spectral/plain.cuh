#pragma once

#include "cuda/spectral/points.cuh"

namespace warpnest::kernels {

/// Any operator at any n. A thread computes one point after another from global memory, and recomputes the intermediate
/// values that points have in common. Bound by load throughput.
template <class T>
__global__ void __maxnreg__(2 * spectral_general_registers) spectral_plain(const __grid_constant__ spectral_args<T> g) {
  for_each_result<T>(g, [](int /*output*/, T* data, index_t offset, T value) { data[offset] = value; });
}

}  // namespace warpnest::kernels
