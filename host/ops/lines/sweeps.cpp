/// The solvers that take any number of sweeps, one after another.
#include <algorithm>

#include "host/core/composition.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "host/ops/lines/solvers.hpp"

namespace warpnest::ops::lines {
namespace {

/// The sweeps whose kernel the tuner may choose, and how far down the model's ranking it looks.
constexpr std::size_t tuned_sweeps = 3;
constexpr int deepest_choice = 6;

core::recipe one_after_another(const problem& task, std::vector<core::recipe> parts) {
  std::vector<core::step> steps;
  for (core::recipe& part : parts) steps.push_back({std::move(part), {{steps.empty() ? 0 : 1}, {1}}});
  return core::in_sequence(std::move(steps), task.operands().front().type);
}

core::recipe plain_sweep(const form& f) {
  constexpr int threads = kernels::lines_plain_threads;
  const double length = f.structure.length, warps = 1.0 * threads / kernels::warp_lanes;
  const double entries =
      length * (4 + 2.0 * f.structure.width + 2.0 * f.structure.border) + 2.0 * f.structure.edge * f.structure.edge;
  const double lines_touched =
      std::clamp(std::abs(static_cast<double>(f.across[0].stride[kernels::line_out])) * 2, 2.0, 32.0);
  const core::piece_cost cost{.bytes = threads * length * 6 * f.element_bytes(),
                              .instructions = warps * (100 * length + 10 * entries),
                              .access_cycles = warps * (4 * entries + 2 * length * lines_touched),
                              .round_trips = 2 * length + entries / 8};
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::recipe{
        .launches = {{kernels::lines_instances<T>::plain(), threads, 0, kernels::ceil_div<index_t>(f.lines(), threads),
                      true, cost, 2 * f.bytes()}},
        .enqueue =
            [f, places = core::collapse(f.across)](std::span<const core::launch> launches, const core::call& args) {
              const kernels::lines_args<T> g = f.bind<T>(args, places);
              launches[0].with_addresses({&g, static_cast<const void*>(&args.workspace)}, args.stream);
            },
        .workspace_bytes = f.lines() * f.structure.length * sizeof(T)};
  });
}

std::optional<core::recipe> design_plain(const problem& task, const core::device_info& /*device*/,
                                         const core::parameters& /*values*/) {
  std::vector<core::recipe> parts;
  for (const form& f : task.canonical()) parts.push_back(plain_sweep(f));
  return one_after_another(task, std::move(parts));
}

std::vector<core::parameters> propose_sweeps(const problem& task, const core::device_info& /*device*/) {
  std::vector<core::parameters> proposals;
  const std::size_t sweeps = std::min(task.canonical().size(), tuned_sweeps);
  for (int choice = 0; choice < deepest_choice && sweeps > 1; ++choice) {
    for (std::size_t i = 0; i < sweeps; ++i) proposals.emplace_back(tuned_sweeps)[i] = choice;
  }
  return proposals;
}

/// Each value is a place in the model's ranking for that sweep.
std::optional<core::recipe> design_sweeps(const problem& task, const core::device_info& device,
                                          const core::parameters& values) {
  if (task.canonical().size() < 2) return std::nullopt;
  std::vector<core::recipe> parts;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < task.canonical().size(); ++i) {
    std::vector<core::design> ranking = core::ranked_designs(task.sweep(i), device);
    const std::size_t choice = i < tuned_sweeps ? values[i] : 0;
    if (choice >= ranking.size()) return std::nullopt;
    names.push_back(ranking[choice].name());
    parts.push_back(std::move(ranking[choice].steps));
  }
  core::recipe all = one_after_another(task, std::move(parts));
  all.order = core::join(names, ", then ");
  return all;
}

}  // namespace

core::solver sweeps_solver() {
  return {"sweeps",
          1,
          kernel_sort::specialised,
          {"first", "second", "third"},
          core::downcasting(propose_sweeps),
          core::downcasting(design_sweeps)};
}

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

}  // namespace warpnest::ops::lines
