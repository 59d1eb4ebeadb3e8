#pragma once

#include "cuda/common/blend.cuh"
#include "cuda/contract/args.hpp"

namespace warpnest::kernels {

/// Any contraction. A thread sums one output after another straight from global memory. Bound by its index arithmetic.
template <class T>
__global__ void __maxnreg__(contract_plain_registers) contract_plain(const __grid_constant__ contract_args<T> g) {
  const blend<T> factors{g.terms > 0 ? g.alpha.get() : T{0}, g.beta.get()};
  for (index_t output = global_thread(); output < g.outputs; output += grid_threads()) {
    const contract_place origin = g.place_of(output);
    T sum{};
    g.for_each_term(origin, 0, factors.reads_inputs() ? g.terms : 0,
                    [&](const contract_place& at) { sum = fma(g.data[1][at.of[1]], g.template cofactor<T>(at), sum); });
    factors.update(g.data[0] + origin.of[0], sum);
  }
}

}  // namespace warpnest::kernels
