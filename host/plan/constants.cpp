#include "host/plan/constants.hpp"

#include <algorithm>
#include <random>

#include "host/arrays/element_types.hpp"
#include "host/arrays/loops.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {

host_readable::host_readable(const context& ctx, const detail::any_view& given) : first_(given.data) {
  if (given.shape->size() == 0) return;
  const runtime& reader = *ctx.state().runtime;
  std::optional<device_scope> current;
  if (reader.kind == context_kind::gpu) current.emplace(reader.cuda);
  const cudaPointerAttributes memory = memory_at(given.data);
  if (memory.type == cudaMemoryTypeUnregistered && !(current && reader.options.allow_pageable_memory)) return;
  std::optional<device_scope> of_the_memory;
  if (memory.type == cudaMemoryTypeDevice || !current) of_the_memory.emplace(cuda_context(memory.device));
  wait_beside_captures();
  if (memory.type != cudaMemoryTypeDevice) return;
  const offset_range range = range_of(*given.shape);
  const index_t before = -range.begin * size_of(given.type);
  copy_.resize(checked_product(range.size(), size_of(given.type)));
  copy_beside_captures(copy_.data(), static_cast<const std::byte*>(given.data) - before, copy_.size());
  first_ = copy_.data() + before;
}

const void* constant_data::derived(const derived_array& wanted) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = derived_.find(wanted.key); found != derived_.end()) return found->second.data();
  const relaxed_capture_scope relaxed;
  detail::memory made(owner, wanted.bytes, 1);
  const cuda_owner<cudaStream_t> stream = make_stream();
  wanted.fill(*this, made.data(), stream.get());
  check(cudaStreamSynchronize(stream.get()), "arranging constant data");
  return derived_.emplace(wanted.key, std::move(made)).first->second.data();
}

std::vector<std::byte> host_storage(std::string_view name, index_t count, dtype type) {
  const index_t bytes = checked_product(count, size_of(type));
  return within_host_memory(formatted("{}, of {} bytes,", name, bytes), [&] { return std::vector<std::byte>(bytes); });
}

std::byte* pack_into(std::byte* target, const context& ctx, const detail::any_view& given) {
  const host_readable readable(ctx, given);
  loops nest;
  for (int axis = given.shape->rank() - 1; axis >= 0; --axis)
    nest.push_back({given.shape->extent(axis), {given.shape->stride(axis)}});
  return real_types::dispatch(given.type, [&]<class T>(T) {
    T* next = reinterpret_cast<T*>(target);
    for_each_place(nest, [&](const kernels::offsets& at) { *next++ = readable.data<T>()[at.of[0]]; });
    return reinterpret_cast<std::byte*>(next);
  });
}

constant_values::constant_values(const context& ctx, dtype element, std::vector<std::byte> packed)
    : constant_data(ctx, element) {
  if (ctx.kind() == context_kind::gpu) {
    on_device_.emplace(ctx, packed);
    has_host_copy = false;
  } else {
    on_host_ = std::move(packed);
  }
}

void fill_with_samples(std::vector<std::byte>& packed, dtype type) {
  std::minstd_rand generator(packed.size());
  real_types::dispatch(type, [&]<class T>(T) {
    std::generate_n(reinterpret_cast<T*>(packed.data()), packed.size() / sizeof(T),
                    [&] { return static_cast<T>(generator() % 33) / 16 - 1; });
  });
}

}  // namespace warpnest::core
