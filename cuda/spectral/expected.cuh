#pragma once

#include "cuda/spectral/points.cuh"

namespace warpnest::kernels {

/// A value, and the sum of the absolute values of its terms.
struct sized_number {
  double value = 0, magnitude = 0;

  sized_number() = default;
  __device__ explicit sized_number(double x) : value(x), magnitude(fabs(x)) {}
  __device__ sized_number(double x, double size) : value(x), magnitude(size) {}

  __device__ sized_number operator+(sized_number y) const { return {value + y.value, magnitude + y.magnitude}; }
  __device__ sized_number operator*(sized_number y) const { return {value * y.value, magnitude * y.magnitude}; }
};

/// The plain kernel in double precision, with a tolerance for each value. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(spectral_general_threads)
    spectral_expected(const __grid_constant__ spectral_args<T> g, spectral_expectation to) {
  for_each_result<sized_number>(g, [&](int output, T* /*data*/, index_t offset, sized_number result) {
    to.value[output][offset] = result.value;
    to.tolerance[output][offset] = to.relative_tolerance * result.magnitude;
  });
}

}  // namespace warpnest::kernels
