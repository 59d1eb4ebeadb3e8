#include "host/core/call_checker.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <limits>

#include "host/core/capture.hpp"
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
std::string unreachable(const runtime& where, const void* pointer, cudaStream_t stream) {
  if (where.kind == context_kind::reference) {
    const bool is_on_gpu = memory_at(pointer).type == cudaMemoryTypeDevice;
    return is_on_gpu ? "is GPU memory, but the reference context works on host memory" : "";
  }
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, pointer), "asking where a pointer leads");
  if (memory.type != cudaMemoryTypeUnregistered && memory.devicePointer == pointer) return {};
  if (is_allocated_in_capture(stream, pointer)) return {};
  const int device = where.cuda.device();
  if (memory.type == cudaMemoryTypeDevice)
    return cat("is memory of GPU ", memory.device, ", which GPU ", device, " cannot reach without peer access");
  int reaches_any_page = 0;
  check(cudaDeviceGetAttribute(&reaches_any_page, cudaDevAttrPageableMemoryAccess, device),
        "reading the device's properties");
  if (reaches_any_page != 0 && where.options.allow_pageable_memory) return {};
  return cat(reaches_any_page != 0 ? "is ordinary host memory, which needs a context made with allow_pageable_memory"
                                   : "is host memory that the GPU cannot reach",
             "; use memory from cudaMalloc, cudaMallocManaged or cudaMallocHost, or make the call under OpenACC's "
             "host_data use_device or OpenMP's use_device_ptr");
}

}  // namespace

cudaPointerAttributes memory_at(const void* pointer) {
  cudaPointerAttributes memory{};
  return driver_is_loaded() && cudaPointerGetAttributes(&memory, pointer) == cudaSuccess ? memory
                                                                                         : cudaPointerAttributes{};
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

call_checker::separation::separation(const std::vector<region>& all, std::size_t mine, std::size_t theirs,
                                     bool may_coincide)
    : written(mine),
      other(theirs),
      in_place(may_coincide),
      test(all[mine].shape, all[mine].element_bytes, all[theirs].shape, all[theirs].element_bytes) {}

call_checker::call_checker(const runtime& where, const problem& task, std::size_t workspace_bytes)
    : where_(where), task_(task), operands_(task.operands()) {
  for (const operand& each : operands_) {
    const int bytes = each.by_pointers ? static_cast<int>(sizeof(void*)) : size_of(each.type);
    const layout shape = each.by_pointers && each.shape.size() > 0 ? row_major(each.shape.extent(0)) : each.shape;
    checked_product(range_of(shape).size(), bytes);
    regions_.push_back({each.name, shape, bytes, bytes, each.is_output});
  }
  const int scalar_bytes = operands_.empty() ? 1 : size_of(operands_.front().type);
  for (const char* name : {"alpha", "alpha", "beta", "beta"})
    regions_.push_back({name, layout(), scalar_bytes, scalar_bytes, false});
  regions_.push_back({"the workspace", row_major(workspace_bytes), 1, workspace_alignment, true});

  for (std::size_t mine = 0; mine < regions_.size(); ++mine) {
    if (!regions_[mine].is_written || regions_[mine].shape.size() == 0) continue;
    for (std::size_t theirs = 0; theirs < regions_.size(); ++theirs) {
      const bool has_had_its_turn = regions_[theirs].is_written && theirs <= mine;
      if (has_had_its_turn || regions_[theirs].shape.size() == 0) continue;
      const bool in_place = mine < operands_.size() && (operands_[mine].in_place_of >> theirs & 1U) != 0;
      separations_.emplace_back(regions_, mine, theirs, in_place);
    }
  }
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
  std::array<const void*, most_regions> used{};  // Null for a region that this call does not touch.
  const bool reads_inputs = task_.reads_inputs(args);
  std::size_t next = 0;
  for (; next < operands_.size(); ++next) {
    if (regions_[next].shape.size() == 0 || (!reads_inputs && !regions_[next].is_written)) continue;
    used[next] = args.data[next];
    check_pointer(used[next], next, args.stream);
  }
  const void* const workspace = regions_.back().shape.size() > 0 ? args.workspace : nullptr;
  for (const void* optional :
       {args.alpha.pointer, args.alpha.divisor, args.beta.pointer, args.beta.divisor, workspace}) {
    if (optional != nullptr) check_pointer(optional, next, args.stream);
    used[next++] = optional;
  }
  for (const separation& pair : separations_) {
    if (used[pair.written] == nullptr || used[pair.other] == nullptr) continue;
    const auto distance = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(used[pair.other]) -
                                               reinterpret_cast<std::uintptr_t>(used[pair.written]));
    if (pair.test.ranges_meet(distance)) check_apart(pair, distance);
  }
}

void call_checker::check_apart(const separation& pair, index_t distance) const {
  if ((distance == 0 && pair.in_place) || distance == pair.safe_distance.load(std::memory_order_relaxed)) return;
  if (pair.test.elements_meet(distance)) {
    refuse(task_.op().name, pair.written < operands_.size() ? ": the output " : ": ", regions_[pair.written].name,
           " shares memory with ", regions_[pair.other].name,
           pair.in_place ? ", and must be the same view or have memory of its own" : ", and needs its own");
  }
  pair.safe_distance.store(distance, std::memory_order_relaxed);
}

void call_checker::check_pointer(const void* pointer, std::size_t number, cudaStream_t stream) const {
  const region& mine = regions_[number];
  if (pointer == nullptr) refuse(task_.op().name, ": ", mine.name, " is a null pointer");
  if (pointer == reachable_[number].load(std::memory_order_relaxed)) return;
  if (reinterpret_cast<std::uintptr_t>(pointer) % mine.alignment != 0)
    refuse(task_.op().name, ": ", mine.name, " must be aligned to ", mine.alignment, " bytes, and is not");
  if (const std::string why = unreachable(where_, pointer, stream); !why.empty())
    refuse(task_.op().name, ": ", mine.name, ' ', why);
  reachable_[number].store(pointer, std::memory_order_relaxed);
}

}  // namespace warpnest::core
