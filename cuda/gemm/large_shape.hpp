/// The constants of `gemm_large`, and the index maths that the kernel and the host share.
#pragma once

#include "cuda/gemm/index_map.hpp"

namespace warpnest::kernels {

/// What multiplies: FMAs, or tensor cores in FP64, TF32 or 3xTF32 (`split_tf32_matrices`). For `fp64_matrices`, FP32
/// inputs are converted to FP64 and their sums are rounded once.
enum gemm_unit : int { multiply_adds, fp64_matrices, tf32_matrices, split_tf32_matrices };

/// How a warp's rows are divided among `lanes` threads: each has `tile` rows, in groups of `group` adjacent ones.
struct row_spread {
  int lanes, group, tile;

  [[nodiscard]] WARPNEST_HD constexpr int of_warp() const { return lanes * tile; }
  /// The offset of a thread's row i from its first row, which is `lane * group`.
  [[nodiscard]] WARPNEST_HD constexpr int row(int i) const { return i / group * lanes * group + i % group; }
};

/// One input. The rows of b are the columns of the product.
struct large_side {
  int extent, row_stride, k_stride;
  int warps;  ///< The warps that share the rows.
  row_spread spread;
  int depth;    ///< Adjacent values of k that a thread reads together.
  int along_k;  ///< Whether its layout in shared memory is [row][k] instead of [k][row].
  int pitch;
  int copies_along_k;  ///< Whether adjacent threads copy along k. Unless `along_k`, that transposes the tile.
  int copy_width, copy_lanes;
  /// For a contraction whose rows take this many steps along c's fastest loop after each vector of the input, or 0.
  /// The copies and shared memory keep the input's own order, since `cp.async` is fast only between contiguous runs.
  int interleave;
  int is_small;  ///< Whether all tiles read the same few bytes of this input, which then stay in the L1 cache.

  [[nodiscard]] WARPNEST_HD constexpr int block() const { return warps * spread.of_warp(); }
  [[nodiscard]] WARPNEST_HD constexpr int tiles() const { return ceil_div(extent, block()); }
  [[nodiscard]] WARPNEST_HD constexpr bool ragged() const { return extent % block() != 0; }
  /// Whether the copy to shared memory transposes the tile.
  [[nodiscard]] WARPNEST_HD constexpr bool turns() const { return copies_along_k != along_k; }
  [[nodiscard]] WARPNEST_HD constexpr int footprint(int chunk) const {
    return pitch * (along_k != 0 ? block() : chunk);
  }
  /// With an `interleave`, the stride between the input's runs. It is an odd count of vectors, against bank conflicts.
  [[nodiscard]] WARPNEST_HD constexpr int run_pitch() const {
    return (block() / (interleave * copy_width) | 1) * copy_width;
  }
  /// The first element along its line that a thread copies.
  [[nodiscard]] WARPNEST_HD constexpr int copied_by(unsigned thread) const {
    const unsigned lane = thread % copy_lanes, adjacent = copy_lanes / greater(1, interleave);
    return static_cast<int>(interleave == 0 ? lane : lane % adjacent * interleave + lane / adjacent) * copy_width;
  }
  /// The offset of an element in shared memory. In the [row][k] layout the rows are permuted so that adjacent lanes
  /// read adjacent rows, which avoids bank conflicts. The permutation only reorders the bits of the row index, so the
  /// offset of `r + s` is the sum of the two offsets when `r & s` is 0.
  [[nodiscard]] WARPNEST_HD constexpr int offset(unsigned row, unsigned k) const {
    if (interleave != 0) {
      const unsigned vector = row / copy_width;
      return static_cast<int>(k * pitch + vector % interleave * run_pitch() + vector / interleave * copy_width +
                              row % copy_width);
    }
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
  product_maps maps;  ///< For a contraction. They then replace the strides.

  [[nodiscard]] WARPNEST_HD constexpr bool is_nested() const { return maps.c.is_nested(); }
  [[nodiscard]] WARPNEST_HD constexpr int threads() const { return a.warps * b.warps * warp_lanes; }
  [[nodiscard]] WARPNEST_HD constexpr int chunks() const { return ceil_div(k, chunk); }
  [[nodiscard]] WARPNEST_HD constexpr int stage_elements() const { return a.footprint(chunk) + b.footprint(chunk); }
  /// The values of k in one step. An MMA instruction spreads them over four lanes.
  [[nodiscard]] WARPNEST_HD constexpr int step_terms() const { return unit == multiply_adds ? 1 : 4 * a.depth; }
  [[nodiscard]] WARPNEST_HD constexpr int steps() const { return chunk / step_terms(); }
  /// The number of steps over which a chunk's `cp.async` copies are spread. Each burst of copies costs a few extra
  /// instructions, but a long burst stalls its warp.
  [[nodiscard]] WARPNEST_HD constexpr int bursts() const {
    const bool few = unit != multiply_adds ||
                     (chunk > 8 && a.copy_width > 1 && b.copy_width > 1 && a.spread.tile * b.spread.tile < 128);
    return few ? 1 : 4;
  }
  /// The rows of c that a thread accumulates. With tensor cores, they are not the rows of a that it loads.
  [[nodiscard]] WARPNEST_HD constexpr row_spread result() const {
    return unit == multiply_adds ? a.spread : row_spread{4, greater(2, a.spread.group), 2 * a.spread.tile};
  }
  /// The stride between columns in a warp's epilogue buffer, which has a column for each of its lanes along n.
  [[nodiscard]] WARPNEST_HD constexpr int scratch_pitch() const { return a.spread.of_warp() + 4; }
  /// Whether the epilogue goes through a free stage of shared memory to coalesce its stores. Narrow stores of a
  /// thread's adjacent rows would each fill only part of a sector, which takes the L2 cache as long as a whole sector.
  [[nodiscard]] WARPNEST_HD constexpr bool gathers() const {
    return !is_nested() && c_row_stride == 1 && c_width < result().group &&
           a.warps * b.warps * b.spread.lanes * scratch_pitch() <= stage_elements();
  }
};

}  // namespace warpnest::kernels
