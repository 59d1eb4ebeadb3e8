#include "host/core/call_checker.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <limits>

#include "host/core/dtype.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// Device memory can only exist once the driver is loaded, and the reference context must not be what loads it.
bool driver_is_loaded() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

/// Why the context cannot use this memory, or nothing.
std::string unreachable(const runtime& where, const void* pointer) {
  if (where.kind == context_kind::reference)
    return is_device_memory(pointer) ? "is GPU memory, but the reference context works on host memory" : "";
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, pointer), "asking where a pointer leads");
  if (memory.type != cudaMemoryTypeUnregistered && memory.devicePointer == pointer) return {};
  if (memory.type == cudaMemoryTypeDevice) {
    return cat("is memory of GPU ", memory.device, ", which GPU ", where.ordinal, " cannot reach without peer access");
  }
  int reaches_any_page = 0;
  check(cudaDeviceGetAttribute(&reaches_any_page, cudaDevAttrPageableMemoryAccess, where.ordinal),
        "reading the device's properties");
  if (reaches_any_page != 0) return {};
  return "is host memory that the GPU cannot reach; use memory from cudaMalloc, cudaMallocManaged or cudaMallocHost, "
         "or make the call under OpenACC's host_data use_device or OpenMP's use_device_ptr";
}

}  // namespace

bool is_device_memory(const void* pointer) {
  cudaPointerAttributes memory{};
  return driver_is_loaded() && cudaPointerGetAttributes(&memory, pointer) == cudaSuccess &&
         memory.type == cudaMemoryTypeDevice;
}

void check_operands(std::string_view op, const std::vector<operand>& operands) {
  for (const operand& each : operands) {
    if (std::max(each.shape.size(), range_of(each.shape).size()) >
        std::numeric_limits<index_t>::max() / size_of(each.type)) {
      throw error(errc::limit_exceeded,
                  cat(op, ": ", each.name, " is ", to_string(each.shape), ", whose bytes do not fit in 63 bits"));
    }
    if (!each.is_output) continue;
    if (const std::string fault = self_overlap(each.shape); !fault.empty()) {
      refuse(op, ": the output ", each.name, ' ', fault, ", so several results would share an address (", each.name,
             " is ", to_string(each.shape), ')');
    }
  }
}

int checked_alignment(std::string_view op, int alignment, dtype type) {
  if (alignment < 1 || !std::has_single_bit(static_cast<unsigned>(alignment))) {
    refuse(op, ": the alignment is ", alignment, ", but must be a power of two");
  }
  return std::clamp(alignment, size_of(type), kernels::widest_access);
}

call_checker::call_checker(const runtime& where, const problem& task, std::size_t workspace_bytes)
    : where_(where), task_(task), operands_(task.operands()), has_workspace_(workspace_bytes > 0) {
  for (const operand& each : operands_) {
    const offset_range range = range_of(each.shape);
    const int element = size_of(each.type);
    constexpr int pointer = sizeof(void*);
    extents_.push_back(
        each.by_pointers
            ? extent_in_bytes{0, checked_product(each.shape.extent(0), pointer), true, pointer}
            : extent_in_bytes{range.begin * element, range.end * element, is_gapless(each.shape), element});
  }
  if (!operands_.empty()) scalar_bytes_ = size_of(operands_.front().type);
}

call call_checker::bind(std::span<const detail::any_view> views, const detail::any_options& options) const {
  if (views.size() != operands_.size()) {
    std::vector<std::string> names;
    for (const operand& each : operands_) names.push_back(each.name);
    refuse(task_.op().name, ": ", views.size(), " operands came, but the plan is for ", names.size(), ": ",
           join(names, ", "));
  }
  call args{options};
  for (std::size_t i = 0; i < views.size(); ++i) {
    const operand& planned = operands_[i];
    if (views[i].type != planned.type || *views[i].shape != planned.shape) {
      refuse(task_.op().name, ": ", planned.name, " is ", name_of(views[i].type), ' ', to_string(*views[i].shape),
             ", but the plan is for ", name_of(planned.type), ' ', to_string(planned.shape));
    }
    args.data[i] = const_cast<void*>(views[i].data);
  }
  return args;
}

void call_checker::check_addresses(const call& args) const {
  const bool reads_inputs = task_.reads_inputs(args);
  const auto is_used = [&](std::size_t i) {
    return operands_[i].shape.size() > 0 && (reads_inputs || operands_[i].is_output);
  };
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (is_used(i)) check_pointer(args.data[i], extents_[i].element, operands_[i].name, i);
  }
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (!operands_[i].is_output || !is_used(i)) continue;
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (other != i && is_used(other)) check_overlap(args, i, other);
    }
  }
  std::size_t slot = max_operands;
  for (const auto& [name, scalar] : {std::pair("alpha", &args.alpha), std::pair("beta", &args.beta)}) {
    for (const void* pointer : {scalar->pointer, scalar->divisor}) {
      if (pointer != nullptr) check_pointer(pointer, scalar_bytes_, name, slot);
      ++slot;
    }
  }
  if (has_workspace_ && args.workspace != nullptr) {
    check_pointer(args.workspace, workspace_alignment, "the workspace", slot);
  }
}

void call_checker::check_overlap(const call& args, std::size_t output, std::size_t other) const {
  const index_t gap =
      reinterpret_cast<std::intptr_t>(args.data[other]) - reinterpret_cast<std::intptr_t>(args.data[output]);
  if (gap == 0 && other == 0 && operands_[output].in_place && operands_[output].shape == operands_[0].shape) return;
  const extent_in_bytes& mine = extents_[output];
  const extent_in_bytes& theirs = extents_[other];
  // Arrays with gaps may interleave, so only a range without gaps proves anything, and only of elements known to exist.
  const auto holds = [](const extent_in_bytes& outer, const extent_in_bytes& inner, index_t distance) {
    const auto has = [&](index_t offset) { return outer.begin - offset <= distance && distance < outer.end - offset; };
    return outer.gapless && (has(0) || has(inner.begin) || has(inner.end - 1));
  };
  if (gap != 0 && !holds(mine, theirs, gap) && !holds(theirs, mine, -gap)) return;
  refuse(task_.op().name, ": the output ", operands_[output].name, " shares memory with ", operands_[other].name,
         ", and needs its own");
}

void call_checker::check_pointer(const void* pointer, int alignment, std::string_view name, std::size_t slot) const {
  if (pointer == nullptr) refuse(task_.op().name, ": ", name, " is a null pointer");
  if (pointer == reachable_[slot].load(std::memory_order_relaxed)) return;
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    refuse(task_.op().name, ": ", name, " must be aligned to ", alignment, " bytes, and is not");
  }
  if (const std::string why = unreachable(where_, pointer); !why.empty()) refuse(task_.op().name, ": ", name, ' ', why);
  reachable_[slot].store(pointer, std::memory_order_relaxed);
}

}  // namespace warpnest::core
