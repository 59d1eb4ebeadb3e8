#pragma once

#include "cuda/common/mma.cuh"
#include "cuda/gemm/warpgroup/args.hpp"

namespace warpnest::kernels {

/// Copies b to the aligned K-major layout that TMA and TF32 need, and for 3xTF32 splits it into two parts. A block
/// takes a square tile through shared memory, so that both its loads and its stores are coalesced. Bound by memory
/// bandwidth.
template <class T, class Shape>
__global__ void __maxnreg__(pack_shape::registers) gemm_pack(const __grid_constant__ gemm_pack_args<T> args) {
  constexpr int side = pack_shape::side, at_once = pack_shape::threads / side;
  __shared__ T tile[side][side + 1];
  const gemm_args<T>& g = args.gemm;
  if (g.alpha.get() == 0) return;
  const auto tiles_k = static_cast<unsigned>(ceil_div<index_t>(g.k, side)),
             tiles_n = static_cast<unsigned>(ceil_div<index_t>(g.n, side));
  const index_t k = blockIdx.x % tiles_k * side, column = blockIdx.x / tiles_k % tiles_n * side,
                matrix = blockIdx.x / tiles_k / tiles_n;
  const int fast = threadIdx.x % side, first = threadIdx.x / side;

#pragma unroll
  for (int pass = 0; pass < side / at_once; ++pass) {
    const int slow = first + pass * at_once, j = Shape::value.along_k ? slow : fast,
              l = Shape::value.along_k ? fast : slow;
    if (column + j < g.n && k + l < g.k) tile[j][l] = *g.b.at(matrix, column + j, k + l);
  }
  __syncthreads();

#pragma unroll
  for (int pass = 0; pass < side / at_once; ++pass) {
    const int j = first + pass * at_once;
    if (column + j >= g.n || k + fast >= g.k) continue;
    T* const out = args.out + (matrix * g.n + column + j) * args.pitch + k + fast;
    const T value = tile[j][fast];
    if constexpr (Shape::value.parts == 2) {
      out[0] = to_tf32(value);
      out[args.matrices * g.n * args.pitch] = value - to_tf32(value);
    } else {
      out[0] = value;
    }
  }
}

}  // namespace warpnest::kernels
