#pragma once

#include "cuda/common/exact_sum.cuh"
#include "cuda/contract/args.hpp"

namespace warpnest::kernels {

/// A contraction to double precision, as one loop over all its terms, and the error that a correct result may have.
/// One thread or one block sums each output. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(contract_plain_threads)
    contract_expected(const __grid_constant__ contract_args<T> g, contract_expectation to) {
  __shared__ double parts[contract_plain_threads][3];
  const int lanes = to.block_each ? contract_plain_threads : 1;
  const int lane = static_cast<int>(threadIdx.x) % lanes;
  const index_t output = global_thread() / lanes;
  if (output >= g.outputs) return;

  const contract_place origin = g.place_of(output);
  const auto share = ceil_div<index_t>(g.terms, lanes);
  exact_sum sum;
  g.for_each_term(origin, lane * share, lesser(g.terms, (lane + 1) * share),
                  [&](const contract_place& at) { sum.add(g.data[1][at.of[1]], g.template cofactor<double>(at)); });
  double magnitude = sum.magnitude;
  if (to.block_each) {
    parts[lane][0] = sum.high;
    parts[lane][1] = sum.low;
    parts[lane][2] = sum.magnitude;
    __syncthreads();
    if (lane > 0) return;
    for (int other = 1; other < lanes; ++other) {
      sum.add(parts[other][0], 1);
      sum.add(parts[other][1], 1);
      magnitude += parts[other][2];
    }
  }
  to.value[origin.of[0]] = sum.value();
  to.tolerance[origin.of[0]] = to.relative_tolerance * magnitude;
}

}  // namespace warpnest::kernels
