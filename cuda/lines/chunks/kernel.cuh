#pragma once

#include "cuda/lines/chunks/walk.cuh"

namespace warpnest::kernels {

/// One of a block's chunks. Those after the last repeat it, and store nothing.
template <class T, class Shape>
struct chunk_place {
  index_t line;
  int number;  ///< In its line.
  bool exists;
  offsets start[1];

  __device__ chunk_place(const chunk_args<T>& g, int in_block) {
    // The way down starts with the chunks that the way up has left in the L2 cache.
    const index_t block = Shape::value.goes_down != 0 ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const index_t count = g.line_count.value * (g.nodes / Shape::value.segments);
    const index_t item = lesser(block * Shape::value.chunks + in_block, count - 1);
    exists = in_block < Shape::value.chunks && block * Shape::value.chunks + in_block < count;
    number = static_cast<int>(g.line_count.quotient(item));
    line = item - number * g.line_count.value;
    g.lines.places.locate(line, 0, start);
  }
};

/// A segment of a line in a thread's registers, and the steps of the solve on it. `line_structure` has the algebra.
template <class T, class Shape>
class chunk_segment {
 public:
  static constexpr int rows = chunk_rows, segments = Shape::value.segments, chunks = Shape::value.chunks;
  static constexpr int width = Shape::value.width, border = Shape::value.border, pitch = Shape::value.state_pitch();
  static constexpr bool is_staged = Shape::value.staged != 0;

  __device__ explicit chunk_segment(const chunk_args<T>& g)
      : g_(g),
        segment_(static_cast<int>(is_by_segment() ? threadIdx.x % segments : threadIdx.x / chunks)),
        in_block_(static_cast<int>(is_by_segment() ? threadIdx.x / segments : threadIdx.x % chunks)),
        chunk_(g, in_block_),
        table_(table_of(g, chunk_.start[0]) + index_t{chunk_.number} * (width + 1 + border) * rows * segments +
               segment_) {}

  /// Every thread must call this and the other steps. Rows beyond the end of the line are 0.
  __device__ void load() {
    if constexpr (is_staged) {
      for_my_copies(g_.lines.in, line_in,
                    [](T& staged, const T* from, bool is_there) { copy_async<1>(&staged, from, is_there); });
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
    }
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const int at = segment_ * rows + row;
      x_[row] = !chunk_.exists ? T{} : is_staged ? staged(at) : has(at) ? *element(g_.lines.in, line_in, at) : T{};
    }
  }

  __device__ void store() const {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const int at = segment_ * rows + row;
      if (has(at)) (is_staged ? staged(at) : *element(g_.lines.out, line_out, at)) = x_[row];
    }
    if constexpr (is_staged) {
      __syncthreads();
      for_my_copies(g_.lines.out, line_out, [](const T& staged, T* to, bool is_there) {
        if (is_there) *to = staged;
      });
    }
  }

  /// Substitutes from states of 0, and leaves F, G and its part of Zᵀ x in shared memory.
  __device__ void start() {
    for (int b = 0; b < border; ++b) {
      T sum{};
#pragma unroll
      for (int row = 0; row < rows; ++row) sum = fma(entry(row, width + 1 + b), x_[row], sum);
      state(2 * width + b) = sum;
    }
    for_my_edges([](T& mine, const T& mixed) { mine = mixed; });
    forward<true>();
    drop_factors();
    backward<true>();
  }

  /// Adds what the true states, which have replaced F and G, bring to the solution.
  __device__ void finish() {
    forward<false>();
    drop_factors();
    backward<false>();
    for_my_edges([](T& mine, T& to_mix) {
      to_mix = mine;
      mine = 0;
    });
    for (int b = 0; b < border; ++b) {
      const T total = state(2 * width + b);
#pragma unroll
      for (int row = 0; row < rows; ++row) x_[row] = fma(entry(row, width + 1 + b), total, x_[row]);
    }
  }

 private:
  /// Whether adjacent threads have adjacent segments, or else adjacent lines. Those that round the block up to whole
  /// warps get chunks that do not exist.
  static __device__ bool is_by_segment() { return is_staged || threadIdx.x >= chunks * segments; }

  /// Without a barrier the compiler keeps every factor for the back substitution, and spills them.
  static __device__ void drop_factors() {
    if (width > 1) __syncthreads();
  }

  [[nodiscard]] __device__ T entry(int row, int column) const { return table_[(column * rows + row) * segments]; }
  [[nodiscard]] __device__ T& state(int number) const {
    return dynamic_shared<T>()[(in_block_ * segments + segment_) * pitch + number];
  }

  /// These take a row of the chunk.
  [[nodiscard]] __device__ bool has(int at) const {
    return chunk_.exists && chunk_.number * segments * rows + at < g_.lines.length;
  }
  template <class Element>
  [[nodiscard]] __device__ Element* element(Element* data, int array, int at) const {
    return data + chunk_.start[0].of[array] + (chunk_.number * segments * rows + at) * g_.lines.stride[0].of[array];
  }
  [[nodiscard]] __device__ T& staged(unsigned at) const {
    constexpr int after_states = Shape::value.threads() * pitch;
    return dynamic_shared<T>()[after_states + in_block_ * segments * (rows + 1) + at + at / rows];
  }

  /// The threads of a chunk copy its rows in turn.
  template <class Element, class Action>
  __device__ void for_my_copies(Element* data, int array, const Action& action) const {
#pragma unroll
    for (int turn = 0; turn < rows; ++turn) {
      const int at = turn * segments + segment_;
      if (chunk_.exists) action(staged(at), has(at) ? element(data, array, at) : data, has(at));
    }
  }

  template <class Action>
  __device__ void for_my_edges(const Action& action) {
    constexpr int edge = Shape::value.edge;
    const int first = (chunk_.number * segments + segment_) * rows, length = g_.lines.length;
    if (edge == 0 || !chunk_.exists || (first >= edge && first + rows <= length - edge)) return;
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const int at = first + row, number = at < edge ? at : at - length + lesser(2 * edge, length);
      if (at < edge || (number >= edge && at < length))
        action(x_[row], g_.edges[number * g_.line_count.value + chunk_.line]);
    }
  }

  /// Forward substitution with L. If `First`, it solves for the right-hand side. Otherwise it adds what the entering
  /// state gives.
  template <bool First>
  __device__ void forward() {
    T y[width + rows];
#pragma unroll
    for (int d = 0; d < width; ++d) y[width - 1 - d] = First ? T{} : state(d);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      T sum = First ? x_[row] : T{};
#pragma unroll
      for (int d = width - 1; d >= 0; --d) {
        if (!First || d < row) sum = fma(-entry(row, d), y[width + row - 1 - d], sum);
      }
      y[width + row] = sum;
      x_[row] = First ? sum : x_[row] + sum;
    }
