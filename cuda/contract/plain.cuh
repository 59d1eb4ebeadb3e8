#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/contract/args.hpp"

namespace warpnest::kernels {

/// Any contraction. A thread computes one output at a time from global memory, in a grid-stride loop. Bound by its
/// index arithmetic.
template <class T, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(contract_plain_registers) contract_plain(const __grid_constant__ contract_args<T> g) {
  const Store epilogue(g, g.terms > 0);
  for (index_t output = global_thread(); output < g.outputs; output += grid_threads()) {
    const contract_place origin = g.place_of(output);
    accumulator<T> sum{};
    g.for_each_term(origin, 0, epilogue.reads_inputs() ? g.terms : 0, [&](const contract_place& at) {
      const auto read = [](const T* element) { return Load::from(*element); };
      // A complex 1 would turn the other part of an infinity into NaN.
      const bool is_alone = is_complex<T> && g.inputs == 1;
      sum = is_alone ? sum + g.factor(1, at, read) : fma(g.factor(1, at, read), g.cofactor(at, read), sum);
    });
    epilogue.store(g.data[0] + origin.of[0], sum);
  }
}

}  // namespace warpnest::kernels
