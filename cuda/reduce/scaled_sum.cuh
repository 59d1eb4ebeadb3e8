#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/reduce/args.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// A sum with the epilogue `alpha * sum + beta * out`, for the other operations that reuse the reduction kernels.
template <class T, class Sum = sum_reducer<T>>
struct scaled_sum_reducer : Sum, sum_scaling<T> {
  __device__ void store(void* out, index_t offset, const typename Sum::partial& total) const {
    store_as(static_cast<T*>(out) + offset, this->finish(total));
  }

  template <class Out>
  __device__ void store_as(Out* result, T total) const {
    if (this->applies == 0) {
      *result = total;
    } else {
      scaled_store<Out>(*this).store(result, total);
    }
  }
};

}  // namespace warpnest::kernels
