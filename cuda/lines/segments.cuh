#pragma once

#include "cuda/lines/segment.cuh"
#include "cuda/lines/tile.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Issues cp.async copies of the parts of every operator's table that this block's segments use.
template <class Shape, class T>
__device__ void stage_tables(const T* tables) {
  constexpr int width = widest_access / sizeof(T), size = Shape::value.structure.table_size();
#pragma unroll 1
  for (int number = 0; number < Shape::value.structure.operators; ++number) {
    for_each_constant<0, 4>([&]<int Part> {
      constexpr int count = Shape::value.table_part(Part), source = Shape::value.table_source(Part);
      constexpr int target = Shape::value.tables_at + Shape::value.table_parts_before(Part);
      constexpr int end = Shape::value.table_part(Part, Shape::value.segments);
      const int skipped = Part < 2 ? cluster<Shape::value.blocks>::rank() * count : 0;
#pragma unroll 1
      for (int at = static_cast<int>(threadIdx.x) * width; at < lesser(count, end - skipped);
           at += Shape::value.threads * width) {
        copy_async<width, reused>(dynamic_shared<T>() + target + number * Shape::value.table_pitch + at,
                                  tables + number * size + source + skipped + at, true);
      }
    });
  }
}

/// Turns the segments' trial states into their true incoming states, by a scan over the block or the cluster.
template <bool Backward, class T, class Shape>
__device__ void carry_states(const line_segment<T, Shape>& mine) {
  __syncthreads();
  if constexpr (!Backward && Shape::value.structure.border > 0) mine.exchange.gather_border();
  if constexpr (Shape::value.blocks > 1) {
    mine.exchange.template summarise<Backward>(mine.transfers());
    cluster<Shape::value.blocks>::meet();
  }
  mine.exchange.template carry<Backward>(mine.transfers());
  __syncthreads();
}

template <class T, class Shape>
__device__ void mix_edges(line_segment<T, Shape>& mine, bool transposed) {
  if constexpr (Shape::value.structure.edge > 0) {
    mine.share_edges();
    if (Shape::value.segments > 1) cluster<Shape::value.blocks>::meet();
    mine.mix_edges(transposed);
  }
}

/// Every thread of the cluster must call it. It has at least one `__syncthreads()`, so a staged tile may be overwritten
/// afterwards.
template <class T, class Shape>
__device__ void solve_segments(line_segment<T, Shape>& mine) {
  constexpr bool cut = Shape::value.segments > 1, has_border = Shape::value.structure.border > 0;
  // Take Zᵀ x from the input, and multiply by E.
  if (has_border) mine.share_border();
  mix_edges(mine, false);

  // Forward substitution.
  if (cut) mine.template forward<true>();
  if (cut) carry_states<false>(mine);
  mine.template forward<false>();
  __syncthreads();  // Without it the compiler keeps every factor for the back substitution, and spills them.

  // Back substitution.
  if (cut) mine.template backward<true>();
  if (cut) carry_states<true>(mine);
  mine.template backward<false>();

  // Multiply by Eᵀ, and add Z Zᵀ x.
  mix_edges(mine, true);
  if (has_border) mine.add_border();
}

/// Applies banded operators to a tile of L lines, in one pass over memory. A thread holds a whole short line in
/// registers, or a segment of a long one:
///
///            segment 0   segment 1      segment 2
///   line 0   thread 0    thread L       thread 2 L       ...   (continued by the next block of a cluster)
///   line 1   thread 1    thread L + 1   thread 2 L + 1   ...
///
/// With several segments, each substitution runs twice: first from a state of zero, to find what the segment passes on,
/// and again from the true state, which a scan with precomputed transfer matrices provides. Lines along the contiguous
/// axis are transposed through shared memory, so that accesses coalesce. Where a block could hold only a few lines, a
/// cluster splits their segments. Bound by memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    lines_segments(const __grid_constant__ lines_args<T> args) {
  constexpr lines_shape s = Shape::value;
  constexpr int lines = s.lines(), table_size = s.structure.table_size();
  const line_tile<T, Shape> tile(args);
  const unsigned line = threadIdx.x % lines;
  const int slot = s.threads == lines ? 0 : static_cast<int>(threadIdx.x / lines);
  cluster<s.blocks>::announce_start();
  // The tables are constant, so their copy may overlap the previous kernel.
  if constexpr (s.table_pitch > 0) stage_tables<Shape>(args.constants.tables);
  const int which = tile.operator_of(line);
  line_segment<T, Shape> mine(line, slot,
                              s.table_pitch > 0 ? dynamic_shared<T>() + s.tables_at + which * s.table_pitch
                                                : args.constants.tables + static_cast<index_t>(which) * table_size);
  const int first_row = mine.exchange.segment() * s.segment;
  const auto for_my_rows = [&](auto* first, auto stride, const auto& action) {
#pragma unroll
    for (int row = 0; row < Shape::value.segment; ++row, first += stride) {
      if (mine.has_row(row)) action(mine.x[row], *first);
    }
  };
  const auto read = [](T& held, const T& from) { held = from; };
  const auto write = [](const T& held, T& to) { to = held; };

  wait_for_previous_kernel();
  // Load the segment into registers, directly or through shared memory.
  if constexpr (s.staged) {
    tile.start_copy_in();
  } else if (tile.has(line)) {
    const index_t stride = args.stride[0].of[line_in];
    for_my_rows(args.in + tile.offset_of(line, line_in) + first_row * stride, stride, read);
  }
  commit_copies();
  wait_for_copies<0>();
  __syncthreads();
  cluster<s.blocks>::wait_for_start();
  if (s.staged) for_my_rows(tile.staged_in(line, first_row), s.in.pitch[0], read);

  solve_segments(mine);

  // Store the segment the same way.
  if constexpr (s.staged) {
    for_my_rows(tile.staged_out(line, first_row), s.out.pitch[0], write);
    __syncthreads();
    tile.copy_out();
  } else if (tile.has(line)) {
    const index_t stride = args.stride[0].of[line_out];
    for_my_rows(args.out + tile.offset_of(line, line_out) + first_row * stride, stride, write);
  }
}

}  // namespace warpnest::kernels
