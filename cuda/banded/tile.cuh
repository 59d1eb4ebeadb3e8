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
      for_my_copies([&](int of_line, int point) {
        if (is_solved(of_line) != 0) address(inputs, of_line)[point * g_.x.along] = *staged(0, of_line, point);
      });
    }
  }

 private:
  static constexpr int lower = Shape::value.band.lower, inputs = Shape::value.band.diagonals() + 1;
  static constexpr bool is_staged = Shape::value.pitch > 0;

  /// The first point of one of this chunk's segments, or of the next chunk.
  [[nodiscard]] __device__ int start_of(int number) const {
    const int in_line = chunk * segments + number;
    return in_line * rows - greater(0, in_line - g_.cuts.complete);
  }

  static __device__ T*& address(int array, int of_line) {
    constexpr int at = Shape::value.addresses_at();
    return reinterpret_cast<T**>(dynamic_shared<char>() + at)[array * lines + of_line];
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

  /// Shares out the tile's points, so that adjacent threads have adjacent points of a line.
  template <class Action>
  __device__ void for_my_copies(const Action& action) const {
    constexpr unsigned span = segments * rows, threads = Shape::value.threads();
    const int length = start_of(segments) - start_of(0);
#pragma unroll
    for (unsigned first = 0; first < lines * span; first += threads) {
      const int of_line = static_cast<int>((first + threadIdx.x) / span);
      const int point = static_cast<int>((first + threadIdx.x) % span);
      if (of_line < present && point < length) action(of_line, point);
    }
  }

  __device__ void stage_inputs() const {
    if (segment == 0 && line < present) {
#pragma unroll
      for (int input = 0; input < inputs; ++input)
        address(input, line) = const_cast<T*>(&mine_of(g_.inputs[input])[start_of(0)]);
      address(inputs, line) = &mine_of(g_.x)[start_of(0)];
    }
    __syncthreads();
    for_my_copies([&](int of_line, int point) {
#pragma unroll
      for (int input = 0; input < inputs; ++input)
        copy_async<1>(staged(input, of_line, point), address(input, of_line) + point * g_.inputs[input].along, true);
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
