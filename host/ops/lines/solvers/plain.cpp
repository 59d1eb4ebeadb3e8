/// The solver that launches `lines_plain` once for each sweep.
#include "host/ops/lines/solvers.hpp"

namespace warpnest::ops::lines {
namespace {

core::recipe plain_sweep(const form& f) {
  constexpr int threads = kernels::lines_plain_threads;
  const double length = f.structure.length, warps = 1.0 * threads / warp_lanes;
  const double entries =
      length * (4 + 2.0 * f.structure.width + 2.0 * f.structure.border) + 2.0 * f.structure.edge * f.structure.edge;
  const double lines_touched =
      std::clamp(std::abs(static_cast<double>(f.across[0].stride[kernels::line_out])) * 2, 2.0, 32.0);
  const core::block_counts cost{.bytes = threads * length * 6 * f.element_bytes(),
                                .unit = core::unit_of(f.type),
                                .products = threads * entries,
                                .events = {{"lines.plain.row", warps * length},
                                           {"lines.plain.entry", warps * entries},
                                           {"lines.plain.line", warps * length * lines_touched},
                                           {"lines.plain.serial_row", length},
                                           {"lines.plain.serial_entry", entries}}};
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    return core::recipe{
        .launches = {{kernels::lines_instances<T>::plain(), threads, 0, ceil_div<index_t>(f.lines(), threads), true,
                      cost, 2 * f.bytes()}},
        .enqueue =
            [f, places = core::collapse(f.across)](std::span<const core::launch> launches, const core::call& args) {
              const kernels::lines_args<T> g = f.bind<T>(args, places);
              launches[0].with_addresses({&g, static_cast<const void*>(&args.workspace)}, args.stream);
            },
        .workspace_bytes = f.lines() * f.structure.length * sizeof(T)};
  });
}

core::recipe recipe_of(const problem& task, const core::device_info& /*device*/) {
  std::vector<core::recipe> parts;
  for (const form& f : task.canonical()) parts.push_back(plain_sweep(f));
  return one_after_another(task, std::move(parts));
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{.name = "plain", .sort = kernel_sort::plain, .recipe = recipe_of};
}

}  // namespace warpnest::ops::lines
