#pragma once

#include "cuda/gather_scatter/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Combines the groups in one thread's entries, whose values are in shared memory.
template <gather_op Op, class T>
__device__ void combine_entries(const int (&pairs)[lane_entries / 2], T* held) {
  const auto entry = [&](int k) { return pairs[k / 2] >> (k % 2 * 16); };
  const auto has = [&](int k, int flag) { return (entry(k) & flag) != 0; };
  T value[lane_entries] = {};
#pragma unroll
  for (int k = 0; k < lane_entries; ++k) {
    if (has(k, entry_is_used)) value[k] = held[entry(k) & (slice_entries - 1)];
  }
  // A segmented scan leaves each group's result in its last entry, and a pass backwards hands it to the others.
#pragma unroll
  for (int k = 1; k < lane_entries; ++k)
    value[k] = has(k, entry_goes_on) ? combined(Op, value[k - 1], value[k]) : value[k];
#pragma unroll
  for (int k = lane_entries - 1; k > 0; --k) value[k - 1] = has(k, entry_goes_on) ? value[k] : value[k - 1];
#pragma unroll
  for (int k = 0; k < lane_entries; ++k) {
    if (has(k, entry_is_used)) held[entry(k) & (slice_entries - 1)] = value[k];
  }
}

/// The local gather-scatter, for fields with one stride. A block takes a slice of consecutive groups. It reads and
/// writes their points in rising order, so that those in one sector make one access. In between, in shared memory, a
/// thread combines the whole groups that fill its eight entries:
///
///   entry      0   1   2   3   4   5   6   7
///   thread 0   a   a   a   a   a   a   a   a      a vertex
///   thread 1   b   b   b   b   e   e   g   g      an edge's point, and two of a face
///   thread 2   c   c   c   f   f   h   h   none
///
/// Bound by memory bandwidth.
template <class T, gather_op Op>
__global__ void __maxnreg__(gather_registers) gather_slices(const __grid_constant__ gather_args<T> args) {
  __shared__ T held[slice_entries];
  const gather_lists& lists = args.lists;
  const index_t stride = args.places.stride[0][0];
  wait_for_previous_kernel();

#pragma unroll 1
  for (index_t first = index_t{blockIdx.x} * slice_words; first < lists.slices.count;
       first += index_t{gridDim.x} * slice_words) {
    const int* const mine = lists.slices.items + first + threadIdx.x;
    int point[lane_entries], pairs[lane_entries / 2];
#pragma unroll
    for (int k = 0; k < lane_entries; ++k) point[k] = __ldcs(mine + k * gather_threads);
#pragma unroll
    for (int k = 0; k < lane_entries / 2; ++k) pairs[k] = __ldcs(mine + slice_entries + k * gather_threads);
#pragma unroll 1
    for (int field = 0; field < args.fields; ++field) {
      T* const u = args.u[field];
      T value[lane_entries] = {};
#pragma unroll
      for (int k = 0; k < lane_entries; ++k) {
        if (point[k] != no_point) value[k] = u[point[k] * stride];
      }
#pragma unroll
      for (int k = 0; k < lane_entries; ++k) held[k * gather_threads + threadIdx.x] = value[k];
      __syncthreads();
      combine_entries<Op>(pairs, held);
      __syncthreads();
#pragma unroll
      for (int k = 0; k < lane_entries; ++k) {
        if (point[k] != no_point) u[point[k] * stride] = held[k * gather_threads + threadIdx.x];
      }
    }
  }

  // The long groups and the masked points take a thread each.
#pragma unroll 1
  for (index_t i = global_thread(); i < lists.long_groups.count + lists.masked.count; i += grid_threads()) {
    const index_t masked = i - lists.long_groups.count;
    args.do_item(masked < 0 ? lists.long_groups.items[i] : lists.groups.count + masked);
  }
}

}  // namespace warpnest::kernels
