#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// c = alpha a b + beta c, for any problem.
/// A thread computes one output at a time from global memory, in a grid-stride loop. Bound by load throughput.
template <class T, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(gemm_simple_registers) gemm_plain(gemm_args<T> g) {
  const Store epilogue(g, g.k > 0);
  const index_t terms = epilogue.reads_inputs() ? g.k : 0;
  for (index_t number = global_thread(); number < output_count(g); number += grid_threads()) {
    const auto [p, i, j] = nth_output(g, number);
    accumulator<T> sum{};
    for (index_t l = 0; l < terms; ++l) {
      sum = fma(conjugate_if(g.conjugate_a, Load::from(*g.at(g.a, p, i, l))),
                conjugate_if(g.conjugate_b, Load::from(*g.at(g.b, p, j, l))), sum);
    }
    epilogue.store(g.at(g.c, p, i, j), sum);
  }
}

}  // namespace warpnest::kernels
