#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/reduce/args.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// A sum with the epilogue `alpha * sum + beta * out`, for the other operations that reuse the reduction kernels.
template <class T, class Sum = sum_reducer<T>>
struct scaled_sum_reducer : Sum, sum_scaling<T> {
  __device__ void store(void* out, index_t offset, const typename Sum::partial& total) const {
    T* const result = static_cast<T*>(out) + offset;
    if (this->applies == 0) {
      *result = this->finish(total);
    } else {
      scaled_store<T>(*this).store(result, this->finish(total));
    }
  }
};

}  // namespace warpnest::kernels
