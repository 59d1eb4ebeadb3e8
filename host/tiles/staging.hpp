/// Lays out the boxes (tiles of an array) that kernels stage through shared memory, and counts what copying them costs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "cuda/common/box.hpp"
#include "host/model/launch.hpp"

namespace warpnest::core {

/// An array in global memory, to be cut into boxes.
template <int Axes>
struct basic_boxed_array {
  std::array<index_t, Axes> extent;
  std::array<index_t, Axes> stride;
  std::array<int, Axes> box_extent;
  int element_bytes;
  int alignment;  ///< Of its first element, in bytes.
  /// The bitwise OR of the strides of any further axes, along which a box has extent 1. They limit its alignment.
  index_t other_strides = 0;
};
using boxed_array = basic_boxed_array<kernels::box::axes>;
using deep_boxed_array = basic_boxed_array<kernels::deep_box::axes>;

/// A box that lies in shared memory in the array's own order, with no padding. Its widths and footprint are not set.
template <int Axes>
kernels::basic_box<Axes> dense_box(const basic_boxed_array<Axes>& array);

/// How many elements of the box are contiguous in global memory, starting at its first.
template <int Axes>
index_t contiguous_run(const kernels::basic_box<Axes>& b, const basic_boxed_array<Axes>& array);

/// Pads a box: each line to `line` elements, and each plane of lines by `plane_padding` more.
template <int Axes>
void set_pitches(kernels::basic_box<Axes>& box, int line, int plane_padding);

/// The widest access, in elements, that stays aligned in shared memory wherever a line starts.
template <int Axes>
int aligned_width(const kernels::basic_box<Axes>& box, int element_bytes);

/// Pads lines and then planes by multiples of `unit`, to minimise the bank conflicts that `cycles` measures.
template <int Axes, class Cycles>
void pad_against_conflicts(kernels::basic_box<Axes>& b, int unit, int element_bytes, const Cycles& cycles) {
  const int bank_row = kernels::line_bytes / element_bytes;
  const int shortest_line = kernels::round_up(b.extent[b.order[0]], unit);
  int line = shortest_line;
  int plane_padding = 0;
  set_pitches(b, line, plane_padding);
  int fewest = cycles();
  const auto attempt = [&](int other_line, int other_padding) {
    set_pitches(b, other_line, other_padding);
    if (const int count = cycles(); count < fewest) {
      fewest = count;
      line = other_line;
      plane_padding = other_padding;
    }
  };
  if (b.extent[b.order[1]] > 1) {
    for (const int units : {1, 2, 4}) {
      if (fewest > 1 && units * unit <= std::max(unit, shortest_line / 4)) attempt(shortest_line + units * unit, 0);
    }
  }
  if (b.extent[b.order[2]] > 1) {
    const int most = std::min(bank_row - 1, std::max(unit, line * b.extent[b.order[1]] / 4));
    for (int padding = unit; padding <= most && fewest > 1; padding *= 2) attempt(line, padding);
  }
  set_pitches(b, line, plane_padding);
}

/// The padding step that keeps lines aligned for vector accesses without making a short line much longer.
template <int Axes>
int padding_unit(const kernels::basic_box<Axes>& b, int element_bytes) {
  return std::min(kernels::widest_access / element_bytes,
                  static_cast<int>(std::bit_floor(static_cast<unsigned>(b.extent[b.order[0]]))));
}

/// Sets the widest copies that the array and the box's pitches allow.
template <int Axes>
void set_widths(kernels::basic_box<Axes>& box, const basic_boxed_array<Axes>& array);

/// Offsets a box in shared memory to match its offset in a cache line, unless that misaligns the kernel's own accesses
/// of `used_width` elements. Call it after `set_widths`. A shifted box needs 128 more bytes of shared memory.
template <int Axes>
void shift_if_useful(kernels::basic_box<Axes>& box, const basic_boxed_array<Axes>& array, int used_width);

/// The bytes that the array's first element must be aligned to.
template <int Axes>
int alignment_needed(const kernels::basic_box<Axes>& box, int used_width, int element_bytes) {
  return element_bytes * (box.shifted != 0 ? std::max(used_width, box.edge_width) : box.width);
}

/// The work of copying one box. Its weights are fixed, and no part of the launch model, because they decide the
/// padding: a table's entry must mean the same kernel under every model.
struct copy_work {
  double bytes = 0, cached_bytes = 0, instructions = 0, access_cycles = 0;
  double serial_loads = 0;  ///< Batches of loads that a thread waits for, since `cp.async` cannot copy 2 bytes.
  double stored_bytes = 0;  ///< A block keeps its place on the SM until they have left.

  [[nodiscard]] block_counts counts() const {
    return {.bytes = bytes,
            .cached_bytes = cached_bytes,
            .events = {{"copy.instruction", instructions},
                       {"copy.access_cycle", access_cycles},
                       {"copy.serial_load", serial_loads},
                       {"copy.stored_byte", stored_bytes}}};
  }
};

/// An average over the interior boxes and those that overhang the array.
template <int Axes>
copy_work copy_cost(const kernels::basic_box<Axes>& box, const basic_boxed_array<Axes>& array, int threads,
                    bool inwards);

/// Pads a box if its bank conflicts, which `conflicts` gives in cycles, cost more than the padding adds to the copies.
/// Then sets its vector widths, and shifts it if `may_shift`.
template <int Axes, class Conflicts>
void pad_and_widen(kernels::basic_box<Axes>& b, const basic_boxed_array<Axes>& array, int threads, bool inwards,
                   bool may_shift, const Conflicts& conflicts) {
  const auto cycles = [&] {
    b.shifted = 0;
    set_widths(b, array);
    if (may_shift) shift_if_useful(b, array, 1);
    const copy_work copy = copy_cost(b, array, threads, inwards);
    return conflicts() +
           static_cast<int>(copy.access_cycles + copy.instructions / 4 + (copy.bytes + copy.cached_bytes / 4) / 32);
  };
  int fewest = cycles();
  if (conflicts() == 0) return;
  kernels::basic_box<Axes> best = b;
  for (const int unit : {padding_unit(b, array.element_bytes), 1}) {
    pad_against_conflicts(b, unit, array.element_bytes, cycles);
    if (const int count = cycles(); count < fewest) {
      fewest = count;
      best = b;
    }
  }
  b = best;
}

}  // namespace warpnest::core
