/// The ways in which the threads of a block share out a box, with adjacent threads on adjacent global addresses.
/// A walk has `passes`, in each of which a thread moves `width` elements.
#pragma once

#include "cuda/common/box.hpp"

namespace warpnest::kernels {

/// Where a box lies in its array.
template <class T>
struct window {
  T* corner;
  index_t stride[3];
  int limit[3];  ///< How much of each extent is inside the array.
};

/// Where a box starts in the shared memory that is set aside for it.
template <box Box, class T>
__device__ int shift_of(const window<T>& where) {
  const auto into_line = static_cast<unsigned>(reinterpret_cast<index_t>(where.corner)) % line_bytes;
  return Box.shifted ? static_cast<int>(into_line / sizeof(T)) : 0;
}

/// One thread's part in one pass.
struct walk_step {
  int shared;      ///< Offset from the start of the box in shared memory.
  index_t global;  ///< Offset from the window's corner.
  bool in_box;
  bool in_array;
};

/// Goes through any box in its order. Unless it is `Whole`, it checks the window's limits.
template <box Box, int Threads, bool Whole>
struct ordered_walk {
  static constexpr int width = Whole ? Box.width : Box.edge_width;
  static constexpr int passes = ceil_div(box{Box}.volume(), Threads* width);
  static constexpr int unrolled = Whole ? 16 : 2;
  static constexpr bool checks_limits = !Whole;

  template <class T>
  static __device__ walk_step step(int pass, const window<T>& where) {
    constexpr box b = Box;
    constexpr int fast = b.order[0], middle = b.order[1], slow = b.order[2];
    constexpr unsigned length = b.extent[fast], lines = b.extent[middle], planes = b.extent[slow];
    constexpr unsigned stride = Threads * width, volume = b.volume();
    constexpr bool dense = b.dense();

    const unsigned first = threadIdx.x * width;
    const unsigned flat = first + pass * stride;
    // When a pass covers whole lines, a thread keeps its place in the line, and the division leaves the loop.
    constexpr bool whole_lines = stride % length == 0;
    const unsigned i = (whole_lines ? first : flat) % length;
    const unsigned line = whole_lines ? first / length + pass * (stride / length) : flat / length;
    const unsigned j = planes == 1 ? line : line % lines;
    const unsigned k = planes == 1 ? 0 : line / lines;

    const bool in_box = (pass + 1) * stride <= volume || flat < volume;
    return {static_cast<int>(dense ? flat : i * b.pitch[fast] + j * b.pitch[middle] + k * b.pitch[slow]),
            b.packed ? first + static_cast<index_t>(pass) * stride
                     : i * (width > 1 ? 1 : where.stride[fast]) + j * where.stride[middle] + k * where.stride[slow],
            in_box,
            in_box && (Whole || (static_cast<int>(i) < where.limit[fast] && static_cast<int>(j) < where.limit[middle] &&
                                 static_cast<int>(k) < where.limit[slow]))};
  }
};

/// Goes through the aligned packs of a whole shifted box, with each warp on whole cache lines.
template <box Box, int Threads>
struct aligned_walk {
  static constexpr int width = Box.width;
  static constexpr int line = line_bytes / widest_access * width;
  static constexpr int passes = ceil_div(box{Box}.volume() + line - 1, Threads* width);
  static constexpr int unrolled = 32;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int pass, const window<T>& where) {
    constexpr int stride = Threads * width, volume = box{Box}.volume();
    const int first = static_cast<int>(threadIdx.x) * width - shift_of<Box>(where);
    const int flat = first + pass * stride;
    const bool inside = (pass > 0 || flat >= 0) && ((pass + 1) * stride <= volume || flat + width <= volume);
    return {flat, first + static_cast<index_t>(pass) * stride, inside, inside};
  }
};

/// Takes the few elements that `aligned_walk` leaves at the two ends.
template <box Box>
struct fringe_walk {
  static constexpr int width = 1;
  static constexpr int passes = 1;
  static constexpr int unrolled = 1;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int /*pass*/, const window<T>& where) {
    constexpr int volume = box{Box}.volume();
    const int head = -shift_of<Box>(where) & (Box.width - 1);
    const int tail = (volume - head) & (Box.width - 1);
    const int thread = static_cast<int>(threadIdx.x);
    const int flat = thread < head ? thread : volume - tail + thread - head;
    return {flat, flat, flat < volume, flat < volume};
  }
};

/// Calls `action` with each walk that it takes to cover this window of a box.
template <box Box, int Threads, class T, class Action>
__device__ void for_each_walk(const window<T>& where, Action action) {
  constexpr box b = Box;
  if constexpr (b.edge_width > 0) {
    if (where.limit[0] < b.extent[0] || where.limit[1] < b.extent[1] || where.limit[2] < b.extent[2]) {
      action(ordered_walk<Box, Threads, false>{});
      return;
    }
  }
  if constexpr (b.shifted) {
    action(aligned_walk<Box, Threads>{});
    action(fringe_walk<Box>{});
  } else {
    action(ordered_walk<Box, Threads, true>{});
  }
}

}  // namespace warpnest::kernels
