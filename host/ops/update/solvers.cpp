#include "cuda/update/args.hpp"
#include "host/core/dtype.hpp"
#include "host/ops/update/problem.hpp"

namespace warpnest::ops::update {
namespace {

using kernels::update_threads;
using kernels::widest_access;

template <class T>
core::recipe recipe_for(const problem& task, int width) {
  const core::loops& nest = task.nest();
  const kernels::loop_nest collapsed = core::collapse(nest, width);
  const int tail = nest.empty() ? 0 : static_cast<int>(nest.front().extent % width);
  const int unroll = kernels::update_unroll(width);
  const index_t pieces = std::max<index_t>(1, kernels::ceil_div<index_t>(collapsed.count, update_threads * unroll));
  const double bytes = task.work().bytes;
  const double warps = static_cast<double>(update_threads) / kernels::warp_lanes;

  core::recipe steps;
  steps.alignment = width > 1 ? widest_access : 1;
  steps.launches.push_back(
      {.source = kernels::update_instances<T>::update(task.is_fill(), width > 1),
       .threads = update_threads,
       .pieces = pieces,
       .cost = {.bytes = bytes / static_cast<double>(pieces),
                .instructions = warps * (50 + unroll * (16 + 3 * width + 24 * collapsed.divisions))},
       .memory_bytes = bytes,
       .overlaps_previous = true});
  steps.enqueue = [collapsed, tail, is_fill = task.is_fill()](std::span<const core::launch> launches,
                                                              const core::call& args) {
    launches[0](kernels::update_args<T>{collapsed, tail, static_cast<const T*>(args.data[0]),
                                        static_cast<T*>(args.data[is_fill ? 0 : 1]), core::typed<T>(args.alpha),
                                        core::typed<T>(args.beta)},
                args.stream);
  };
  return steps;
}

template <bool Wide>
std::optional<core::recipe> design(const problem& task, const core::device_info& /*device*/,
                                   const core::parameters& /*values*/) {
  const int width = Wide ? widest_access / core::size_of(task.type()) : 1;
  const core::loops& nest = task.nest();
  // Only a single line may end inside a pack.
  if (Wide && (task.alignment() < widest_access || !core::starts_on_packs(nest, 0, task.is_fill() ? 0 : 1, width) ||
               (nest.size() > 1 && nest.front().extent % width != 0))) {
    return std::nullopt;
  }
  return core::with_type(task.type(), [&]<class T>(T) { return recipe_for<T>(task, width); });
}

}  // namespace

std::vector<core::solver> solvers() {
  return {{"wide", 1, kernel_sort::general, {}, core::no_parameters, core::downcasting(design<true>)},
          {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design<false>)}};
}

}  // namespace warpnest::ops::update
