#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// `alpha * sum + beta * old`, by the rules of BLAS: a factor of 0 discards its operand, even a NaN.
template <class T>
struct blend {
  T alpha;
  T beta;

  [[nodiscard]] __device__ bool reads_inputs() const { return alpha != 0; }
  [[nodiscard]] __device__ bool reads_output() const { return beta != 0; }

  [[nodiscard]] __device__ T scaled(T sum) const { return reads_inputs() ? alpha * sum : T{0}; }
  [[nodiscard]] __device__ T mixed(T sum, T old) const { return fma(beta, old, scaled(sum)); }
  __device__ void update(T* out, T sum) const { *out = reads_output() ? mixed(sum, *out) : scaled(sum); }
};

}  // namespace warpnest::kernels
