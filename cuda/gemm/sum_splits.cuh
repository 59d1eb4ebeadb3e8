#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// The sum of `count` numbers `stride` apart, always in the same order, by `lanes` adjacent threads. The first has it.
/// All of a warp must call it.
template <class T>
__device__ T sum_of_parts(const T* first, index_t stride, int count, int lanes) {
  T sum{};
#pragma unroll 4
  for (int part = static_cast<int>(threadIdx.x) % lanes; part < count; part += lanes) sum += first[part * stride];
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}

/// c = the sum of the partial products + beta c. Bound by latency.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_sum_splits(gemm_splits_args<T> args) {
  const index_t number = global_thread() / args.lanes;
  const bool exists = number < output_count(args.gemm);
  const T sum = sum_of_parts(args.partial + number, args.split_stride, exists ? args.splits : 0, args.lanes);
  if (exists && threadIdx.x % args.lanes == 0) {
    const auto [p, i, j] = packed_output(args.gemm, number);
    blend<T>{1, args.gemm.beta.get()}.update(args.gemm.c.at(p, i, j), sum);
  }
}

/// The same for the tiles that `gemm_large` split.
template <class T>
__global__ void __maxnreg__(gemm_simple_registers) gemm_sum_tiles(gemm_sum_tiles_args<T> args) {
  const gemm_args<T>& g = args.large.gemm;
  const unsigned size = args.rows * args.columns, number = static_cast<unsigned>(global_thread()) / args.lanes;
  const unsigned tile = number / size, element = number % size;
  const tile_place place =
      place_of_tile(args.large.whole + tile, ceil_div<unsigned>(g.m, args.rows), ceil_div<unsigned>(g.n, args.columns));
  const unsigned i = place.row * args.rows + element % args.rows, j = place.column * args.columns + element / args.rows;
  const bool exists = args.large.whole + tile * args.large.splits < args.large.units && i < g.m && j < g.n;
  const T sum = sum_of_parts(args.large.partial + static_cast<index_t>(tile) * args.large.splits * size + element, size,
                             exists ? static_cast<int>(args.large.splits) : 0, args.lanes);
  if (exists && threadIdx.x % args.lanes == 0) blend<T>{1, g.beta.get()}.update(g.at(g.c, place.problem, i, j), sum);
}

}  // namespace warpnest::kernels
