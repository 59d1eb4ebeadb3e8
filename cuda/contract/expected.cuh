#pragma once

#include <cub/util_type.cuh>

#include "cuda/common/exact_sum.cuh"
#include "cuda/contract/args.hpp"

namespace warpnest::kernels {

/// A contraction to double precision, as one loop over all its terms, and the error that a correct result may have.
/// One thread or one block sums each output. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(contract_plain_threads)
    contract_expected(const __grid_constant__ contract_args<T> g, contract_expectation to) {
  __shared__ cub::Uninitialized<exact_parts<T>[contract_plain_threads]> shares;
  const int lanes = to.block_each ? contract_plain_threads : 1;
  const int lane = static_cast<int>(threadIdx.x) % lanes;
  const index_t output = global_thread() / lanes;
  if (output >= g.outputs) return;

  const contract_place origin = g.place_of(output);
  const auto share = ceil_div<index_t>(g.terms, lanes);
  const auto read = [](const T* element) { return exact_parts<T>::widened(*element, false); };
  exact_parts<T> sum;
  g.for_each_term(origin, lane * share, lesser(g.terms, (lane + 1) * share),
                  [&](const contract_place& at) { sum.add(g.factor(1, at, read), g.cofactor(at, read)); });
  if (to.block_each) {
    shares.Alias()[lane] = sum;
    __syncthreads();
    if (lane > 0) return;
    for (int other = 1; other < lanes; ++other) sum.merge(shares.Alias()[other]);
  }
  sum.expect(to.value, to.tolerance, origin.of[0], to.relative_tolerance * sum.magnitude());
}

}  // namespace warpnest::kernels
