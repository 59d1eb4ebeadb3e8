#include "host/plan/call_checker.hpp"

#include <dlfcn.h>

#include <cstdint>

#include "host/arrays/element_types.hpp"
#include "host/support/capture.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// Device memory can only exist once the driver is loaded, and the reference context must not be what loads it.
bool driver_is_loaded() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

/// Why the context cannot use this memory, or an empty string if it can.
std::string unreachable(const runtime& rt, const void* pointer, cudaStream_t stream) {
  if (rt.kind == context_kind::reference) {
    const bool is_on_gpu = memory_at(pointer).type == cudaMemoryTypeDevice;
    return is_on_gpu ? "is GPU memory, but the reference context works on host memory" : "";
  }
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, pointer), "asking where a pointer leads");
  if (memory.type != cudaMemoryTypeUnregistered && memory.devicePointer == pointer) return {};
  if (is_allocated_in_capture(stream, pointer)) return {};
  const int device = rt.cuda.device();
  if (memory.type == cudaMemoryTypeDevice)
    return formatted("is memory of GPU {}, which GPU {} cannot reach without peer access", memory.device, device);
  int reaches_any_page = 0;
  check(cudaDeviceGetAttribute(&reaches_any_page, cudaDevAttrPageableMemoryAccess, device),
        "reading the device's properties");
  if (reaches_any_page != 0 && rt.options.allow_pageable_memory) return {};
  return formatted(
      "{}; use memory from cudaMalloc, cudaMallocManaged or cudaMallocHost, or make the call under OpenACC's host_data "
      "use_device or OpenMP's use_device_ptr",
      reaches_any_page != 0 ? "is ordinary host memory, which needs a context made with allow_pageable_memory"
                            : "is host memory that the GPU cannot reach");
}

}  // namespace

cudaPointerAttributes memory_at(const void* pointer) {
  cudaPointerAttributes memory{};
  return driver_is_loaded() && cudaPointerGetAttributes(&memory, pointer) == cudaSuccess ? memory
                                                                                         : cudaPointerAttributes{};
}

call_checker::separation::separation(const std::vector<region>& all, std::size_t mine, std::size_t theirs,
                                     bool may_coincide)
    : written(mine),
      other(theirs),
      in_place(may_coincide),
      ranges(all[mine].range, all[mine].element_bytes, all[theirs].range, all[theirs].element_bytes) {}

call_checker::call_checker(const runtime& rt, const problem& task, std::size_t workspace_bytes)
    : rt_(rt), task_(task), operands_(task.operands()) {
  // A GPU loads a complex element whole, but on the host it may be aligned only as its parts are.
  const auto alignment_for = [&](dtype type) {
    return size_of(rt.kind == context_kind::reference ? part_of(type) : type);
  };
  regions_.reserve(operands_.size() + 5 + 2 * task.given().more_factors);
  for (const operand& each : operands_) {
    const int bytes = each.by_pointers ? static_cast<int>(sizeof(void*)) : size_of(each.type);
    const layout shape = each.by_pointers && each.shape.size() > 0 ? row_major(each.shape.extent(0)) : each.shape;
    regions_.push_back(
        {each.name, shape, bytes, each.by_pointers ? bytes : alignment_for(each.type), each.is_output()});
    checked_product(regions_.back().range.size(), bytes);
  }
  const dtype factor = task.given().factor_type();
  for (const char* name : {"alpha", "alpha", "beta", "beta"})
    regions_.push_back({name, layout(), size_of(factor), alignment_for(factor), false});
  regions_.push_back({"the workspace", row_major(workspace_bytes), 1, workspace_alignment, true});
  for (std::size_t i = 0; i < 2 * task.given().more_factors; ++i) {
    regions_.push_back(
        {std::string(task.op().more_factors[i / 2].name), layout(), size_of(factor), alignment_for(factor), false});
  }

  for (std::size_t mine = 0; mine < regions_.size(); ++mine) {
    if (!regions_[mine].is_written || regions_[mine].shape.size() == 0) continue;
    for (std::size_t theirs = 0; theirs < regions_.size(); ++theirs) {
      const bool has_had_its_turn = regions_[theirs].is_written && theirs <= mine;
      if (has_had_its_turn || regions_[theirs].shape.size() == 0) continue;
      const bool in_place =
          std::max(mine, theirs) < operands_.size() && (operands_[mine].in_place_of >> theirs & 1U) != 0;
      separations_.emplace_back(regions_, mine, theirs, in_place);
    }
  }
}