#pragma unroll
    for (int d = 0; First && d < width; ++d) state(d) = y[width + rows - 1 - d];
  }

  /// Scales by 1 / D, and back-substitutes with Lᵀ by columns. Its state is what is still to be added to the rows
  /// before. If `First`, it finds only that state, and keeps the rows.
  template <bool First>
  __device__ void backward() {
    T y[width + rows] = {};
#pragma unroll
    for (int d = 0; !First && d < width; ++d) y[width + rows - 1 - d] = state(width + d);
#pragma unroll
    for (int row = rows - 1; row >= 0; --row) {
      const T solved = fma(x_[row], entry(row, width), y[width + row]);
#pragma unroll
      for (int d = 0; d < width; ++d) y[width + row - 1 - d] = fma(-entry(row, d), solved, y[width + row - 1 - d]);
      if (!First) x_[row] = solved;
    }
#pragma unroll
    for (int d = 0; First && d < width; ++d) state(width + d) = y[width - 1 - d];
  }

  const chunk_args<T>& g_;
  int segment_, in_block_;
  chunk_place<T, Shape> chunk_;
  const T* table_;
  T x_[rows];
};

/// Applies banded operators to lines of any length, in chunks of up to 256 rows. A thread holds a segment of a chunk in
/// registers, and a team of lanes then walks the chunk's segments.
///
/// A line of one chunk takes one launch. A longer one takes a launch on the way up, which only reads, then those of
/// `lines_walk`, and then one on the way down. Bound by memory bandwidth, or for a wide band by its reads of the table.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads(), Shape::value.min_blocks)
    lines_chunks(const __grid_constant__ chunk_args<T> g) {
  constexpr chunk_shape s = Shape::value;
  chunk_segment<T, Shape> mine(g);
  wait_for_previous_kernel();
  mine.load();
  mine.start();
  __syncthreads();

#pragma unroll 1
  for (int task = static_cast<int>(threadIdx.x); task < round_up(s.chunks * s.team(), warp_lanes);
       task += s.threads()) {
    const chunk_place<T, Shape> chunk(g, task / s.team());
    const index_t first = index_t{chunk.number} * s.segments;
    walk(siblings<T, Shape>{task / s.team() * s.segments, chunk.exists ? s.segments : 0,
                            table_of(g, chunk.start[0]) + g.maps_at + first * 2 * s.width * s.width},
         parent_of<Shape>(g, chunk.number, chunk.line));
  }
  if constexpr (s.goes_down != 0) {
    __syncthreads();
    mine.finish();
    mine.store();
  }
}

}  // namespace warpnest::kernels
