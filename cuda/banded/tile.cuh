#pragma once

#include "cuda/banded/segment.cuh"

namespace warpnest::kernels {

/// A block's part of the grid: one chunk of each of its lines. It moves the rows between memory and each thread's
/// segment, directly or, to coalesce the accesses of lines along the contiguous axis, through shared memory.
template <class T, class Shape>
class banded_tile {
 public:
  static constexpr int width = Shape::value.band.width(), rows = Shape::value.rows;
  static constexpr int lines = Shape::value.lines, segments = Shape::value.segments;

  const int line = static_cast<int>(threadIdx.x % lines), segment = static_cast<int>(threadIdx.x / lines);
  int first_line;  ///< Counted from the launch's first.
  int present;     ///< How many of the lines are inside the grid.
  int chunk;

  __device__ explicit banded_tile(const banded_args<T>& g) : g_(g) {
    // The final pass starts with the tiles that the summary pass has left in the L2 cache.
    const unsigned block = Shape::value.pass == final_pass ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const unsigned tiles = g.cuts.tiles, copies = g.cuts.copies;
    const unsigned tile = Shape::value.pass == whole_pass ? block : block % tiles;
    chunk = Shape::value.pass == whole_pass ? 0 : static_cast<int>(block / tiles);
    first_line = static_cast<int>(copies == 1 ? tile : tile % copies * (tiles / copies) + tile / copies) * lines;
    present = lesser(+lines, static_cast<int>(g.end_line - g.first_line) - first_line);
  }

  /// False for the threads that round the block up to whole warps, or whose line is outside the grid.
  [[nodiscard]] __device__ bool has_segment() const { return segment < segments && line < present; }
  [[nodiscard]] __device__ bool is_short() const { return chunk * segments + segment >= g_.cuts.complete; }

  /// Whether a line's solution is to be stored. Its first thread sets this.
  [[nodiscard]] static __device__ int& is_solved(int of_line) { return dynamic_shared<int>()[of_line]; }
  [[nodiscard]] static __device__ T* tree_memory() { return staged(1, 0, 0); }

  template <class Element>
  [[nodiscard]] __device__ strided_line<Element> mine_of(const grid_array<Element>& array) const {
    return g_.lines.of(array, g_.first_line + first_line + line, Shape::value.loops);
  }

  /// Every thread must call it. A slot that has no row gets one of the identity.
  __device__ void load(given_row<T, width> (&given)[rows]) const {
    if constexpr (is_staged) stage_inputs();
#pragma unroll
    for (int slot = 0; slot < rows; ++slot) {
      given[slot] = {};
      given[slot].entries[width] = T{1};
    }
#pragma unroll
    for (int input = 0; input < inputs; ++input) {
      for_my_rows(input, g_.inputs[input], [&](int slot, const T& element) {
        (input < inputs - 1 ? given[slot].entries[width - lower + input] : given[slot].b) = g_.read(input, element);
      });
    }
    if constexpr (Shape::value.band.periodic == 0) drop_corners(given);
    if constexpr (is_staged) __syncthreads();  // The tree overwrites the staged inputs.
  }

  /// Every thread must call it.
  __device__ void store(const T (&x)[rows]) const {
    if (has_segment() && is_solved(line) != 0) for_my_rows(0, g_.x, [&](int slot, T& element) { element = x[slot]; });
    if constexpr (is_staged) {
      __syncthreads();
      for_my_lines([&](int of_line) {
        if (is_solved(of_line) != 0) for_my_copies(0, g_.x, of_line, [](const T* held, T* to) { *to = *held; });
      });
    }
  }

 private:
  static constexpr int lower = Shape::value.band.lower, inputs = Shape::value.band.diagonals() + 1;
  static constexpr int copiers = Shape::value.copiers();
  static constexpr bool is_staged = Shape::value.pitch > 0;

