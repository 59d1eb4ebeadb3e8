/// A whole block moves a box between global and shared memory, with adjacent threads on adjacent addresses.
#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/common/box.hpp"

namespace warpnest::kernels {

/// Where a box lies in its array.
template <class T>
struct window {
  T* corner;
  index_t stride[3];
  int limit[3];  ///< How much of each extent is inside the array.
};

/// The share of a box that one thread moves: `Width` elements in each pass.
template <box Box, int Threads, int Width>
struct box_walk {
  static constexpr int passes = ceil_div(box{Box}.volume(), Threads* Width);

  int shared;      ///< Offset in shared memory.
  index_t global;  ///< Offset from the window's corner.
  bool in_box;
  bool in_array;

  template <class T>
  __device__ box_walk(int pass, const window<T>& where) {
    constexpr box b = Box;
    constexpr int fast = b.order[0], middle = b.order[1], slow = b.order[2];
    constexpr unsigned line_length = b.extent[fast], lines = b.extent[middle], planes = b.extent[slow];
    constexpr unsigned step = Threads * Width;

    const unsigned first = threadIdx.x * Width;
    const unsigned flat = first + pass * step;
    // When a pass covers whole lines, a thread keeps its place in the line, and the division leaves the loop.
    constexpr bool whole_lines = step % line_length == 0;
    const unsigned i = (whole_lines ? first : flat) % line_length;
    const unsigned line = whole_lines ? first / line_length + pass * (step / line_length) : flat / line_length;
    const unsigned j = planes == 1 ? line : line % lines;
    const unsigned k = planes == 1 ? 0 : line / lines;

    constexpr bool dense = b.dense();
    constexpr unsigned volume = b.volume();
    shared = static_cast<int>(dense ? flat : i * b.pitch[fast] + j * b.pitch[middle] + k * b.pitch[slow]);
    global = b.packed ? first + static_cast<index_t>(pass) * step
                      : i * (Width > 1 ? 1 : where.stride[fast]) + j * where.stride[middle] + k * where.stride[slow];
    in_box = (pass + 1) * step <= volume || flat < volume;
    in_array = in_box && static_cast<int>(i) < where.limit[fast] && static_cast<int>(j) < where.limit[middle] &&
               static_cast<int>(k) < where.limit[slow];
  }
};

template <box Box, class T>
__device__ bool is_whole(const window<T>& where) {
  constexpr box b = Box;
  return b.edge_width == 0 ||
         (where.limit[0] >= b.extent[0] && where.limit[1] >= b.extent[1] && where.limit[2] >= b.extent[2]);
}

/// Starts copying a box into shared memory. What overhangs the array becomes zero.
template <box Box, int Threads, class T>
__device__ void stage_in(T* shared, const window<const T>& from) {
  if (is_whole<Box>(from)) {
    using walk = box_walk<Box, Threads, Box.width>;
#pragma unroll 16
    for (int pass = 0; pass < walk::passes; ++pass) {
      const walk at(pass, from);
      if (at.in_box) copy_async<Box.width>(shared + at.shared, from.corner + at.global, true);
    }
  } else if constexpr (Box.edge_width > 0) {
    using walk = box_walk<Box, Threads, Box.edge_width>;
#pragma unroll 2
    for (int pass = 0; pass < walk::passes; ++pass) {
      const walk at(pass, from);
      const T* source = from.corner + (at.in_array ? at.global : 0);
      if (at.in_box) copy_async<Box.edge_width>(shared + at.shared, source, at.in_array);
    }
  }
}

/// The sum of one pack over `Layers` copies of a box that follow each other in shared memory.
template <int Width, int Layers, int Footprint, class T>
__device__ pack<T, Width> sum_layers(const T* shared) {
  pack<T, Width> sum = load_pack<Width>(shared);
#pragma unroll 8
  for (int layer = 1; layer < Layers; ++layer) {
    const pack<T, Width> next = load_pack<Width>(shared + layer * Footprint);
    for (int i = 0; i < Width; ++i) sum.item[i] += next.item[i];
  }
  return sum;
}

/// `stage_out` at one width. It takes `Depth` passes at a time, so that their reads of the output overlap.
template <box Box, int Threads, int Layers, int Width, bool Whole, int Depth, class T>
__device__ void write_box(const window<T>& to, const T* shared, blend<T> factors) {
  using walk = box_walk<Box, Threads, Width>;
  constexpr int depth = lesser(Depth, walk::passes);
#pragma unroll 1
  for (int first = 0; first < walk::passes; first += depth) {
    pack<T, Width> old[depth] = {};
    if (factors.reads_output()) {
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        const walk at(first + d, to);
        if (Whole ? at.in_box : at.in_array) old[d] = load_pack<Width>(to.corner + at.global);
      }
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const walk at(first + d, to);
      if (!(Whole ? at.in_box : at.in_array)) continue;
      pack<T, Width> value = sum_layers<Width, Layers, Box.footprint>(shared + at.shared);
      for (int i = 0; i < Width; ++i) value.item[i] = factors.mixed(value.item[i], old[d].item[i]);
      store_pack(to.corner + at.global, value);
    }
  }
}

/// Blends the sum of `Layers` copies of a box in shared memory into the array.
template <box Box, int Threads, int Layers, class T>
__device__ void stage_out(const window<T>& to, const T* shared, blend<T> factors) {
  if (is_whole<Box>(to)) {
    constexpr int depth = lesser<int>(8, 64 / (Box.width * sizeof(T)));
    write_box<Box, Threads, Layers, Box.width, true, depth>(to, shared, factors);
  } else if constexpr (Box.edge_width > 0) {
    write_box<Box, Threads, Layers, Box.edge_width, false, 1>(to, shared, factors);
  }
}

}  // namespace warpnest::kernels
