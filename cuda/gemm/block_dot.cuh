#pragma once

#include <cub/block/block_reduce.cuh>

#include "cuda/common/blend.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

template <class T>
using gemm_block_sum = cub::BlockReduce<T, gemm_simple_threads>;

/// c = alpha a b + beta c, for few outputs with a long k.
/// A block sums one output after another, with adjacent threads on adjacent terms. Bound by cache bandwidth.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_block_dot(gemm_args<T> g) {
  __shared__ typename gemm_block_sum<T>::TempStorage scratch;
  const blend<T> factors{g.alpha.get(), g.beta.get()};
  const index_t terms = factors.reads_inputs() ? g.k : 0;
  for (index_t number = blockIdx.x; number < output_count(g); number += gridDim.x) {
    const auto [p, i, j] = nth_output(g, number);
    T sum{};
#pragma unroll 4
    for (index_t l = threadIdx.x; l < terms; l += gemm_simple_threads)
      sum = fma(*g.at(g.a, p, i, l), *g.at(g.b, p, j, l), sum);
    sum = gemm_block_sum<T>(scratch).Sum(sum);
    if (threadIdx.x == 0) factors.update(g.at(g.c, p, i, j), sum);
    __syncthreads();  // The next output reuses the scratch.
  }
}

}  // namespace warpnest::kernels
