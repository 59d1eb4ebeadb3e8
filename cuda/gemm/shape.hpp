/// The constants of `gemm_staged`, and the index maths that the kernel and the host's cost model share.
#pragma once

#include "cuda/common/box.hpp"
#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// One input as a block sees it. Its axes are (problem, row, k); the rows of b are the columns of the product.
struct gemm_side {
  box staged;
  int lanes;      ///< The threads that share the rows.
  int tile;       ///< The rows of one thread's register tile.
  int row_width;  ///< Adjacent rows in one read of shared memory.
  int k_width;    ///< Adjacent values of k in one read. One of the two widths is 1.

  [[nodiscard]] WARPNEST_HD constexpr int width() const { return row_width * k_width; }
  /// Row i of a lane. The lanes' rows interleave, so that a warp reads adjacent rows. The last rows may be past the
  /// box; their sums are never stored.
  [[nodiscard]] WARPNEST_HD constexpr int row(int lane, int i) const {
    return (i / row_width * lanes + lane) * row_width + i % row_width;
  }
};

/// The coordinates of one thread in the block's work.
struct gemm_place {
  int problem, slice, lane_m, lane_n;
  int lane_k;  ///< Its index among the threads that split k.
};

struct gemm_shape {
  gemm_side a, b;
  box c;                    ///< Its axes are (problem, row, column).
  int c_width;              ///< Adjacent rows in one write to shared memory.
  int slices;               ///< Sliced-K: sets of threads in the block that each sum a part of k.
  int rounds;               ///< Problems of the group that a thread takes in turn. Above 1 only for the very smallest.
  int stages;               ///< Chunks of k in shared memory at once. At 1, a single chunk is all of k.
  int tensor_cores;         ///< The values of k that a lane gives to one MMA instruction, or 0 for FMAs.
  int cut_m, cut_n, cut_k;  ///< Whether that axis is divided among blocks. `cut_k` is split-K.
  int threads;
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  int by_pointers;

  [[nodiscard]] WARPNEST_HD constexpr int group() const { return c.extent[0]; }
  [[nodiscard]] WARPNEST_HD constexpr int chunk() const { return a.staged.extent[2]; }
  [[nodiscard]] WARPNEST_HD constexpr int k_width() const {
    return greater(greater(a.k_width, b.k_width), tensor_cores);
  }
  /// The threads that split k. An MMA instruction spreads k over four lanes of a warp.
  [[nodiscard]] WARPNEST_HD constexpr int lanes_k() const { return tensor_cores != 0 ? 4 * slices : slices; }
  [[nodiscard]] WARPNEST_HD constexpr int slice_threads() const {
    return tensor_cores != 0 ? a.lanes * b.lanes / 2 : a.lanes * b.lanes;
  }
  [[nodiscard]] WARPNEST_HD constexpr int workers() const { return slice_threads() * slices * group() / rounds; }
  [[nodiscard]] WARPNEST_HD constexpr int stage_elements() const { return a.staged.footprint + b.staged.footprint; }
  /// The results, which are accumulators, reuse the shared memory of the inputs.
  [[nodiscard]] WARPNEST_HD constexpr int tile_bytes(int element_bytes, int sum_bytes) const {
    return greater(stages * stage_elements() * element_bytes, slices * c.footprint * sum_bytes);
  }

  /// For a batch by pointers, the group's pointers to a, b and c are stored after the elements.
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes(int element_bytes, int sum_bytes) const {
    return tile_bytes(element_bytes, sum_bytes) + (by_pointers != 0 ? 3 * group() * 8 : 0);
  }

  /// The lane along m of a thread's first accumulator. With tensor cores, a lane accumulates other rows than it loads.
  [[nodiscard]] WARPNEST_HD constexpr int result_lane_m(gemm_place at) const {
    return tensor_cores != 0 ? at.lane_m / 8 * 8 + at.lane_k % 4 * 2 : at.lane_m;
  }

  [[nodiscard]] WARPNEST_HD constexpr gemm_place place(unsigned thread) const {
    const auto quotient = [](unsigned x, int y) { return static_cast<int>(x / static_cast<unsigned>(y)); };
    const auto remainder = [](unsigned x, int y) { return static_cast<int>(x % static_cast<unsigned>(y)); };
    const int t = remainder(thread, slice_threads());
    const int slice = remainder(quotient(thread, slice_threads()), slices);
    const int problem = group() == 1 ? 0 : quotient(thread, slice_threads() * slices);
    if (tensor_cores != 0) {
      const int warp = t >> 5;
      const int g = (t >> 2) & 7;
      return {problem, slice, remainder(warp, a.lanes / 8) * 8 + g, quotient(warp, a.lanes / 8) * 8 + g,
              4 * slice + (t & 3)};
    }
    if (a.lanes % 2 == 0 && b.lanes % 2 == 0) {
      // A vectorised shared memory load takes half the time when each quad of lanes reads only two addresses.
      return {problem, slice, remainder(t >> 2, a.lanes / 2) * 2 + (t & 1),
              quotient(t >> 2, a.lanes / 2) * 2 + ((t >> 1) & 1), slice};
    }
    return {problem, slice, remainder(t, a.lanes), quotient(t, a.lanes), slice};
  }
};

inline constexpr int general_sizes[] = {8, 16, 32};
inline constexpr int general_threads = 128;
inline constexpr int general_registers = 128;

/// A shape for any sizes, strides and alignment: square tiles, bounds checks on every edge, and scalar accesses.
WARPNEST_HD constexpr gemm_shape general_shape(int size, bool a_along_k, bool b_along_k) {
  const int tile = size == 32 ? 4 : 2;
  const int lanes = size / tile;
  const int group = general_threads / (lanes * lanes);
  const int chunk = size == 8 ? 8 : 16;
  const auto padded = [group](int rows, int columns, bool along_rows) {
    const int line = (along_rows ? rows : columns) + 1;
    const int plane = line * (along_rows ? columns : rows);
    return along_rows ? box{{group, rows, columns}, {plane, 1, line}, {1, 2, 0}, 0, 0, 1, 1, group * plane}
                      : box{{group, rows, columns}, {plane, line, 1}, {2, 1, 0}, 0, 0, 1, 1, group * plane};
  };
  return {.a = {padded(size, chunk, !a_along_k), lanes, tile, 1, 1},
          .b = {padded(size, chunk, !b_along_k), lanes, tile, 1, 1},
          .c = padded(size, size, true),
          .c_width = 1,
          .slices = 1,
          .rounds = 1,
          .stages = 2,
          .tensor_cores = 0,
          .cut_m = 1,
          .cut_n = 1,
          .cut_k = 1,
          .threads = general_threads,
          .min_blocks = 65536 / (general_threads * general_registers),
          .by_pointers = 0};
}

}  // namespace warpnest::kernels
