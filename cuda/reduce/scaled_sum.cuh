#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/reduce/args.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// A sum with the epilogue `alpha * sum + beta * out`, for the other operations that reuse the reduction kernels.
template <class T, class Store = scaled_store<T>>
struct scaled_sum_reducer : sum_reducer<T>, sum_scaling<T> {
  __device__ void store(void* out, index_t offset, T total) const {
    T* const result = static_cast<T*>(out) + offset;
    if (this->applies == 0) {
      *result = total;
    } else {
      Store(*this).store(result, total);
    }
  }
};

}  // namespace warpnest::kernels
