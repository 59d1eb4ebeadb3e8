#pragma once

#include "cuda/banded/tile.cuh"
#include "cuda/banded/tree.cuh"

namespace warpnest::kernels {

/// Solves a tridiagonal or pentadiagonal system on each of L lines, without pivots. A thread eliminates one segment of
/// a line in registers, and the block joins the segments by cyclic reduction in shared memory:
///
///            segment 0   segment 1      segment 2
///   line 0   thread 0    thread L       thread 2 L
///   line 1   thread 1    thread L + 1   thread 2 L + 1
///
/// A line on which that is not safe is flagged for `banded_pivots`, and its x is not written, since x may be b.
///
/// A line that is too long for a block is cut into chunks. The summary pass reduces each to one piece, `banded_join`
/// solves for the separators between them, and the final pass eliminates again to find the rest. Bound by memory
/// bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads(), Shape::value.min_blocks)
    banded_segments(const __grid_constant__ banded_args<T> g) {
  constexpr banded_shape s = Shape::value;
  constexpr int width = s.band.width();
  wait_for_previous_kernel();
  const banded_tile<T, Shape> tile(g);
  if (tile.present <= 0) return;
  const piece_tree<T, width> tree(tile.tree_memory(), s.segments, s.lines, s.lines);
  const piece_tree<T, width> chunks = tree_of_chunks<width>(g, tile.first_line, s.lines);
  const bool leads_a_line = tile.segment == 0 && tile.line < tile.present;

  // Reduce each segment to a piece, and those of a line to one.
  given_row<T, width> given[s.rows];
  tile.load(given);
  banded_segment<T, width, s.rows> mine(given, tile.is_short(), g.least_pivot);
  if (tile.segment < s.segments) tree.set_piece(tile.segment, tile.line, mine.summary());
  tree.reduce();
  if constexpr (s.pass == summary_pass) {
    if (leads_a_line) chunks.set_piece(tile.chunk, tile.line, tree.piece_at(0, tile.line));
    return;
  }

  // Find the separators at the ends of the tile, and then those inside it.
  if (leads_a_line) {
    unsigned char& needs_pivots = g.needs_pivots[tile.first_line + tile.line];
    bool is_safe = false;
    if constexpr (s.pass == whole_pass) {
      is_safe = tree.close(tile.line);
      needs_pivots = is_safe ? 0 : 1;
    } else {
      is_safe = needs_pivots == 0;
      tree.set_before(0, tile.line, chunks.before(tile.chunk, tile.line));
      tree.set_before(s.segments, tile.line, chunks.before(tile.chunk + 1, tile.line));
    }
    tile.is_solved(tile.line) = is_safe ? 1 : 0;
    if (g.status.data != nullptr && tile.chunk == 0) tile.mine_of(g.status)[0] = 0;
  }
  tree.spread();

  // Substitute back.
  const int segment = lesser(tile.segment, s.segments - 1);
  T x[s.rows];
  mine.solve(tree.before(segment, tile.line).x, tree.before(segment + 1, tile.line).x, x);
  tile.store(x);
}

}  // namespace warpnest::kernels
