/// The ways in which the threads of a block share out a box, with adjacent threads on adjacent global addresses.
/// A walk has `passes`, in each of which a thread moves `width` elements.
#pragma once

#include "cuda/common/box.hpp"

namespace warpnest::kernels {

/// One thread's part in one pass.
struct walk_step {
  int shared;      ///< Offset from the start of the box in shared memory.
  index_t global;  ///< Offset from the window's corner.
  bool in_box;
  bool in_array;
  unsigned first_index = 0;  ///< Along axis 0, if the walk is ordered.
};

/// Where a box lies in its array.
template <class T, int Axes = 3>
struct window {
  T* corner;
  index_t stride[Axes];
  int limit[Axes];  ///< How much of each extent is inside the array.

  /// A step that is not `present` gets some address in the array.
  [[nodiscard]] __device__ T* address(const walk_step& at, bool present = true) const {
    return corner + (present ? at.global : 0);
  }
  [[nodiscard]] __device__ bool is_misaligned() const { return false; }
};

/// A window whose slices along axis 0 lie anywhere. Its stride along that axis is 0, and its box is not shifted.
template <class T>
struct scattered_window : window<T> {
  T* const* slices;
  index_t offset;   ///< From the start of each slice to the corner.
  bool misaligned;  ///< Whether any slice is, for the box's width. The box's edge width must then be 1.

  [[nodiscard]] __device__ T* address(const walk_step& at, bool present = true) const {
    return present ? slices[at.first_index] + (offset + at.global) : slices[0];
  }
  [[nodiscard]] __device__ bool is_misaligned() const { return misaligned; }
};

template <auto Box>
inline constexpr int volume_of = decltype(Box){Box}.volume();

/// Where a box starts in the shared memory that is set aside for it.
template <auto Box, class T>
__device__ int shift_of(const window<T, Box.axes>& where) {
  const auto into_line = static_cast<unsigned>(reinterpret_cast<index_t>(where.corner)) % line_bytes;
  return Box.shifted ? static_cast<int>(into_line / sizeof(T)) : 0;
}

/// Goes through any box in its order. Unless it is `Whole`, it checks the window's limits.
template <auto Box, int Threads, bool Whole>
struct ordered_walk {
  static constexpr int width = Whole ? Box.width : Box.edge_width;
  static constexpr int passes = ceil_div(volume_of<Box>, Threads* width);
  static constexpr int unrolled = Whole ? 16 : 2;
  static constexpr bool checks_limits = !Whole;

  template <class T>
  static __device__ walk_step step(int pass, const window<T, Box.axes>& where) {
    constexpr auto b = Box;
    constexpr int fast = b.order[0];
    constexpr unsigned length = b.extent[fast], stride = Threads * width, volume = b.volume();
    constexpr bool dense = b.dense();

    const unsigned first = threadIdx.x * width;
    const unsigned flat = first + pass * stride;
    // When a pass covers whole lines, a thread keeps its place in the line, and the division leaves the loop.
    constexpr bool whole_lines = stride % length == 0;
    const unsigned i = (whole_lines ? first : flat) % length;
    const unsigned line = whole_lines ? first / length + pass * (stride / length) : flat / length;

    const bool in_box = (pass + 1) * stride <= volume || flat < volume;
    walk_step at{static_cast<int>(i * b.pitch[fast]), i * (width > 1 ? 1 : where.stride[fast]), in_box,
                 in_box && (Whole || static_cast<int>(i) < where.limit[fast])};
    if (fast == 0) at.first_index = i;
    add_levels<1>(at, line, where);
    if (dense) at.shared = static_cast<int>(flat);
    if (b.packed == packed_slices) {
      at.first_index = flat / (volume / b.extent[0]);
      at.global = flat % (volume / b.extent[0]);
    } else if (b.packed) {
      at.global = first + static_cast<index_t>(pass) * stride;
    }
    return at;
  }

 private:
  /// Moves a step by the digits of `rest`, one for each level from this one on.
  template <int Level, class T>
  static __device__ void add_levels(walk_step& at, unsigned rest, const window<T, Box.axes>& where) {
    constexpr auto b = Box;
    constexpr int axis = b.order[Level];
    constexpr bool last = b.volume(Level + 1) == 1;
    const unsigned digit = last ? rest : rest % b.extent[axis];
    at.shared += static_cast<int>(digit * b.pitch[axis]);
    at.global += digit * where.stride[axis];
    if (axis == 0) at.first_index = digit;
    at.in_array = at.in_array && (Whole || static_cast<int>(digit) < where.limit[axis]);
    if constexpr (!last) add_levels<Level + 1>(at, rest / b.extent[axis], where);
  }
};

/// Goes through the aligned packs of a whole shifted box, with each warp on whole cache lines.
template <auto Box, int Threads>
struct aligned_walk {
  static constexpr int width = Box.width;
  static constexpr int line = line_bytes / widest_access * width;
  static constexpr int passes = ceil_div(volume_of<Box> + line - 1, Threads* width);
  static constexpr int unrolled = 32;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int pass, const window<T, Box.axes>& where) {
    constexpr int stride = Threads * width, volume = volume_of<Box>;
    const int first = static_cast<int>(threadIdx.x) * width - shift_of<Box>(where);
    const int flat = first + pass * stride;
    const bool inside = (pass > 0 || flat >= 0) && ((pass + 1) * stride <= volume || flat + width <= volume);
    return {flat, first + static_cast<index_t>(pass) * stride, inside, inside};
  }
};

/// Takes the few elements that `aligned_walk` leaves at the two ends.
template <auto Box>
struct fringe_walk {
  static constexpr int width = 1;
  static constexpr int passes = 1;
  static constexpr int unrolled = 1;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int /*pass*/, const window<T, Box.axes>& where) {
    constexpr int volume = volume_of<Box>;
    const int head = -shift_of<Box>(where) & (Box.width - 1);
    const int tail = (volume - head) & (Box.width - 1);
    const int thread = static_cast<int>(threadIdx.x);
    const int flat = thread < head ? thread : volume - tail + thread - head;
    return {flat, flat, flat < volume, flat < volume};
  }
};

/// Calls `action` with each walk that it takes to cover this window of a box.
template <auto Box, int Threads, class Window, class Action>
__device__ void for_each_walk(const Window& where, Action action) {
  constexpr auto b = Box;
  if constexpr (b.edge_width > 0) {
    bool overhangs = where.is_misaligned();
#pragma unroll
    for (int axis = 0; axis < b.axes; ++axis) overhangs = overhangs || where.limit[axis] < b.extent[axis];
    if (overhangs) {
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
