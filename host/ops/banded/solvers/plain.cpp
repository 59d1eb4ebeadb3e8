/// The solver that pivots on every line.
#include "host/ops/banded/solvers.hpp"

namespace warpnest::ops::banded {
namespace {

index_t window_of(const form& f) { return index_t{f.band.below() + 1} * (f.band.row_of_u() + 1); }

core::recipe recipe_of(const problem& task, const core::device_info& device) {
  const form& f = task;
  const pivot_team team(f, device, f.lines.count, index_t{f.length()} + f.band.below() + 1);
  const double rows = static_cast<double>(ceil_div<index_t>(f.lines.count, team.workers)) * f.length();
  const double entries = rows * static_cast<double>(window_of(f));
  const int threads = kernels::banded_pivot_threads;
  constexpr double in_a_division = 14;  // With the comparisons that go with it.
  const double factors = 2.0 * (f.band.row_of_u() + 1);
  const core::launch_spec spec{
      .threads = threads,
      .pieces = team.blocks(),
      .counts = {.bytes = threads * (rows * (f.band.diagonals() + 2 + factors) + 3 * entries) * f.element_bytes(),
                 .unit = core::unit_of(f.type),
                 .products =
                     threads * (entries + rows * (f.band.below() + 1) * in_a_division) * core::products_in(f.type),
                 .events = {{"banded.plain.entry", entries * threads / warp_lanes},
                            {"banded.plain.serial_entry", entries},
                            {"banded.plain.serial_row", rows}}},
      .memory_bytes = task.work().bytes + factors * f.bytes_of(f.x())};
  return number_types::dispatch(f.type, [&]<class T>(T) {
    core::recipe made{.launches = {spec},
                      .enqueue =
                          [f, team](std::span<const core::launch> launches, const core::call& args) {
                            kernels::banded_args<T> g = f.bind<T>(args);
                            g.factors = static_cast<T*>(args.workspace);
                            g.workers = team.workers;
                            launches[0](g, args.stream);
                          },
                      .workspace_bytes = team.bytes};
    made.launches[0].source = kernels::banded_instances<T>::plain();
    return made;
  });
}

}  // namespace

pivot_team::pivot_team(const form& f, const core::device_info& device, index_t lines, index_t rows) {
  // With the rest of the workspace, this stays within what an idle context keeps.
  constexpr index_t most_bytes = 48 << 20, most_per_sm = kernels::banded_pivot_blocks * kernels::banded_pivot_threads;
  const index_t each = rows * (f.band.row_of_u() + 1) * f.element_bytes();
  index_t count = std::min(most_bytes / each, most_per_sm * device.sm_count);
  if (count > warp_lanes) count -= count % warp_lanes;
  // The workers take equal numbers of lines, so that no last round is left to a few.
  if (count > warp_lanes && lines > count)
    count = round_up<index_t>(ceil_div(lines, ceil_div(lines, count)), warp_lanes);
  workers = static_cast<int>(std::max<index_t>(1, std::min(count, lines)));
  bytes = workers * each;
}

core::solver plain_solver() {
  return core::untuned_solver<problem>{.name = "plain", .sort = kernel_sort::plain, .recipe = recipe_of};
}

}  // namespace warpnest::ops::banded
