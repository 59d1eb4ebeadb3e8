#pragma once

#include "cuda/reduce/args.hpp"
#include "warpnest/detail/reduce_kernel.cuh"

namespace warpnest::kernels {

/// A warp's partial results for the long segments that it shares with other warps.
template <class Partial>
struct segment_carry {
  Partial head;       ///< For the segment that began before the warp's span.
  Partial tail;       ///< For the segment that begins in the span and continues after it.
  index_t segment;    ///< The number of the tail's segment, or -1.
  index_t last_warp;  ///< The warp in whose span the tail's segment ends.
};

/// How many segments start before a position, by a 32-ary search in which each lane of the warp probes one place.
__device__ inline index_t segments_before(const segment_geometry& g, index_t position, int lane) {
  index_t low = 0, high = g.segments;
  while (low < high) {
    const index_t step = ceil_div<index_t>(high - low, warp_lanes);
    const index_t probe = low + lane * step;
    const int before = __popc(__ballot_sync(~0U, probe < high && g.bound(probe) + probe < position));
    high = lesser(high, low + before * step);
    low = before == 0 ? low : low + (before - 1) * step + 1;
  }
  return low;
}

/// One lane's share of the elements from `begin` to `end`, of a segment that starts at `origin`.
template <int Unroll, class Source, class Reducer>
__device__ typename Reducer::partial reduce_range(const segment_geometry& g, const Source& source,
                                                  const Reducer& reducer, index_t origin, index_t begin, index_t end,
                                                  int lane, int lanes_log2) {
  const int lanes = 1 << lanes_log2;
  const offsets element{{1, g.stride.of[1], g.stride.of[2], g.stride.of[3]}};
  const offsets places[1] = {{{-origin}}};
  typename Reducer::running running[1] = {reducer.start()};
#pragma unroll 1
  for (index_t first = begin + lane; first < end; first += lanes * Unroll) {
    offsets terms_at[Unroll];
#pragma unroll
    for (int u = 0; u < Unroll; ++u) terms_at[u] = offsets{}.plus(element, first + u * lanes);
    const int count = static_cast<int>(lesser<index_t>(Unroll, (end - first + lanes - 1) >> lanes_log2));
    reduce_step<constant<reduce_schedule, 1, 0, Unroll, 1>>(source, reducer, running, places, terms_at, 0, count);
  }
  return reducer.settle(running[0]);
}

/// out[s] = the reduction of segment s, for any mix of lengths. As in merge-path load balancing, warps take equal spans
/// of positions, which count both the elements and the ends of segments:
///
///   warps      |       warp 0        |       warp 1        |       warp 2        |
///   segments   [ a ][ b ][ c                                        ][ d ][  e   ]
///   result      out  out  carry tail   carry head            head     out   out
///
/// A group of lanes reduces each short segment that starts in the span, and the whole warp reduces the span's part of
/// each long one. `finish_segments` merges the carries. Bound by latency for short segments, and by memory bandwidth
/// for long ones.
template <int Registers, int LongUnroll, class Source, class Reducer>
__global__ void __maxnreg__(Registers)
    reduce_segments(const __grid_constant__ segment_geometry g, Source source, Reducer reducer) {
  using partial = typename Reducer::partial;
  const index_t warp = global_thread() / warp_lanes;
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes, lanes = 1 << g.lanes_log2;
  wait_for_previous_kernel();
  if (warp >= g.warps) return;
  auto* const carries = static_cast<segment_carry<partial>*>(g.carries);
  if (lane == 0 && carries != nullptr) carries[warp].segment = -1;

  // Find the segments that start in this warp's span.
  const index_t from = warp * g.span, to = from + g.span;
  const index_t own = segments_before(g, from, lane), stop = segments_before(g, to, lane);
  // The segment before the warp's own may reach into its span.
  for (index_t round = greater<index_t>(own - 1, 0); round < stop; round += warp_lanes >> g.lanes_log2) {
    const index_t s = round + (lane >> g.lanes_log2);
    const index_t begin = s < stop ? g.bound(s) : 0, end = s < stop ? g.bound(s + 1) : 0;
    const bool is_long = end - begin > g.longest, is_mine = s >= own && s < stop && !is_long;
    const bool leads = (lane & (lanes - 1)) == 0;

    // Each group of lanes reduces one short segment.
    partial group[1] = {reduce_range<segment_unroll>(g, source, reducer, begin, begin, is_mine ? end : begin,
                                                     lane & (lanes - 1), g.lanes_log2)};
    merge_groups(reducer, group, lanes);
    if (is_mine && leads) store_result(reducer, g.out, s * g.stride.of[0], group[0]);

    // The whole warp takes the long segments one by one, and stores a result or a carry.
    for (unsigned waiting = __ballot_sync(~0U, is_long && leads); waiting != 0; waiting &= waiting - 1) {
      const int leader = __ffs(static_cast<int>(waiting)) - 1;
      const index_t t = __shfl_sync(~0U, s, leader), t_begin = __shfl_sync(~0U, begin, leader),
                    t_end = __shfl_sync(~0U, end, leader);
      const partial part =
          merge_warp(reducer, reduce_range<LongUnroll>(g, source, reducer, t_begin, greater(t_begin, from - t),
                                                       lesser(t_end, to - t), lane, 5));
      if (lane != 0) continue;
      if (t < own) {
        carries[warp].head = part;
      } else if (t_end > to - t) {
        carries[warp].tail = part;
        carries[warp].segment = t;
        carries[warp].last_warp = (t_end - 1 + t) / g.span;
      } else {
        store_result(reducer, g.out, t * g.stride.of[0], part);
      }
    }
  }
}

/// Completes the segments that several warps of `reduce_segments` shared. The warp w in whose span a segment began
/// merges its carries:
///
///   carry   tail of w   head of w + 1   head of w + 2   ...   head of `last_warp`
///   lane    0           1               2               ...   (modulo 32)
///   then    cub::WarpReduce -> lane 0 stores the result
///
/// Bound by latency.
template <int Registers, class Reducer>
__global__ void __maxnreg__(Registers)
    finish_segments(const __grid_constant__ segment_geometry g, reduce_inputs /*unused*/, Reducer reducer) {
  const index_t warp = global_thread() / warp_lanes;
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
  const auto* const carries = static_cast<const segment_carry<typename Reducer::partial>*>(g.carries);
  wait_for_previous_kernel();
  if (warp >= g.warps || carries[warp].segment < 0) return;

  // Each lane accumulates every 32nd carry.
  typename Reducer::running state = reducer.start();
  const index_t last = carries[warp].last_warp;
#pragma unroll 4
  for (index_t other = warp + lane; other <= last; other += warp_lanes) {
    reducer.absorb(state, *(other == warp ? &carries[other].tail : &carries[other].head));
  }
  // Reduce over the warp, and store.
  const auto total = merge_warp(reducer, reducer.settle(state));
  if (lane == 0) store_result(reducer, g.out, carries[warp].segment * g.stride.of[0], total);
}

}  // namespace warpnest::kernels
