#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/update/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Updates the packs at the first `count` offsets of `at`. All loads come before the stores, so that they overlap.
template <bool Fill, int Width, class Load, class T, int Unroll, class Store>
__device__ void update_packs(const update_args<T>& args, const Store& epilogue, const offsets (&at)[Unroll],
                             int count) {
  pack<T, Width> x[Unroll] = {}, y[Unroll] = {};
  if constexpr (!Fill) {
#pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      if (u < count && epilogue.reads_inputs()) x[u] = load_pack<Width>(args.x + at[u].of[1]);
      if (u < count && epilogue.reads_output()) y[u] = load_pack<Width>(args.y + at[u].of[0]);
    }
  }
#pragma unroll
  for (int u = 0; u < Unroll; ++u) {
    for (int i = 0; i < Width; ++i) {
      if constexpr (Fill) {
        y[u].item[i] = epilogue.template value<true>(1);
      } else {
        y[u].item[i] = epilogue.value(Load::from(x[u].item[i]), y[u].item[i]);
      }
    }
    if (u < count) store_pack(args.y + at[u].of[0], y[u]);
  }
}

/// y = alpha x + beta y, or y = alpha for a fill.
/// Adjacent threads take adjacent packs of y, and each takes `update_unroll` packs. Bound by memory bandwidth.
///
///   pack of the block  0   1   ...  255   256  257  ...  511   ...
///   thread             t0  t1  ...  t255  t0   t1   ...  t255  ...
template <class T, bool Fill, int Width, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(update_registers) update(const __grid_constant__ update_args<T> args) {
  constexpr int unroll = update_unroll(Width);
  // The offsets need no global memory, so programmatic dependent launch overlaps them with the previous kernel.
  const index_t first = static_cast<index_t>(blockIdx.x) * (update_threads * unroll) + threadIdx.x;
  offsets at[unroll];
  args.nest.locate(first, update_threads, at);
  wait_for_previous_kernel();
  const Store epilogue(args);

  const index_t count = (args.nest.count - first + update_threads - 1) / update_threads;
  update_packs<Fill, Width, Load>(args, epilogue, at, static_cast<int>(lesser<index_t>(unroll, count)));
  // The grid's first threads each take one of the elements after the last whole pack.
  if (Width > 1 && first < args.tail) {
    const index_t element = args.nest.count * Width + first;
    const offsets last[1] = {{{element, element}}};
    update_packs<Fill, 1, Load>(args, epilogue, last, 1);
  }
}

/// What `update` gives for an alpha of 1 and a beta of 0.
template <class T>
__global__ void update_expected(const __grid_constant__ update_expected_args<T> args) {
  for (index_t i = global_thread(); i < args.nest.count; i += grid_threads()) {
    offsets at[1];
    args.nest.locate(i, 0, at);
    args.value[at[0].of[0]] = args.x != nullptr ? static_cast<double>(args.x[at[0].of[1]]) : 1;
    args.tolerance[at[0].of[0]] = 0;
  }
}

}  // namespace warpnest::kernels
