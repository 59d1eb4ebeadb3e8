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
    constexpr int chunks = Shape::value.chunks;
    const index_t lines = g.line_count.value;
    if constexpr (Shape::value.shares_table != 0) {
      const auto tiles = static_cast<unsigned>(ceil_div<index_t>(lines, chunks));
      number = static_cast<int>(static_cast<unsigned>(block) / tiles);
      const index_t wanted = (block - index_t{number} * tiles) * chunks + in_block;
      exists = in_block < chunks && wanted < lines;
      line = lesser(wanted, lines - 1);
    } else {
      const index_t count = lines * (g.nodes / Shape::value.segments),
                    item = lesser(block * chunks + in_block, count - 1);
      exists = in_block < chunks && block * chunks + in_block < count;
      number = static_cast<int>(g.line_count.quotient(item));
      line = item - number * lines;
    }
    g.lines.places.locate(line, 0, start);
  }

  /// Its part of the table in global memory.
  [[nodiscard]] __device__ const T* entries(const chunk_args<T>& g) const {
    constexpr int size = Shape::value.entries();
    return table_of<Shape>(g, start[0]) + index_t{number} * size;
  }
  [[nodiscard]] __device__ const T* maps(const chunk_args<T>& g) const {
    constexpr int size = Shape::value.maps();
    return table_of<Shape>(g, start[0]) + g.maps_at + index_t{number} * size;
  }
};

/// A segment of a line in a thread's registers, and the steps of the solve on it. `line_structure` has the algebra.
template <class T, class Shape>
class chunk_segment {
 public:
  static constexpr int rows = chunk_rows, segments = Shape::value.segments, chunks = Shape::value.chunks;
  static constexpr int width = Shape::value.width, border = Shape::value.border, pitch = Shape::value.state_pitch();
  static constexpr bool is_staged = Shape::value.staged != 0, shares_table = Shape::value.shares_table != 0;

  __device__ explicit chunk_segment(const chunk_args<T>& g)
      : g_(g),
        segment_(static_cast<int>(is_by_segment() ? threadIdx.x % segments : threadIdx.x / chunks)),
        in_block_(static_cast<int>(is_by_segment() ? threadIdx.x / segments : threadIdx.x % chunks)),
        chunk_(g, in_block_),
        table_((shares_table ? shared_table() : chunk_.entries(g)) + segment_) {}

  static __device__ T* shared_table() {
    constexpr int at = Shape::value.table_at();
    return dynamic_shared<T>() + at;
  }

  /// Starts the table on its way to shared memory, or else to the L2 cache. Every thread must call this and the other
  /// steps.
  __device__ void fetch_table() const {
    constexpr int entries = Shape::value.entries(), maps = Shape::value.maps(), threads = Shape::value.threads();
    if constexpr (shares_table) {
      const T *const first = chunk_.entries(g_), *const second = chunk_.maps(g_) - entries;
#pragma unroll 4
      for (int at = static_cast<int>(threadIdx.x); at < entries + maps; at += threads)
        copy_async<1>(shared_table() + at, (at < entries ? first : second) + at, true);
    } else if (segment_ == 0 && chunk_.exists && chunk_.line == 0) {
      prefetch_range(chunk_.entries(g_), entries);
      prefetch_range(chunk_.maps(g_), maps);
    }
  }

