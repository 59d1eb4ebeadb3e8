#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/exact_sum.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// The product a b to double precision, and the error that a correct result may have.
/// It is `gemm_plain` with compensated sums. Its speed does not matter.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_expected(gemm_expected_args<T> args) {
  const gemm_args<T>& g = args.gemm;
  for (index_t number = global_thread(); number < output_count(g); number += grid_threads()) {
    const auto [p, i, j] = nth_output(g, number);
    exact_parts<T> sum;
    for (index_t l = 0; l < g.k; ++l)
      sum.add(sum.widened(*g.at(g.a, p, i, l), g.conjugate_a), sum.widened(*g.at(g.b, p, j, l), g.conjugate_b));
    sum.expect(args.value, args.tolerance, g.at(g.c, p, i, j) - g.at(g.c, 0, 0, 0),
               args.relative_tolerance * sum.magnitude());
  }
}

}  // namespace warpnest::kernels