call call_checker::bind(const detail::operand_list& given, const detail::any_options& options) const {
  const operation& op = task_.op();
  for (std::size_t slot = 0; slot < op.operands.size(); ++slot) {
    const std::size_t came = given.counts[slot], planned = task_.given().counts[slot];
    if (came == planned) continue;
    const operand_spec& spec = op.operands[slot];
    if (spec.most > 1) refuse("{}: {} has length {}, but the plan is for {}", op.title, spec.name, came, planned);
    if (came == 0) refuse("{}: no {} came, but the plan is for one", op.title, spec.name);
    refuse("{}: {} came, but the plan was made without it", op.title, spec.name);
  }
  call args{options};
  for (std::size_t i = 0; i < given.size; ++i) {
    const detail::any_view& view = given.views[i];
    const operand& planned = operands_[i];
    if (view.by_pointers != planned.by_pointers) {
      constexpr std::array kinds{"views", "pointer batches"};
      refuse("{}: {} came, but the plan is for {}", op.title, kinds[view.by_pointers], kinds[planned.by_pointers]);
    }
    if (view.type != planned.type || *view.shape != planned.shape) {
      refuse("{}: {} is {} {}, but the plan is for {} {}", op.title, planned.name, name_of(view.type),
             to_string(*view.shape), name_of(planned.type), to_string(planned.shape));
    }
    if (view.conjugated != planned.conjugated) {
      refuse("{}: {} is {}conjugated, but the plan is for one that is{}", op.title, planned.name,
             view.conjugated ? "" : "not ", view.conjugated ? " not" : "");
    }
    args.data[i] = const_cast<void*>(view.data);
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
  const void* const workspace = regions_[next + 4].shape.size() > 0 ? args.workspace : nullptr;
  const auto use = [&](const void* optional) {
    if (optional != nullptr) check_pointer(optional, next, args.stream);
    used[next++] = optional;
  };
  for (const void* optional : {args.alpha.pointer, args.alpha.divisor, args.beta.pointer, args.beta.divisor, workspace})
    use(optional);
  for (std::size_t i = 0; args.more_factors != nullptr && i < task_.given().more_factors; ++i) {
    use(args.more_factors[i].pointer);
    use(args.more_factors[i].divisor);
  }
  for (const separation& pair : separations_) {
    if (used[pair.written] == nullptr || used[pair.other] == nullptr) continue;
    const auto distance = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(used[pair.other]) -
                                               reinterpret_cast<std::uintptr_t>(used[pair.written]));
    if (pair.ranges.include(distance)) check_apart(pair, distance);
  }
}

void call_checker::check_apart(const separation& pair, index_t distance) const {
  if ((distance == 0 && pair.in_place) || distance == pair.safe_distance.load(std::memory_order_relaxed)) return;
  const region &mine = regions_[pair.written], &theirs = regions_[pair.other];
  std::call_once(pair.has_elements, [&] {
    pair.elements = std::make_unique<overlap_test>(mine.shape, mine.element_bytes, theirs.shape, theirs.element_bytes);
  });
  if (pair.elements->elements_meet(distance)) {
    refuse("{}{}{} shares memory with {}{}", task_.op().name, pair.written < operands_.size() ? ": the output " : ": ",
           mine.name, theirs.name,
           pair.in_place ? ", and must be the same view or have memory of its own" : ", and needs its own");
  }
  pair.safe_distance.store(distance, std::memory_order_relaxed);
}

void call_checker::check_pointer(const void* pointer, std::size_t number, cudaStream_t stream) const {
  const region& mine = regions_[number];
  if (pointer == nullptr) refuse("{}: {} is a null pointer", task_.op().name, mine.name);
  if (pointer == reachable_[number].load(std::memory_order_relaxed)) return;
  if (reinterpret_cast<std::uintptr_t>(pointer) % mine.alignment != 0)
    refuse("{}: {} must be aligned to {} bytes, and is not", task_.op().name, mine.name, mine.alignment);
  if (const std::string why = unreachable(rt_, pointer, stream); !why.empty())
    refuse("{}: {} {}", task_.op().name, mine.name, why);
  reachable_[number].store(pointer, std::memory_order_relaxed);
}

}  // namespace warpnest::core
