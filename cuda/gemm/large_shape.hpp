/// The constants of `gemm_large`, and the index maths that the kernel and the host share.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// FP32 terms are widened for `fp64_matrices`, and their sums rounded once.
enum gemm_unit : int { multiply_adds, fp64_matrices, tf32_matrices, split_tf32_matrices };

/// How the threads of a warp share out rows: each has `tile`, in groups of adjacent ones.
struct row_spread {
  int lanes, group, tile;

  [[nodiscard]] WARPNEST_HD constexpr int of_warp() const { return lanes * tile; }
  /// From a thread's first row, which is `lane * group`.
  [[nodiscard]] WARPNEST_HD constexpr int row(int i) const { return i / group * lanes * group + i % group; }
};

/// One input. The rows of b are the columns of the product.
struct large_side {
  int extent, row_stride, k_stride;
  int warps;  ///< Across the rows.
  row_spread spread;
  int depth;    ///< Adjacent terms that a thread reads together.
  int along_k;  ///< Whether it lies in shared memory as [row][k], in place of [k][row].
  int pitch;
  int copies_along_k;  ///< Whether adjacent threads copy adjacent terms. That turns an input which is not `along_k`.
  int copy_width, copy_lanes;

  [[nodiscard]] WARPNEST_HD constexpr int block() const { return warps * spread.of_warp(); }
  [[nodiscard]] WARPNEST_HD constexpr int tiles() const { return ceil_div(extent, block()); }
  [[nodiscard]] WARPNEST_HD constexpr bool ragged() const { return extent % block() != 0; }
  [[nodiscard]] WARPNEST_HD constexpr bool turns() const { return copies_along_k != along_k; }
  [[nodiscard]] WARPNEST_HD constexpr int footprint(int chunk) const {
    return pitch * (along_k != 0 ? block() : chunk);
  }
  /// Where an element lies in shared memory. Along k, rows change places so that adjacent lanes read adjacent ones.
  /// Only bits move, so the offset of a sum of rows without a common bit is the sum of their offsets.
  [[nodiscard]] WARPNEST_HD constexpr int offset(unsigned row, unsigned k) const {
    if (along_k == 0) return static_cast<int>(k * pitch + row);
    const unsigned group = spread.group, lanes = spread.lanes, within = row % (lanes * group);
    return static_cast<int>((row - within + within % group * lanes + within / group) * pitch + k);
  }
};

struct large_shape {
  large_side a, b;
  int k, chunk, stages;
  int unit;
  int c_row_stride, c_column_stride, c_width;
  int by_pointers;
  int min_blocks;

  [[nodiscard]] WARPNEST_HD constexpr int threads() const { return a.warps * b.warps * warp_lanes; }
  [[nodiscard]] WARPNEST_HD constexpr int chunks() const { return ceil_div(k, chunk); }
  [[nodiscard]] WARPNEST_HD constexpr int stage_elements() const { return a.footprint(chunk) + b.footprint(chunk); }
  /// The terms of one step. A matrix instruction spreads them over four lanes.
  [[nodiscard]] WARPNEST_HD constexpr int step_terms() const { return unit == multiply_adds ? 1 : 4 * a.depth; }
  [[nodiscard]] WARPNEST_HD constexpr int steps() const { return chunk / step_terms(); }
  /// The steps over which a chunk's copies are spread. Each burst costs a few instructions, and a long one stalls its
  /// warp.
  [[nodiscard]] WARPNEST_HD constexpr int bursts() const {
    const bool few = unit != multiply_adds ||
                     (chunk > 8 && a.copy_width > 1 && b.copy_width > 1 && a.spread.tile * b.spread.tile < 128);
    return few ? 1 : 4;
  }
  /// The rows of c that a thread has. A matrix instruction returns other rows than it was given.
  [[nodiscard]] WARPNEST_HD constexpr row_spread result() const {
    return unit == multiply_adds ? a.spread : row_spread{4, greater(2, a.spread.group), 2 * a.spread.tile};
  }
  /// In a warp's scratch, which has a column for each of its lanes along n.
  [[nodiscard]] WARPNEST_HD constexpr int scratch_pitch() const { return a.spread.of_warp() + 4; }
  /// Whether the sums pass through a spare stage. Narrow stores of a thread's adjacent rows would each fill only a
  /// part of every sector, and the L2 cache takes as long for a part as for the whole.
  [[nodiscard]] WARPNEST_HD constexpr bool gathers() const {
    return c_row_stride == 1 && c_width < result().group &&
           a.warps * b.warps * b.spread.lanes * scratch_pitch() <= stage_elements();
  }
};

}  // namespace warpnest::kernels
