#pragma once

#include "cuda/spectral/points.cuh"
#include "cuda/spectral/sized_number.cuh"

namespace warpnest::kernels {

/// The plain kernel in double precision, with a tolerance for each value. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(spectral_general_threads)
    spectral_expected(const __grid_constant__ spectral_args<T> g, spectral_expectation to) {
  for_each_result<sized_number>(g, [&](int output, T* /*data*/, index_t offset, sized_number result) {
    to.of[output].set(offset, result.value, to.relative_tolerance * result.magnitude);
  });
}

}  // namespace warpnest::kernels
