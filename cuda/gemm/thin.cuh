#pragma once

#include "cuda/common/thin_product.cuh"
#include "cuda/gemm/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// c = alpha a b + beta c, for a tiny k. A block computes one tile of c with `thin_product`. The inputs are a small
/// part of the traffic, so they are read with scalar loads and need no alignment. Bound by write bandwidth.
/// With 8 threads and `lanes` = 4, and in packs of `width` rows:
///
///   pack of rows of c  0   1   2   3   4   5   ...
///   columns 0, 2, ...  t0  t1  t2  t3  t0  t1  ...    A thread's rows of a are in its registers.
///   columns 1, 3, ...  t4  t5  t6  t7  t4  t5  ...    The tile's columns of b are in shared memory.
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    gemm_thin(const __grid_constant__ gemm_staged_args<T> args) {
  constexpr thin_shape s = Shape::value;
  const gemm_args<T>& g = args.gemm;
  // Find the block's tile. Tiles are numbered along m, then n, then the batch.
  const unsigned strip = blockIdx.x / args.cuts.tiles_m;
  const index_t row = static_cast<index_t>(blockIdx.x % args.cuts.tiles_m) * s.rows();
  const index_t column = static_cast<index_t>(strip % args.cuts.tiles_n) * s.columns,
                problem = strip / args.cuts.tiles_n;
  wait_for_previous_kernel();
  const Store epilogue(g);
  // Describe how to read each input and where its rows fall in c, and multiply.
  const auto side = [&](const strided<const T>& input, index_t first, index_t extent, index_t stride) {
    const T* const corner = epilogue.reads_inputs() ? g.at(input, problem, first, 0) : nullptr;
    return thin_side{extent - first,
                     [&input, corner](int i) {
                       return
                           [&input, terms = corner + i * input.stride[1]](int l) { return terms[l * input.stride[2]]; };
                     },
                     [stride](int i) { return i * stride; }};
  };
  thin_product<s, Load>(side(g.a, row, g.m, g.c.stride[1]), side(g.b, column, g.n, g.c.stride[2]),
                        g.at(g.c, problem, row, column), epilogue);
}

}  // namespace warpnest::kernels
