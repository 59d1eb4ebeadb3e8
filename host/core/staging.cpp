#include "host/core/staging.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

namespace warpnest::core {
namespace {

using kernels::box;
using kernels::line_bytes;
using kernels::warp_lanes;
using kernels::widest_access;

constexpr double sector_bytes = 32;

/// The elements of the box that follow each other in global memory, from its corner on.
index_t contiguous_run(const box& b, const boxed_array& array) {
  index_t run = 1;
  for (const int axis : b.order) {
    if (b.extent[axis] > 1 && array.stride[axis] != run) break;
    run *= b.extent[axis];
  }
  return run;
}

bool corners_are_multiples(const boxed_array& array, int width) {
  for (int axis = 0; axis < 3; ++axis) {
    const bool several_boxes = array.extent[axis] > array.box_extent[axis];
    if (several_boxes && array.stride[axis] % width * array.box_extent[axis] % width != 0) return false;
  }
  return true;
}

bool corners_are_aligned(const boxed_array& array, int width) {
  return width * array.element_bytes <= array.alignment && corners_are_multiples(array, width);
}

/// Whether accesses of this width never straddle two lines, even where the box overhangs the array.
bool lines_allow(const box& b, const boxed_array& array, int width) {
  const auto [fast, middle, slow] = b.order;
  const auto starts_aligned = [&](int axis) { return b.extent[axis] == 1 || array.stride[axis] % width == 0; };
  return array.stride[fast] == 1 && b.extent[fast] % width == 0 && array.extent[fast] % width == 0 &&
         starts_aligned(middle) && starts_aligned(slow) && width <= aligned_width(b, array.element_bytes);
}

}  // namespace

box dense_box(const boxed_array& array) {
  box b{};
  std::ranges::copy(array.box_extent, b.extent);
  std::ranges::copy(std::array{0, 1, 2}, b.order);
  std::ranges::sort(b.order, {}, [&](int axis) {
    return std::tuple(b.extent[axis] == 1, array.stride[axis] == 0, std::abs(array.stride[axis]), axis);
  });
  b.packed = contiguous_run(b, array) == b.volume() ? 1 : 0;
  set_pitches(b, b.extent[b.order[0]], 0);
  return b;
}

void set_pitches(box& box, int line, int plane_padding) {
  const auto [fast, middle, slow] = box.order;
  // An axis of extent 1 gets pitch 0, so that an input which the whole group shares is staged once.
  box.pitch[fast] = box.extent[fast] > 1 ? 1 : 0;
  box.pitch[middle] = box.extent[middle] > 1 ? line : 0;
  box.pitch[slow] = box.extent[slow] > 1 ? line * box.extent[middle] + plane_padding : 0;
}

int aligned_width(const box& box, int element_bytes) {
  const auto bits =
      static_cast<unsigned>(box.pitch[box.order[1]] | box.pitch[box.order[2]] | widest_access / element_bytes);
  return 1 << std::countr_zero(bits);
}

void set_widths(box& box, const boxed_array& array) {
  box.width = box.edge_width = 1;
  for (int width = 2; width * array.element_bytes <= widest_access && corners_are_aligned(array, width); width *= 2) {
    if (lines_allow(box, array, width)) {
      box.width = box.edge_width = width;
    } else if (box.packed != 0 && box.dense() && box.volume() % width == 0) {
      box.width = width;
    }
  }
}

void shift_if_useful(box& box, const boxed_array& array, int used_width) {
  const int line = line_bytes / array.element_bytes;
  const bool on_lines = array.alignment == widest_access && corners_are_multiples(array, line);
  if (box.packed == 0 || !box.dense() || on_lines || box.volume() < 4 * line || !corners_are_aligned(array, used_width))
    return;
  box.shifted = 1;
  box.width = widest_access / array.element_bytes;
}

int alignment_needed(const box& box, int used_width, int element_bytes) {
  return element_bytes * (box.shifted != 0 ? std::max(used_width, box.edge_width) : box.width);
}

piece_cost copy_cost(const box& box, const boxed_array& array, int threads, bool whole, bool inwards) {
  // The coefficients here were fitted with the launch model's constants.
  const int width = whole ? box.width : box.edge_width;
  const int access_bytes = width * array.element_bytes;
  const bool shifted = whole && box.shifted != 0;
  const double accesses = std::ceil(static_cast<double>(box.volume()) / (width * warp_lanes)) + (shifted ? 1 : 0);
  const bool whole_lines = threads * width % box.extent[box.order[0]] == 0 && box.extent[box.order[2]] == 1;
  double instructions = whole ? 1.5 : 16;
  if (!box.dense() || box.packed == 0) instructions += whole_lines ? 1 : 10;
  if (box.packed == 0) instructions += whole_lines ? 1.5 : 2.5;

  // Memory moves in sectors, and a run that starts anywhere wastes most of one.
  const auto run_bytes = static_cast<double>(contiguous_run(box, array) * array.element_bytes);
  const double bytes = static_cast<double>(box.volume()) * array.element_bytes;
  const double gap_bytes =
      std::min(sector_bytes, std::abs(static_cast<double>(array.stride[box.order[0]])) * array.element_bytes);
  double moved =
      run_bytes == array.element_bytes ? box.volume() * gap_bytes : bytes / run_bytes * (run_bytes + 16 - access_bytes);
  if (inwards && access_bytes == widest_access && !box.dense()) {
    // A copy past the L1 cache asks again for each row of shared memory that a cache line lands in.
    const int pitches = box.pitch[box.order[1]] | box.pitch[box.order[2]];
    moved += bytes * (pitches * array.element_bytes % 32 != 0 ? 0.4 : 0.03);
  }
  moved += bytes * (inwards ? 0.04 : 0.02) * (static_cast<double>(widest_access) / access_bytes - 1);
  return {.bytes = moved,
          .cached_bytes = inwards && access_bytes < widest_access ? bytes : 0,
          .instructions = accesses * instructions + (shifted ? 8.0 * threads / warp_lanes : 0),
          .access_cycles = accesses + 0.7 * moved / line_bytes};
}

}  // namespace warpnest::core
