#include "host/ops/gather_scatter/problem.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

using kernels::gather_threads;

constexpr double warps = static_cast<double>(gather_threads) / warp_lanes;

/// Both kernels stride over the grid, so the count of threads need only be an estimate.
core::recipe launching(const problem& task, bool in_slices, index_t threads, index_t indices,
                       core::block_counts counts) {
  const form& f = task.canonical();
  const index_t blocks = std::max<index_t>(1, ceil_div<index_t>(threads, gather_threads));
  const double bytes = task.work().bytes + static_cast<double>(indices * sizeof(int));
  counts.bytes = bytes / static_cast<double>(blocks);
  return field_types::dispatch(f.type, [&]<class T>(T) {
    using instances = kernels::gather_instances<T>;
    return core::single_launch<T>(f, {.source = in_slices ? instances::slices(f.op) : instances::plain(),
                                      .threads = gather_threads,
                                      .pieces = blocks,
                                      .counts = counts,
                                      .memory_bytes = bytes,
                                      .dependent_launch = true});
  });
}

core::recipe plain_recipe(const problem& task, const core::device_info& /*device*/) {
  const form& f = task.canonical();
  const mesh_summary& mesh = f.mesh;
  const bool is_local = f.stage == gather_stage::local;
  const index_t items = is_local ? mesh.groups + mesh.masked : f.stage == gather_stage::pack ? mesh.slots : mesh.shared;
  const index_t copies = is_local ? mesh.copies + mesh.masked : mesh.shared_copies + mesh.slots;
  // A warp waits for its longest group, which is taken to have twice the mean length.
  const double steps = 2.0 * f.fields * static_cast<double>(copies) / std::max(1.0, static_cast<double>(items));
  return launching(task, false, items, items + copies,
                   {.events = {{"gather_scatter.plain.block", 1},
                               {"gather_scatter.plain.serial_copy", steps},
                               {"gather_scatter.plain.copy", warps * steps * f.places.loops}}});
}

core::recipe slices_recipe(const problem& task, const core::device_info& /*device*/) {
  const form& f = task.canonical();
  const mesh_summary& mesh = f.mesh;
  const index_t in_long_groups = std::max<index_t>(0, mesh.copies - mesh.entries);
  return launching(task, true, std::max((mesh.entries + in_long_groups) / kernels::lane_entries, mesh.masked),
                   mesh.entries * kernels::slice_words / kernels::slice_entries + in_long_groups + mesh.masked,
                   {.events = {{"gather_scatter.slices.block", 1},
                               {"gather_scatter.slices.serial_field", 1.0 * f.fields},
                               {"gather_scatter.slices.entry", warps * kernels::lane_entries * f.fields}}});
}

}  // namespace

std::vector<core::solver> solvers(gather_stage stage) {
  using solver = core::untuned_solver<problem>;
  const solver plain{.name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe};
  if (stage != gather_stage::local) return {plain};
  return {solver{.name = "slices",
                 .sort = kernel_sort::general,
                 .is_legal = [](const form& f, const core::device_info& /*device*/) { return f.places.loops == 1; },
                 .recipe = slices_recipe},
          plain};
}

}  // namespace warpnest::ops::gather_scatter
