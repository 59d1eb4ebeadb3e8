#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/outputs.cuh"

namespace warpnest::kernels {

/// The value of the lane whose number differs from this one's by the bits of `distance`.
template <class T>
__device__ T from_partner(T value, int distance) {
  if constexpr (is_complex<T>) {
    return {from_partner(value.re, distance), from_partner(value.im, distance)};
  } else {
    return __shfl_xor_sync(~0U, value, distance);
  }
}

/// The sum of `count` numbers `stride` apart, reduced by `lanes` adjacent threads in a deterministic order. Every lane
/// of the warp must call it, because it shuffles.
template <class T>
__device__ accumulator<T> sum_of_parts(const T* first, index_t stride, int count, int lanes) {
  accumulator<T> sum{};
#pragma unroll 4
  for (int part = static_cast<int>(threadIdx.x) % lanes; part < count; part += lanes) sum += first[part * stride];
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum += from_partner(sum, distance);
  return sum;
}

/// The split-K reduction of `gemm_staged`: c = the sum of the partial results + beta c.
/// `lanes` adjacent threads share an output. Bound by latency. With `lanes` = 4:
///
///   split     0   1   2   3   4   5   ...
///   output 0  t0  t1  t2  t3  t0  t1  ...  -> warp shuffles -> t0 stores
///   output 1  t4  t5  t6  t7  t4  t5  ...  -> warp shuffles -> t4 stores
template <class T, class Store = scaled_store<T>>
__global__ void __maxnreg__(gemm_simple_registers) gemm_sum_splits(gemm_splits_args<T> args) {
  const index_t number = global_thread() / args.lanes;
  const bool exists = number < output_count(args.gemm);
  // Threads past the last output sum nothing, but must still join the shuffles.
  const auto sum = sum_of_parts(args.partial + number, args.split_stride, exists ? args.splits : 0, args.lanes);
  // The first lane of each output applies the epilogue.
  if (exists && threadIdx.x % args.lanes == 0) {
    const auto [p, i, j] = packed_output(args.gemm, number);
    Store(args.gemm).after_split().store(args.gemm.c.at(p, i, j), sum);
  }
}

/// The split-K reduction of `gemm_large`, for the tiles that it split: c = the sum of the partial tiles + beta c.
/// `lanes` adjacent threads share an element, and elements run down a tile's columns. Bound by latency.
/// With `lanes` = 2:
///
///   split           0   1   2   3   ...
///   element (0, 0)  t0  t1  t0  t1  ...  -> warp shuffle -> t0 stores
///   element (1, 0)  t2  t3  t2  t3  ...  -> warp shuffle -> t2 stores
template <class T, class Store = scaled_store<T>>
__global__ void __maxnreg__(gemm_simple_registers) gemm_sum_tiles(const __grid_constant__ gemm_sum_tiles_args<T> args) {
  const gemm_args<T>& g = args.large.gemm;
  // Find this thread's tile, and its element of c.
  const unsigned size = args.rows * args.columns, number = static_cast<unsigned>(global_thread()) / args.lanes;
  const unsigned tile = number / size, element = number % size;
  const tile_place place =
      place_of_tile(args.large.whole + tile, ceil_div<unsigned>(g.m, args.rows), ceil_div<unsigned>(g.n, args.columns));
  const unsigned i = place.row * args.rows + element % args.rows, j = place.column * args.columns + element / args.rows;
  const bool exists = args.large.whole + tile * args.large.splits < args.large.units && i < g.m && j < g.n;
  // Reduce and store. Threads outside c sum nothing, but must still join the shuffles.
  const auto sum = sum_of_parts(args.large.partial + static_cast<index_t>(tile) * args.large.splits * size + element,
                                size, exists ? static_cast<int>(args.large.splits) : 0, args.lanes);
  if (!exists || threadIdx.x % args.lanes != 0) return;
  T* const out = args.c.is_nested() ? g.at(g.c, place.problem, 0, 0) + args.c.rows.offset(i) + args.c.columns.offset(j)
                                    : g.at(g.c, place.problem, i, j);
  Store(g).after_split().store(out, sum);
}

}  // namespace warpnest::kernels