  /// The first point of one of this chunk's segments, or of the next chunk.
  [[nodiscard]] __device__ int start_of(int number) const {
    const int in_line = chunk * segments + number;
    return in_line * rows - greater(0, in_line - g_.cuts.complete);
  }

  static __device__ T* staged(int array, int of_line, int point) {
    constexpr int at = Shape::value.numbers_at();
    return reinterpret_cast<T*>(dynamic_shared<char>() + at) + (array * lines + of_line) * Shape::value.pitch +
           banded_shape::staged_at(point, sizeof(T));
  }

  /// Calls `action` with each slot of this thread's segment that has a row, and its element of an array.
  template <class Element, class Action>
  __device__ void for_my_rows(int staged_as, const grid_array<Element>& array, const Action& action) const {
    if (!has_segment()) return;
    const int first = start_of(segment + 1) - rows - (is_staged ? start_of(0) : 0);
    const strided_line<Element> whole = mine_of(array), mine{whole.first + first * whole.stride, whole.stride};
#pragma unroll
    for (int slot = 0; slot < rows; ++slot) {
      if (slot > 0 || !is_short()) action(slot, is_staged ? *staged(staged_as, line, first + slot) : mine[slot]);
    }
  }

  /// The lines that this thread helps to copy.
  template <class Action>
  __device__ void for_my_lines(const Action& action) const {
    constexpr unsigned teams = Shape::value.threads() / copiers;
    if (teams * copiers < Shape::value.threads() && threadIdx.x >= teams * copiers) return;
#pragma unroll 2
    for (int of_line = static_cast<int>(threadIdx.x / copiers); of_line < present; of_line += teams) action(of_line);
  }

  template <class Element>
  [[nodiscard]] __device__ strided_line<Element> chunk_of(const grid_array<Element>& array, int of_line) const {
    const strided_line<Element> whole = g_.lines.of(array, g_.first_line + first_line + of_line, Shape::value.loops);
    const index_t stride = Shape::value.contiguous != 0 ? 1 : whole.stride;
    return {whole.first + start_of(0) * stride, stride};
  }

  /// Calls `action` with this thread's points of a line, in shared memory and in an array. Adjacent threads have
  /// adjacent points.
  template <class Element, class Action>
  __device__ void for_my_copies(int staged_as, const grid_array<Element>& array, int of_line,
                                const Action& action) const {
    const int lane = static_cast<int>(threadIdx.x % copiers), left = start_of(segments) - start_of(0) - lane;
    const strided_line<Element> whole = chunk_of(array, of_line), mine{anchored(&whole[lane]), whole.stride};
    T* const held = staged(staged_as, of_line, lane);
#pragma unroll
    for (int first = 0; first < segments * rows; first += copiers) {
      if (first + copiers <= segments * (rows - 1) || first < left)
        action(held + banded_shape::staged_at(first, sizeof(T)), &mine[first]);
    }
  }

  __device__ void stage_inputs() const {
    for_my_lines([&](int of_line) {
#pragma unroll
      for (int input = 0; input < inputs; ++input)
        for_my_copies(input, g_.inputs[input], of_line,
                      [](T* held, const T* from) { copy_async<1>(held, from, true); });
    });
    commit_copies();
    wait_for_copies<0>();
    __syncthreads();
  }

  /// Replaces the entries that lie outside the matrix, which may be NaN, with 0. The first segment is never short.
  __device__ void drop_corners(given_row<T, width> (&given)[rows]) const {
    const bool is_first = chunk == 0 && segment == 0, is_last = chunk == g_.cuts.chunks - 1 && segment == segments - 1;
#pragma unroll
    for (int i = 0; i < width; ++i) {
#pragma unroll
      for (int j = 0; j < width - i; ++j) {
        if (is_first) given[i].entries[j] = T{};
        if (is_last) given[rows - 1 - i].entries[2 * width - j] = T{};
      }
    }
  }

  const banded_args<T>& g_;
};

}  // namespace warpnest::kernels
