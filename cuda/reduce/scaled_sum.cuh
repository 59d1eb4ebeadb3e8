#pragma once

#include "cuda/common/blend.cuh"
#include "cuda/reduce/args.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// A sum that can be stored as `alpha * sum + beta * out`, for the operations that borrow these kernels.
template <class T>
struct scaled_sum_reducer : sum_reducer<T>, sum_scaling<T> {
  __device__ void store(void* out, index_t offset, T total) const {
    T* const result = static_cast<T*>(out) + offset;
    if (this->applies == 0) {
      *result = total;
    } else {
      blend<T>{this->alpha.get(), this->beta.get()}.update(result, total);
    }
  }
};

}  // namespace warpnest::kernels
