#include "host/plan/program.hpp"

#include "cuda/common/fence.hpp"
#include "host/jit/kernel_cache.hpp"
#include "host/model/launch_model.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

resolved_kernel resolve_on_gpu(const runtime& rt, const launch_spec& spec, std::vector<loaded_kernel>& held) {
  const auto* precompiled = std::get_if<kernels::instance>(&spec.source);
  const void* function = precompiled != nullptr
                             ? precompiled->function
                             : held.emplace_back(load_kernel(rt.cuda, rt.device.code(), rt.options.cache_dir,
                                                             std::get<specialisation>(spec.source)))
                                   .get();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, function), "loading a kernel");
  const int static_bytes = static_cast<int>(attributes.sharedSizeBytes);
  if (spec.shared_bytes > attributes.maxDynamicSharedSizeBytes) {
    // Every plan that uses this kernel shares the attribute, so it is only ever set to the device's maximum.
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               rt.device.shared_bytes_per_block - static_bytes),
          "raising a kernel's limit on shared memory");
  }
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, spec.threads, spec.shared_bytes),
        "asking for a kernel's occupancy");
  return {function,
          precompiled != nullptr ? nullptr : held.back(),
          {spec.threads, attributes.numRegs, static_bytes, spec.shared_bytes},
          resident,
          attributes.ptxVersion};
}

resolved_kernel resolve_described(const runtime& rt, const launch_spec& spec) {
  block_resources block = resources_of(spec);
  if (const auto* source = std::get_if<specialisation>(&spec.source)) {
    const kernel_binary binary = cached_binary(rt.options.cache_dir, *source, rt.device.code());
    if (binary.registers > 0) block.registers = binary.registers;
    block.static_shared_bytes = binary.static_shared_bytes;
  }
  return {nullptr, {}, block, resident_blocks(rt.device, block)};
}

std::string key_of(const launch_spec& spec) {
  std::string key = std::string(bytes_of(spec.threads)).append(bytes_of(spec.shared_bytes));
  const auto* source = std::get_if<specialisation>(&spec.source);
  if (source == nullptr) return key.append(bytes_of(std::get<kernels::instance>(spec.source).function));
  return key.append(source->kernel)
      .append(bytes_of(source->type, source->conjugated))
      .append(reinterpret_cast<const char*>(source->constants.data()), source->constants.size() * sizeof(int));
}

resolved_kernel resolve(const runtime& rt, const launch_spec& spec, std::vector<loaded_kernel>& held) {
  const bool live = rt.kind == context_kind::gpu;
  const std::string key = key_of(spec);
  if (const auto known = rt.resolved.find(key)) {
    if (!live || std::holds_alternative<kernels::instance>(spec.source)) return *known;
    if (loaded_kernel loaded = known->loaded.lock()) {
      held.push_back(std::move(loaded));
      return *known;
    }
    rt.resolved.drop_if([&](const resolved_kernel& each) { return &each == known.get(); });
  }
  const auto made =
      std::make_shared<const resolved_kernel>(live ? resolve_on_gpu(rt, spec, held) : resolve_described(rt, spec));
  rt.resolved.add(key, made);
  return *made;
}

resolved_kernel resolve_evenly(const runtime& rt, launch_spec& spec, std::vector<loaded_kernel>& held) {
  resolved_kernel crowded = resolve(rt, spec, held);
  spread_evenly(rt.device, spec, crowded.block, crowded.resident);
  return spec.shared_bytes == crowded.block.dynamic_shared_bytes ? crowded : resolve(rt, spec, held);
}

}  // namespace

program::program(const runtime& rt, recipe from) : steps(std::move(from)) {
  const bool live = rt.kind == context_kind::gpu;
  const device_info& device = rt.device;
  for (launch_spec& spec : steps.launches) {
    const auto [function, owner, block, resident, compiled_for] = resolve_evenly(rt, spec, loaded);
    if (resident == 0) throw_error(errc::compile_failed, "a compiled kernel does not fit an SM of {}", device.name);
    const index_t grid = grid_of(device, spec, resident);
    launches.push_back(
        {function, static_cast<unsigned>(grid), static_cast<unsigned>(spec.threads),
         static_cast<unsigned>(spec.shared_bytes),
         spec.dependent_launch && device.can().dependent_launch && capabilities_of(compiled_for).dependent_launch,
         static_cast<unsigned>(spec.cluster_blocks)});
    if (launches.back().dependent_launch && capabilities_of(compiled_for).early_trigger && !device.can().early_trigger)
      fence = launch{kernels::fence_kernel().function, 1, 1};
    if (live && !launches.back().has_room_for_cluster())
      throw no_room_for_cluster(errc::compile_failed,
                                formatted("a compiled kernel's cluster does not fit {}", device.name));
    reports.push_back({.grid = grid,
                       .block = spec.threads,
                       .shared_bytes = block.static_shared_bytes + block.dynamic_shared_bytes,
                       .registers = block.registers,
                       .blocks_per_sm = resident,
                       .occupancy = static_cast<double>(resident) * spec.threads / device.threads_per_sm,
                       .waves = static_cast<double>(grid) / resident / device.sm_count});
  }
  if (live && steps.prepare) steps.workspace_bytes += steps.prepare();
  if (live && steps.workspace_bytes > 0) static_cast<void>(rt.pool());
}

bool program::has_room_on(cudaStream_t stream) const {
  return std::ranges::all_of(launches, [stream](const launch& each) {
    return each.cluster_blocks == 1 || holds_in_context_of(stream, [&each] { return each.has_room_for_cluster(); });
  });
}

void program::derive(call& args) const {
  for (std::size_t i = 0; i < steps.derived.size(); ++i)
    args.derived.at(i) = args.constant<constant_data>().derived(steps.derived[i]);
}

}  // namespace warpnest::core
