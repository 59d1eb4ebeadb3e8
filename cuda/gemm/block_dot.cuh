#pragma once

#include <cub/block/block_reduce.cuh>

#include "cuda/common/policies.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

template <class T>
using gemm_block_sum = cub::BlockReduce<accumulator<T>, gemm_simple_threads>;

/// c = alpha a b + beta c, for few outputs with a long k.
/// A whole block computes one dot product at a time, in a grid-stride loop over the outputs. Bound by cache bandwidth.
///
///   l       0   1   ...  255   256  257  ...
///   thread  t0  t1  ...  t255  t0   t1   ...  -> cub::BlockReduce -> t0 stores c(p, i, j)
template <class T, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(gemm_simple_registers) gemm_block_dot(gemm_args<T> g) {
  __shared__ typename gemm_block_sum<T>::TempStorage scratch;
  const Store epilogue(g);
  const index_t terms = epilogue.reads_inputs() ? g.k : 0;
  for (index_t number = blockIdx.x; number < output_count(g); number += gridDim.x) {
    const auto [p, i, j] = nth_output(g, number);
    // Each thread sums its share of k.
    accumulator<T> sum{};
#pragma unroll 4
    for (index_t l = threadIdx.x; l < terms; l += gemm_simple_threads)
      sum = fma(Load::from(*g.at(g.a, p, i, l)), Load::from(*g.at(g.b, p, j, l)), sum);
    // Reduce across the block. Only thread 0 gets the total.
    sum = gemm_block_sum<T>(scratch).Sum(sum);
    if (threadIdx.x == 0) epilogue.store(g.at(g.c, p, i, j), sum);
    __syncthreads();  // The next output reuses the scratch.
  }
}

}  // namespace warpnest::kernels