  /// Rows beyond the end of the line are 0.
  __device__ void load() {
    if constexpr (is_staged) {
      for_my_copies(g_.lines.in, line_in,
                    [](T& staged, const T* from, bool is_there) { copy_async<1>(&staged, from, is_there); });
    } else {
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        const int at = segment_ * rows + row;
        x_[row] = has(chunk_, at) ? *element(chunk_, g_.lines.in, line_in, at) : T{};
      }
    }
    if constexpr (is_staged || shares_table) {
      commit_copies();
      wait_for_copies<0>();
      __syncthreads();
    }
#pragma unroll
    for (int row = 0; is_staged && row < rows; ++row) x_[row] = chunk_.exists ? staged(in_block_, segment_, row) : T{};
  }

  __device__ void store() const {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const int at = segment_ * rows + row;
      if (is_staged ? chunk_.exists : has(chunk_, at))
        (is_staged ? staged(in_block_, segment_, row) : *element(chunk_, g_.lines.out, line_out, at)) = x_[row];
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
  /// Whether adjacent threads have adjacent segments, or else adjacent lines, whose reads of a shared table are
  /// broadcasts. Those that round the block up to whole warps get chunks that do not exist.
  static __device__ bool is_by_segment() { return (is_staged && !shares_table) || threadIdx.x >= chunks * segments; }

  /// Without a barrier the compiler keeps every factor for the back substitution, and spills them.
  static __device__ void drop_factors() {
    if (width > 1) __syncthreads();
  }

  [[nodiscard]] __device__ T entry(int row, int column) const { return table_[(column * rows + row) * segments]; }
  [[nodiscard]] __device__ T& state(int number) const {
    constexpr int of_chunk = Shape::value.states_of_chunk();
    return dynamic_shared<T>()[in_block_ * of_chunk + segment_ * pitch + number];
  }

  /// These take a row of a chunk.
  [[nodiscard]] __device__ bool has(const chunk_place<T, Shape>& chunk, int at) const {
    return chunk.exists && chunk.number * segments * rows + at < g_.lines.length;
  }
  template <class Element>
  [[nodiscard]] __device__ Element* element(const chunk_place<T, Shape>& chunk, Element* data, int array,
                                            int at) const {
    return data + chunk.start[0].of[array] + (chunk.number * segments * rows + at) * g_.lines.stride[0].of[array];
  }

  [[nodiscard]] static __device__ T& staged(int in_block, int segment, int row) {
    constexpr int first = Shape::value.rows_at(), of_chunk = Shape::value.rows_of_chunk();
    return dynamic_shared<T>()[first + in_block * of_chunk + segment * (rows + 1) + row];
  }

  /// A warp copies a segment at a time, of one chunk after another.
  template <class Element, class Action>
  __device__ void for_my_copies(Element* data, int array, const Action& action) const {
    static_assert(rows == warp_lanes);
    constexpr int warps = Shape::value.threads() / warp_lanes;
    const int lane = static_cast<int>(threadIdx.x % warp_lanes);
#pragma unroll 1
    for (int in_block = static_cast<int>(threadIdx.x / warp_lanes); in_block < chunks; in_block += warps) {
      const chunk_place<T, Shape> chunk(g_, in_block);
      if (!chunk.exists) return;
      Element* address = element(chunk, data, array, lane);
#pragma unroll
      for (int segment = 0; segment < segments; ++segment, address += rows * g_.lines.stride[0].of[array]) {
        const bool is_there = has(chunk, segment * rows + lane);
        action(staged(in_block, segment, lane), is_there ? address : data, is_there);
      }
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
/// registers, and one thread then walks the chunk's segments.
///
/// A line of one chunk takes one launch. A longer one takes a launch on the way up, which only reads, then those of
/// `lines_walk`, and then one on the way down. Bound by memory bandwidth, or for a wide band by its reads of the table.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads(), Shape::value.min_blocks)
    lines_chunks(const __grid_constant__ chunk_args<T> g) {
  constexpr chunk_shape s = Shape::value;
  chunk_segment<T, Shape> mine(g);
  mine.fetch_table();
  wait_for_previous_kernel();
  mine.load();
  mine.start();
  __syncthreads();

  if (const int in_block = static_cast<int>(threadIdx.x); in_block < s.chunks) {
    const chunk_place<T, Shape> chunk(g, in_block);
    if (chunk.exists) {
      walk(siblings<T, Shape>{in_block * s.states_of_chunk(), s.segments,
                              s.shares_table != 0 ? mine.shared_table() + s.entries() : chunk.maps(g)},
           parent_of<Shape>(g, chunk.number, chunk.line));
    }
  }
  if constexpr (s.goes_down != 0) {
    __syncthreads();
    mine.finish();
    mine.store();
  }
}

}  // namespace warpnest::kernels
