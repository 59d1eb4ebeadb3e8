#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// c = alpha a b + beta c, for any problem.
/// A thread sums one output after another straight from global memory. Bound by the rate of loads.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_plain(gemm_args<T> g) {
  const blend<T> factors{g.k > 0 ? g.alpha.get() : T{0}, g.beta.get()};
  const index_t terms = factors.reads_inputs() ? g.k : 0;
  for (index_t number = global_thread(); number < output_count(g); number += grid_threads()) {
    const auto [p, i, j] = nth_output(g, number);
    T sum{};
    for (index_t l = 0; l < terms; ++l) sum = fma(*g.at(g.a, p, i, l), *g.at(g.b, p, j, l), sum);
    factors.update(g.at(g.c, p, i, j), sum);
  }
}

}  // namespace warpnest::kernels
