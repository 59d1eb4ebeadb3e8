#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// c = the sum of the partial products + beta c, always in the same order.
/// `lanes` adjacent threads share an output. Bound by latency.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_sum_splits(gemm_splits_args<T> args) {
  const index_t outputs = output_count(args.gemm);
  const index_t number = global_thread() / args.lanes;
  const int lane = static_cast<int>(threadIdx.x) % args.lanes;

  T sum{};
  if (number < outputs) {
#pragma unroll 4
    for (int split = lane; split < args.splits; split += args.lanes)
      sum += args.partial[split * args.split_stride + number];
  }
  // Threads past the last output must still join the shuffles.
  for (int distance = args.lanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (lane == 0 && number < outputs) {
    const auto [p, i, j] = packed_output(args.gemm, number);
    blend<T>{1, args.gemm.beta.get()}.update(args.gemm.c.at(p, i, j), sum);
  }
}

}  // namespace warpnest::kernels
