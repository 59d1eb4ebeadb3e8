/// The solvers that take any number of sweeps, one after another.
#include <algorithm>
#include <set>

#include "host/core/composition.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "host/ops/lines/solvers.hpp"

namespace warpnest::ops::lines {
namespace {

/// The sweeps whose kernel the tuner may choose, and how far down the model's ranking it looks.
constexpr std::size_t tuned_sweeps = 3;
constexpr std::size_t deepest_choice = 6;

/// Each of those has three values: a place in this list, and then that kernel's own, or zeros.
constexpr std::array<std::string_view, 5> sweep_kernels{"plain", "registers", "tiles", "dense", "clusters"};
constexpr std::size_t values_of_sweep = 3;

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

void set_sweep(core::parameters& values, std::size_t sweep, const core::design& chosen) {
  const auto mine = std::span(values).subspan(sweep * values_of_sweep, values_of_sweep);
  std::ranges::fill(mine, 0);
  mine[0] = static_cast<int>(std::ranges::find(sweep_kernels, chosen.kernel->name) - sweep_kernels.begin());
  std::ranges::copy(chosen.values, mine.begin() + 1);
}

/// The model's favourites, and then the same with one sweep changed.
std::vector<core::parameters> propose_sweeps(const problem& task, const core::device_info& device) {
  if (task.canonical().size() < 2) return {};
  core::parameters favourites(tuned_sweeps * values_of_sweep);
  std::vector<std::vector<core::design>> rankings;
  for (std::size_t i = 0; i < std::min(task.canonical().size(), tuned_sweeps); ++i) {
    if (rankings.emplace_back(core::ranked_designs(task.sweep(i), device)).empty()) return {};
    set_sweep(favourites, i, rankings[i].front());
  }
  std::vector<core::parameters> proposals;
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    std::set<const core::solver*> seen;
    for (std::size_t place = 0; place < rankings[i].size(); ++place) {
      const core::design& each = rankings[i][place];
      const bool leads_its_kernel = seen.insert(each.kernel).second && each.kernel->sort != kernel_sort::plain;
      if (leads_its_kernel || place < deepest_choice) set_sweep(proposals.emplace_back(favourites), i, each);
    }
  }
  return proposals;
}

std::optional<core::design> design_sweep(const problem& task, const core::device_info& device,
                                         const core::parameters& values, std::size_t sweep) {
  if (sweep >= tuned_sweeps) {
    std::vector<core::design> ranking = core::ranked_designs(task.sweep(sweep), device);
    return ranking.empty() ? std::nullopt : std::optional(std::move(ranking.front()));
  }
  const auto mine = values.begin() + static_cast<index_t>(sweep * values_of_sweep);
  if (mine[0] >= std::ssize(sweep_kernels)) return std::nullopt;
  const core::solver& kernel = *operation().find_solver(sweep_kernels[mine[0]]);
  return core::assess(task.sweep(sweep), device, kernel, {mine + 1, mine + 1 + std::ssize(kernel.parameter_names)});
}

std::optional<core::recipe> design_sweeps(const problem& task, const core::device_info& device,
                                          const core::parameters& values) {
  if (task.canonical().size() < 2) return std::nullopt;
  std::vector<core::recipe> parts;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < task.canonical().size(); ++i) {
    std::optional<core::design> part = design_sweep(task, device, values, i);
    if (!part) return std::nullopt;
    names.push_back(part->name());
    parts.push_back(std::move(part->steps));
  }
  core::recipe all = one_after_another(task, std::move(parts));
  all.order = core::join(names, ", then ");
  return all;
}

}  // namespace

core::solver sweeps_solver() {
  return {"sweeps",
          2,
          kernel_sort::specialised,
          {"kernel1", "lines1", "segment1", "kernel2", "lines2", "segment2", "kernel3", "lines3", "segment3"},
          core::downcasting(propose_sweeps),
          core::downcasting(design_sweeps)};
}

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

}  // namespace warpnest::ops::lines
