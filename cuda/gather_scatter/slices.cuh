#pragma once

#include "cuda/gather_scatter/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Combines the groups in one thread's entries, in one field whose points are `stride` apart.
template <gather_op Op, class T>
__device__ void combine_entries(const int (&entry)[lane_entries], T* u, index_t stride) {
  const auto place = [&](int k) { return u + (entry[k] < 0 ? ~entry[k] : entry[k]) * stride; };
  T value[lane_entries] = {};
#pragma unroll
  for (int k = 0; k < lane_entries; ++k) {
    if (entry[k] != no_entry) value[k] = *place(k);
  }
  // A segmented scan leaves each group's result in its last entry, and a pass backwards hands it to the others.
#pragma unroll
  for (int k = 1; k < lane_entries; ++k) value[k] = entry[k] < 0 ? combined(Op, value[k - 1], value[k]) : value[k];
#pragma unroll
  for (int k = lane_entries - 1; k > 0; --k) value[k - 1] = entry[k] < 0 ? value[k] : value[k - 1];
#pragma unroll
  for (int k = 0; k < lane_entries; ++k) {
    if (entry[k] != no_entry) *place(k) = value[k];
  }
}

/// The local gather-scatter, for fields with one stride. A warp takes a slice, and a thread the whole groups that fill
/// its eight entries, so it needs no row offsets and has eight loads in flight whatever the groups' sizes are.
/// Slices follow the order of the points, so a sector that several groups touch is still in the L2 cache for the later
/// ones. Bound by memory bandwidth.
///
///   entry    0   1   2   3   4   5   6   7
///   lane 0   a  ~a  ~a  ~a  ~a  ~a  ~a  ~a     a vertex
///   lane 1   b  ~b  ~b  ~b   e  ~e   g  ~g     an edge's point, and two of a face
///   lane 2   c  ~c  ~c   f  ~f   h  ~h  none
template <class T, gather_op Op>
__global__ void __maxnreg__(gather_registers) gather_slices(const __grid_constant__ gather_args<T> args) {
  const gather_lists& lists = args.lists;
  const index_t lanes = lists.slices.count / lane_entries;
  wait_for_previous_kernel();

#pragma unroll 1
  for (index_t lane = global_thread(); lane < lanes; lane += grid_threads()) {
    const int* const mine = lists.slices.items + lane / warp_lanes * slice_entries + lane % warp_lanes;
    int entry[lane_entries];
#pragma unroll
    for (int k = 0; k < lane_entries; ++k) entry[k] = __ldcs(mine + k * warp_lanes);
#pragma unroll 1
    for (int field = 0; field < args.fields; ++field)
      combine_entries<Op>(entry, args.u[field], args.places.stride[0][0]);
  }

  // The long groups and the masked points take a thread each.
#pragma unroll 1
  for (index_t i = global_thread(); i < lists.long_groups.count + lists.masked.count; i += grid_threads()) {
    const index_t masked = i - lists.long_groups.count;
    args.do_item(masked < 0 ? lists.long_groups.items[i] : lists.groups.count + masked);
  }
}

}  // namespace warpnest::kernels
