#pragma once

#include "cuda/common/thin_product.cuh"
#include "cuda/gemm/args.hpp"
#include "warpnest/detail/overlap.cuh"

namespace warpnest::kernels {

/// c = alpha a b + beta c, for a tiny k. The inputs are a small part of the traffic, so they are read an element at a
/// time, from any address. A block takes one tile; `cuts` counts them.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    gemm_thin(const __grid_constant__ gemm_staged_args<T> args) {
  constexpr thin_shape s = Shape::value;
  const gemm_args<T>& g = args.gemm;
  const unsigned strip = blockIdx.x / args.cuts.tiles_m;
  const index_t row = static_cast<index_t>(blockIdx.x % args.cuts.tiles_m) * s.rows();
  const index_t column = static_cast<index_t>(strip % args.cuts.tiles_n) * s.columns,
                problem = strip / args.cuts.tiles_n;
  wait_for_previous_kernel();
  const blend<T> factors{g.alpha.get(), g.beta.get()};
  const auto side = [&](const strided<const T>& input, index_t first, index_t extent, index_t stride) {
    const T* const corner = factors.reads_inputs() ? g.at(input, problem, first, 0) : nullptr;
    return thin_side{extent - first,
                     [&input, corner](int i) {
                       return
                           [&input, terms = corner + i * input.stride[1]](int l) { return terms[l * input.stride[2]]; };
                     },
                     [stride](int i) { return i * stride; }};
  };
  thin_product<s>(side(g.a, row, g.m, g.c.stride[1]), side(g.b, column, g.n, g.c.stride[2]),
                  g.at(g.c, problem, row, column), factors);
}

}  // namespace warpnest::kernels
