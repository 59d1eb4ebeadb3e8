/// The implementation of `launch_for`.
#include "host/ops/launch/problem.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"

namespace warpnest {
namespace {

ops::launch::callers_kernel inspect(const core::runtime& rt, const void* kernel) {
  if (rt.kind == context_kind::reference)
    throw error(errc::no_device, "launch_for: the reference context has no GPU to launch on");
  if (kernel == nullptr) core::refuse("launch_for: kernel is a null pointer");
  if (rt.kind == context_kind::described) return {};
  const core::device_scope current(rt.cuda);
  const core::relaxed_capture_scope relaxed;
  cudaFuncAttributes attributes{};
  core::check(cudaFuncGetAttributes(&attributes, kernel), "asking about the __global__ function given to launch_for");
  return {{kernel, attributes.numRegs, static_cast<int>(attributes.sharedSizeBytes)}, attributes.maxThreadsPerBlock};
}

}  // namespace

launch_config detail::launch_for(const context& ctx, const void* kernel, index_t items, const launch_options& options) {
  core::context_state& state = ctx.state();
  const request call{launch_operation(),
                     {},
                     {reinterpret_cast<std::intptr_t>(kernel), items, options.block, options.shared_bytes,
                      options.shared_bytes_per_thread},
                     {},
                     options.name};
  const core::shared_plan kept = state.kept_plan(call, [&](const request& sized) {
    return ops::launch::make_problem(inspect(*state.runtime, kernel), sized.options[1].value, options);
  });
  const launch_report& chosen = kept->report().launches.front();
  return {static_cast<unsigned>(chosen.grid), static_cast<unsigned>(chosen.block),
          static_cast<std::size_t>(options.shared_bytes + options.shared_bytes_per_thread * chosen.block),
          kept->report().chosen_by};
}

}  // namespace warpnest
