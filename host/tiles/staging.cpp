#include "host/tiles/staging.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "host/model/launch_model.hpp"

namespace warpnest::core {
namespace {

using kernels::basic_box;
using kernels::line_bytes;
using kernels::warp_lanes;
using kernels::widest_access;

template <int Axes>
bool corners_are_multiples(const basic_boxed_array<Axes>& array, int width) {
  for (int axis = 0; axis < Axes; ++axis) {
    const bool several_boxes = array.extent[axis] > array.box_extent[axis];
    if (several_boxes && array.stride[axis] % width * array.box_extent[axis] % width != 0) return false;
  }
  return array.other_strides % width == 0;
}

template <int Axes>
bool corners_are_aligned(const basic_boxed_array<Axes>& array, int width) {
  return width * array.element_bytes <= array.alignment && corners_are_multiples(array, width);
}

/// Whether vector accesses of this width stay within one line of the box, even where the box overhangs the array.
template <int Axes>
bool lines_allow(const basic_box<Axes>& b, const basic_boxed_array<Axes>& array, int width) {
  const int fast = b.order[0];
  const auto starts_aligned = [&](int axis) { return b.extent[axis] == 1 || array.stride[axis] % width == 0; };
  return array.stride[fast] == 1 && b.extent[fast] % width == 0 && array.extent[fast] % width == 0 &&
         std::all_of(b.order + 1, b.order + Axes, starts_aligned) && width <= aligned_width(b, array.element_bytes);
}

/// The bitwise OR of the shared-memory pitches between lines, whose lowest set bit gives their common alignment.
template <int Axes>
int line_pitches(const basic_box<Axes>& b) {
  int bits = 0;
  for (int level = 1; level < Axes; ++level) bits |= b.pitch[b.order[level]];
  return bits;
}

/// The work of copying one box. Unless the box is `whole`, the block takes the path with bounds checks.
template <int Axes>
copy_work walk_cost(const basic_box<Axes>& box, const basic_boxed_array<Axes>& array, int threads, bool whole,
                    bool inwards) {
  const int width = whole ? box.width : box.edge_width;
  const int access_bytes = width * array.element_bytes;
  const bool shifted = whole && box.shifted != 0;
  const double accesses = std::ceil(static_cast<double>(box.volume()) / (width * warp_lanes)) + (shifted ? 1 : 0);
  const bool whole_lines = threads * width % box.extent[box.order[0]] == 0 && box.volume(2) == 1;
  double instructions = whole ? 1.5 : 16;
  if (!box.dense() || box.packed == 0) instructions += whole_lines ? 1 : 10;
  if (box.packed == 0) instructions += whole_lines ? 1.5 : 2.5;

  // Global memory moves in 32-byte sectors, and a contiguous run with an unaligned start wastes most of one.
  const auto run_bytes = static_cast<double>(contiguous_run(box, array) * array.element_bytes);
  const double bytes = static_cast<double>(box.volume()) * array.element_bytes;
  const double gap_bytes =
      std::min(sector_bytes, std::abs(static_cast<double>(array.stride[box.order[0]])) * array.element_bytes);
  double moved =
      run_bytes == array.element_bytes ? box.volume() * gap_bytes : bytes / run_bytes * (run_bytes + 16 - access_bytes);
  if (inwards && access_bytes == widest_access && !box.dense()) {
    // A copy that bypasses L1 requests a cache line again for each row of shared memory that it lands in.
    moved += bytes * (line_pitches(box) * array.element_bytes % 32 != 0 ? 0.4 : 0.03);
  }
  moved += bytes * (inwards ? 0.04 : 0.02) * (static_cast<double>(widest_access) / access_bytes - 1);
  const int loads_in_flight = whole ? 16 : 2;  // As far as cuda/common/walks.cuh unrolls the copy.
  return {
      .bytes = moved,
      .cached_bytes = inwards && access_bytes < widest_access ? bytes : 0,
      .instructions = accesses * instructions + (shifted ? 8.0 * threads / warp_lanes : 0),
      .access_cycles = accesses + 0.7 * moved / line_bytes,
      .serial_loads = inwards && access_bytes < 4 ? std::ceil(accesses * warp_lanes / threads / loads_in_flight) : 0,
      .stored_bytes = inwards ? 0 : moved};
}

}  // namespace

template <int Axes>
index_t contiguous_run(const basic_box<Axes>& b, const basic_boxed_array<Axes>& array) {
  index_t run = 1;
  for (const int axis : b.order) {
    if (b.extent[axis] > 1 && array.stride[axis] != run) break;
    run *= b.extent[axis];
  }
  return run;
}

template <int Axes>
basic_box<Axes> dense_box(const basic_boxed_array<Axes>& array) {
  basic_box<Axes> b{};
  std::ranges::copy(array.box_extent, b.extent);
  std::iota(b.order, b.order + Axes, 0);
  std::ranges::sort(b.order, {}, [&](int axis) {
    return std::tuple(b.extent[axis] == 1, array.stride[axis] == 0, std::abs(array.stride[axis]), axis);
  });
  b.packed = contiguous_run(b, array) == b.volume() ? 1 : 0;
  const auto covers = [&](int axis) { return array.stride[axis] == 0 || b.extent[axis] >= array.extent[axis]; };
  b.is_whole_array = array.other_strides == 0 && std::ranges::all_of(b.order, covers) ? 1 : 0;
  set_pitches(b, b.extent[b.order[0]], 0);
  return b;
}

template <int Axes>
void set_pitches(basic_box<Axes>& box, int line, int plane_padding) {
  // An axis of extent 1 gets pitch 0, so that an input which the whole group shares is staged once.
  int pitch = 1;
  for (int level = 0; level < Axes; ++level) {
    const int axis = box.order[level];
    box.pitch[axis] = box.extent[axis] > 1 ? pitch : 0;
    pitch = level == 0 ? line : pitch * box.extent[axis] + (level == 1 ? plane_padding : 0);
  }
}

template <int Axes>
int aligned_width(const basic_box<Axes>& box, int element_bytes) {
  const auto bits = static_cast<unsigned>(line_pitches(box) | widest_access / element_bytes);
  return 1 << std::countr_zero(bits);
}

template <int Axes>
void set_widths(basic_box<Axes>& box, const basic_boxed_array<Axes>& array) {
  box.width = box.edge_width = 1;
  for (int width = 2; width * array.element_bytes <= widest_access && corners_are_aligned(array, width); width *= 2) {
    if (lines_allow(box, array, width)) {
      box.width = box.edge_width = width;
    } else if (box.packed != 0 && box.dense() && box.volume() % width == 0) {
      box.width = width;
    }
  }
}

template <int Axes>
void shift_if_useful(basic_box<Axes>& box, const basic_boxed_array<Axes>& array, int used_width) {
  const int line = line_bytes / array.element_bytes;
  const bool on_lines = array.alignment == widest_access && corners_are_multiples(array, line);
  if (box.packed == 0 || !box.dense() || on_lines || box.volume() < 4 * line || !corners_are_aligned(array, used_width))
    return;
  box.shifted = 1;
  box.width = widest_access / array.element_bytes;
}

template <int Axes>
copy_work copy_cost(const basic_box<Axes>& box, const basic_boxed_array<Axes>& array, int threads, bool inwards) {
  double whole = 1;
  double inside = 1;
  double count = 1;
  for (int axis = 0; axis < Axes; ++axis) {
    const double boxes = static_cast<double>(array.extent[axis]) / box.extent[axis];
    whole *= std::floor(boxes) / std::ceil(boxes);
    inside *= boxes / std::ceil(boxes);
    count *= std::ceil(boxes);
  }
  const copy_work interior = walk_cost(box, array, threads, true, inwards);
  const copy_work edge = whole < 1 ? walk_cost(box, array, threads, false, inwards) : copy_work{};
  const auto mean = [&](double copy_work::* part) { return whole * interior.*part + (1 - whole) * edge.*part; };
  // A launch ends with its slowest block, so an edge box's waits count in full where the boxes are about one wave.
  constexpr double boxes_of_a_wave = 1000;
  const double edge_share = whole < 1 ? std::clamp(boxes_of_a_wave / count, 1 - whole, 1.0) : 0;
  return {inside * mean(&copy_work::bytes),
          mean(&copy_work::cached_bytes),
          mean(&copy_work::instructions),
          mean(&copy_work::access_cycles),
          std::lerp(interior.serial_loads, edge.serial_loads, edge_share),
          inside * mean(&copy_work::stored_bytes)};
}

template kernels::box dense_box(const boxed_array&);
template index_t contiguous_run(const kernels::box&, const boxed_array&);
template void set_pitches(kernels::box&, int, int);
template int aligned_width(const kernels::box&, int);
template void set_widths(kernels::box&, const boxed_array&);
template void shift_if_useful(kernels::box&, const boxed_array&, int);
template copy_work copy_cost(const kernels::box&, const boxed_array&, int, bool);

template kernels::deep_box dense_box(const deep_boxed_array&);
template index_t contiguous_run(const kernels::deep_box&, const deep_boxed_array&);
template void set_pitches(kernels::deep_box&, int, int);
template int aligned_width(const kernels::deep_box&, int);
template void set_widths(kernels::deep_box&, const deep_boxed_array&);
template void shift_if_useful(kernels::deep_box&, const deep_boxed_array&, int);
template copy_work copy_cost(const kernels::deep_box&, const deep_boxed_array&, int, bool);

}  // namespace warpnest::core
