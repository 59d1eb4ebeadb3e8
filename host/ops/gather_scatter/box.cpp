#include "host/ops/gather_scatter/box.hpp"

#include <cmath>

#include "host/plan/problem.hpp"

namespace warpnest::ops::gather_scatter {

box_mesh box_mesh::like(const mesh_summary& mesh) {
  box_mesh best{.masked = mesh.masked > 0, .slots = mesh.slots};
  index_t least = std::numeric_limits<index_t>::max();
  for (index_t n = 2; n <= 32 && mesh.points > 0; ++n) {
    const index_t side =
        std::max<index_t>(1, static_cast<index_t>(std::cbrt(static_cast<double>(mesh.points) + 0.5)) / n);
    const box_mesh box{
        n, {std::max<index_t>(1, mesh.points / (n * n * n * side * side)), side, side}, best.masked, best.slots};
    const mesh_summary its = box.summary();
    if (const index_t distance = std::abs(its.points - mesh.points) + std::abs(its.copies - mesh.copies);
        distance < least) {
      least = distance;
      best = box;
    }
  }
  return best;
}

mesh_summary box_mesh::summary() const {
  if (std::ranges::min(elements) == 0) {
    if (slots > 0) refuse("gather_scatter: an empty box has no points to share");
    return {};
  }
  double size = 1;
  for (const index_t count : elements) size *= static_cast<double>(count) * static_cast<double>(n);
  if (size > max_numbered_points)
    core::throw_error(errc::limit_exceeded, "gather_scatter: the box has over {} points", max_numbered_points);
  index_t points = 1, lone = 1, distinct = 1, inside = 1;
  for (const index_t count : elements) {
    points *= count * n;
    lone *= count * n - 2 * (count - 1);
    distinct *= count * (n - 1) + 1;
    inside *= count * n - 2;
  }
  const index_t copies = points - lone, shared = std::min(slots, distinct);
  return {.points = points,
          .groups = distinct - lone,
          .copies = copies,
          .masked = masked ? points - inside : 0,
          .entries = round_up<index_t>(copies + copies / 24, kernels::slice_entries),
          .slots = slots,
          .shared = shared,
          .shared_copies = shared * points / distinct};
}

global_numbering box_mesh::numbering(const context& ctx) const {
  return core::within_host_memory("gather_scatter: the numbering", [&] {
    std::vector<std::int64_t> numbers(summary().points);
    numbering_options options{.rank = 1};
    index_t distinct = 1;
    for (index_t point = 0; point < std::ssize(numbers); ++point) {
      index_t element = point / (n * n * n), within = point % (n * n * n);
      bool is_on_surface = false;
      numbers[point] = distinct = 1;
      for (int axis = 2; axis >= 0; --axis) {
        const index_t last = elements[axis] * (n - 1), place = element % elements[axis] * (n - 1) + within % n;
        numbers[point] += place * distinct;
        is_on_surface = is_on_surface || place == 0 || place == last;
        distinct *= last + 1;
        element /= elements[axis];
        within /= n;
      }
      if (masked && is_on_surface) options.masked.push_back(point);
    }
    for (index_t slot = 0; slot < slots; ++slot) {
      options.shared_numbers.push_back(1 + slot % distinct);
      options.shared_ranks.push_back(slot < distinct ? 0 : 1 + slot / distinct);
    }
    return global_numbering(ctx, numbers, options);
  });
}

}  // namespace warpnest::ops::gather_scatter
