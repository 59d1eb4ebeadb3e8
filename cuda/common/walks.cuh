/// A walk maps the threads of a block to the elements of a box so that global accesses are coalesced. It has `passes`
/// iterations, in each of which a thread moves `width` elements.
#pragma once

#include "cuda/common/box.hpp"

namespace warpnest::kernels {

/// The access that one thread makes in one pass.
struct walk_step {
  int shared;      ///< Offset from the start of the box in shared memory.
  index_t global;  ///< Offset from the window's corner.
  bool in_box;
  bool in_array;
  unsigned first_index = 0;  ///< The index along axis 0. Only `ordered_walk` sets it.
};

/// Where a box lies in its array.
template <class T, int Axes = 3>
struct window {
  using element = T;

  T* corner;
  index_t stride[Axes];
  int limit[Axes];  ///< How much of each extent is inside the array.

  /// A step that is not `present` still gets a valid address, for a `cp.async` that only writes zeros.
  [[nodiscard]] __device__ T* address(const walk_step& at, bool present = true) const {
    return corner + (present ? at.global : 0);
  }
  [[nodiscard]] __device__ bool is_misaligned() const { return false; }
};

/// A window with a separate pointer for each slice along axis 0, as in a batch given by an array of pointers. Its
/// stride along that axis is 0, and its box is not shifted.
template <class T>
struct scattered_window : window<T> {
  T* const* slices;
  index_t offset;   ///< From the start of each slice to the corner.
  bool misaligned;  ///< Whether any slice is misaligned for the box's width. Its `edge_width` must then be 1.

  [[nodiscard]] __device__ T* address(const walk_step& at, bool present = true) const {
    return present ? slices[at.first_index] + (offset + at.global) : slices[0];
  }
  [[nodiscard]] __device__ bool is_misaligned() const { return misaligned; }
};

template <auto Box>
inline constexpr int volume_of = decltype(Box){Box}.volume();

/// The offset of a box in its shared memory buffer. A shifted box has the same offset as in its global cache line.
template <auto Box, class T>
__device__ int shift_of(const window<T, Box.axes>& region) {
  const auto into_line = static_cast<unsigned>(reinterpret_cast<index_t>(region.corner)) % line_bytes;
  return Box.shifted ? static_cast<int>(into_line / sizeof(T)) : 0;
}

/// Walks any box along its axes in `order`. Unless the box is `Whole`, it checks bounds against the window's limits.
template <auto Box, int Threads, bool Whole>
struct ordered_walk {
  static constexpr int width = Whole ? Box.width : Box.edge_width;
  static constexpr int passes = ceil_div(volume_of<Box>, Threads* width);
  static constexpr int unrolled = Whole ? 16 : 2;
  static constexpr bool checks_limits = !Whole;

  template <class T>
  static __device__ walk_step step(int pass, const window<T, Box.axes>& region) {
    constexpr auto b = Box;
    constexpr int fast = b.order[0];
    constexpr unsigned length = b.extent[fast], stride = Threads * width, volume = b.volume();
    constexpr bool dense = b.dense();

    const unsigned first = threadIdx.x * width;
    const unsigned flat = first + pass * stride;
    // When a pass covers whole lines of the fastest axis, a thread's position in its line is loop-invariant, and the
    // division is hoisted.
    constexpr bool whole_lines = stride % length == 0;
    const unsigned i = (whole_lines ? first : flat) % length;
    const unsigned line = whole_lines ? first / length + pass * (stride / length) : flat / length;

    const bool in_box = (pass + 1) * stride <= volume || flat < volume;
    walk_step at{static_cast<int>(i * b.pitch[fast]), i * (width > 1 ? 1 : region.stride[fast]), in_box,
                 in_box && (Whole || static_cast<int>(i) < region.limit[fast])};
    if (fast == 0) at.first_index = i;
    add_levels<1>(at, line, region);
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
  /// Splits `rest` into an index for each axis from this level on, and adds their offsets to the step.
  template <int Level, class T>
  static __device__ void add_levels(walk_step& at, unsigned rest, const window<T, Box.axes>& region) {
    constexpr auto b = Box;
    constexpr int axis = b.order[Level];
    constexpr bool last = b.volume(Level + 1) == 1;
    const unsigned digit = last ? rest : rest % b.extent[axis];
    at.shared += static_cast<int>(digit * b.pitch[axis]);
    at.global += digit * region.stride[axis];
    if (axis == 0) at.first_index = digit;
    at.in_array = at.in_array && (Whole || static_cast<int>(digit) < region.limit[axis]);
    if constexpr (!last) add_levels<Level + 1>(at, rest / b.extent[axis], region);
  }
};

/// Walks the aligned packs of a shifted box that is wholly inside its array. Each warp accesses whole cache lines.
template <auto Box, int Threads>
struct aligned_walk {
  static constexpr int width = Box.width;
  static constexpr int line = line_bytes / widest_access * width;
  static constexpr int passes = ceil_div(volume_of<Box> + line - 1, Threads* width);
  static constexpr int unrolled = 32;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int pass, const window<T, Box.axes>& region) {
    constexpr int stride = Threads * width, volume = volume_of<Box>;
    const int first = static_cast<int>(threadIdx.x) * width - shift_of<Box>(region);
    const int flat = first + pass * stride;
    const bool inside = (pass > 0 || flat >= 0) && ((pass + 1) * stride <= volume || flat + width <= volume);
    return {flat, first + static_cast<index_t>(pass) * stride, inside, inside};
  }
};

/// Walks the unaligned head and tail that `aligned_walk` leaves, one element to a thread.
template <auto Box>
struct fringe_walk {
  static constexpr int width = 1;
  static constexpr int passes = 1;
  static constexpr int unrolled = 1;
  static constexpr bool checks_limits = false;

  template <class T>
  static __device__ walk_step step(int /*pass*/, const window<T, Box.axes>& region) {
    constexpr int volume = volume_of<Box>;
    const int head = -shift_of<Box>(region) & (Box.width - 1);
    const int tail = (volume - head) & (Box.width - 1);
    const int thread = static_cast<int>(threadIdx.x);
    const int flat = thread < head ? thread : volume - tail + thread - head;
    return {flat, flat, flat < volume, flat < volume};
  }
};

/// Calls `action` with each walk that is needed to cover this window of a box.
template <auto Box, int Threads, class Window, class Action>
__device__ void for_each_walk(const Window& region, Action action) {
  constexpr auto b = Box;
  if constexpr (b.edge_width > 0) {
    bool overhangs = region.is_misaligned();
#pragma unroll
    for (int axis = 0; axis < b.axes; ++axis) overhangs = overhangs || region.limit[axis] < b.extent[axis];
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
