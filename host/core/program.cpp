#include "host/core/program.hpp"

#include "cuda/common/fence.hpp"
#include "host/core/kernel_cache.hpp"
#include "host/core/launch_model.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

struct resolved_kernel {
  const void* function;
  block_resources block;
  int resident;
  /// The architecture that its source was compiled for, which decides what `wait_for_previous_kernel` does on any GPU.
  int compiled_for = 0;
};

resolved_kernel resolve_on_gpu(const runtime& where, const launch_spec& spec, std::vector<loaded_kernel>& held) {
  const auto* precompiled = std::get_if<kernels::instance>(&spec.source);
  const void* function = precompiled != nullptr
                             ? precompiled->function
                             : held.emplace_back(load_kernel(where, std::get<specialisation>(spec.source))).get();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, function), "loading a kernel");
  const int static_bytes = static_cast<int>(attributes.sharedSizeBytes);
  if (spec.shared_bytes > attributes.maxDynamicSharedSizeBytes) {
    // All users of a kernel share this limit, so it only ever goes to the most there is.
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               where.device.shared_bytes_per_block - static_bytes),
          "raising a kernel's limit on shared memory");
  }
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, spec.threads, spec.shared_bytes),
        "asking for a kernel's occupancy");
  return {
      function, {spec.threads, attributes.numRegs, static_bytes, spec.shared_bytes}, resident, attributes.ptxVersion};
}

resolved_kernel resolve_described(const runtime& where, const launch_spec& spec) {
  block_resources block = resources_of(spec);
  if (const auto* source = std::get_if<specialisation>(&spec.source)) {
    const kernel_binary binary = cached_binary(where.options.cache_dir, *source, where.device.architecture);
    block.registers = binary.registers;
    block.static_shared_bytes = binary.static_shared_bytes;
  }
  return {nullptr, block, resident_blocks(where.device, block)};
}

}  // namespace

program::program(const runtime& where, recipe from) : steps(std::move(from)) {
  const bool live = where.kind == context_kind::gpu;
  const device_info& device = where.device;
  for (launch_spec& spec : steps.launches) {
    spread_evenly(device, spec);
    const auto [function, block, resident, compiled_for] =
        live ? resolve_on_gpu(where, spec, loaded) : resolve_described(where, spec);
    if (resident == 0) throw error(errc::compile_failed, cat("a compiled kernel does not fit an SM of ", device.name));
    const index_t grid = grid_of(device, spec, resident);
    launches.push_back({function, static_cast<unsigned>(grid), static_cast<unsigned>(spec.threads),
                        static_cast<unsigned>(spec.shared_bytes), spec.overlaps_previous && compiled_for >= 90,
                        static_cast<unsigned>(spec.cluster_blocks)});
    if (launches.back().overlaps_previous && compiled_for < 100 && device.architecture >= 100)
      fence = launch{kernels::fence_kernel().function, 1, 1};
    if (live && !launches.back().has_room_for_cluster())
      throw error(errc::compile_failed, cat("a compiled kernel's cluster does not fit ", device.name));
    reports.push_back({.grid = grid,
                       .block = spec.threads,
                       .shared_bytes = block.static_shared_bytes + block.dynamic_shared_bytes,
                       .registers = block.registers,
                       .blocks_per_sm = resident,
                       .occupancy = static_cast<double>(resident) * spec.threads / device.threads_per_sm,
                       .waves = static_cast<double>(grid) / resident / device.sm_count});
  }
  if (live && steps.prepare) steps.workspace_bytes += steps.prepare();
  if (live && steps.workspace_bytes > 0) static_cast<void>(where.pool());
}

void program::derive(call& args) const {
  for (std::size_t i = 0; i < steps.derived.size(); ++i)
    args.derived.at(i) = static_cast<const constant_data*>(args.closure)->derived(steps.derived[i]);
}

}  // namespace warpnest::core
