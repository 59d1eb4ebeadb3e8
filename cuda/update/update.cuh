#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/exact_sum.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/update/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// An update computes in the accumulator of the wider of its two types.
template <class X, class Y>
using update_factor = accumulator<either<(sizeof(Y) > sizeof(X)), Y, X>>;

/// Updates the packs at the first `count` offsets of `at`. All loads come before the stores, so that they overlap.
template <class X, class Y, bool Fill, int Width, class Factor, int Unroll, class Store>
__device__ void update_packs(const update_args<Factor>& args, const Store& epilogue, const offsets (&at)[Unroll],
                             int count) {
  const auto* const from = static_cast<const X*>(args.x);
  auto* const to = static_cast<Y*>(args.y);
  pack<X, Width> x[Unroll] = {};
  pack<Y, Width> y[Unroll] = {};
  if constexpr (!Fill) {
#pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      if (u < count && epilogue.reads_inputs()) x[u] = load_pack<Width>(from + at[u].of[1]);
      if (u < count && epilogue.reads_output()) y[u] = load_pack<Width>(to + at[u].of[0]);
    }
  }
#pragma unroll
  for (int u = 0; u < Unroll; ++u) {
    for (int i = 0; i < Width; ++i) {
      if constexpr (Fill) {
        y[u].item[i] = converted<Y>(epilogue.alpha());
      } else {
        y[u].item[i] = epilogue.value(conjugate_if(args.conjugate_x, converted<Factor>(x[u].item[i])), y[u].item[i]);
      }
    }
    if (u < count) store_pack(to + at[u].of[0], y[u]);
  }
}

/// y = alpha x + beta y, or y = alpha for a fill.
/// Adjacent threads take adjacent packs of y, and each takes `update_unroll` packs. Bound by memory bandwidth.
///
///   pack of the block  0   1   ...  255   256  257  ...  511   ...
///   thread             t0  t1  ...  t255  t0   t1   ...  t255  ...
template <class X, class Y, bool Fill, int Width, class Store = scaled_store<Y, update_factor<X, Y>>>
__global__ void __maxnreg__(update_registers) update(const __grid_constant__ update_args<update_factor<X, Y>> args) {
  constexpr int unroll = update_unroll(Width);
  // The offsets need no global memory, so programmatic dependent launch overlaps them with the previous kernel.
  const index_t first = static_cast<index_t>(blockIdx.x) * (update_threads * unroll) + threadIdx.x;
  offsets at[unroll];
  args.nest.locate(first, update_threads, at);
  wait_for_previous_kernel();
  const Store epilogue(args);

  const index_t count = (args.nest.count - first + update_threads - 1) / update_threads;
  update_packs<X, Y, Fill, Width>(args, epilogue, at, static_cast<int>(lesser<index_t>(unroll, count)));
  // The grid's first threads each take one of the elements after the last whole pack.
  if (Width > 1 && first < args.tail) {
    const index_t element = args.nest.count * Width + first;
    const offsets last[1] = {{{element, element}}};
    update_packs<X, Y, Fill, 1>(args, epilogue, last, 1);
  }
}

/// What `update` gives for an alpha of 1 and a beta of 0.
template <class T>
__global__ void update_expected(const __grid_constant__ update_expected_args<T> args) {
  for (index_t i = global_thread(); i < args.nest.count; i += grid_threads()) {
    offsets at[1];
    args.nest.locate(i, 0, at);
    using number = typename exact_parts<T>::number;
    exact_parts<T> copy;
    copy.add(args.x != nullptr ? copy.widened(args.x[at[0].of[1]], args.conjugate_x) : number{1}, number{1});
    copy.expect(args.value, args.tolerance, at[0].of[0], 0);
  }
}

}  // namespace warpnest::kernels
