#include "host/core/constants.hpp"

#include <algorithm>
#include <random>

#include "host/core/context_state.hpp"
#include "host/core/dtype.hpp"
#include "host/core/loops.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {

host_readable::host_readable(const context& where, const detail::any_view& given) : first_(given.data) {
  if (given.shape->size() == 0) return;
  const runtime& reader = *where.state().where;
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
  return within_host_memory(cat(name, ", of ", bytes, " bytes,"), [&] { return std::vector<std::byte>(bytes); });
}

std::byte* pack_into(std::byte* target, const context& where, const detail::any_view& given) {
  const host_readable readable(where, given);
  loops nest;
  for (int axis = given.shape->rank() - 1; axis >= 0; --axis)
    nest.push_back({given.shape->extent(axis), {given.shape->stride(axis)}});
  return with_type(given.type, [&]<class T>(T) {
    T* next = reinterpret_cast<T*>(target);
    for_each_place(nest, [&](const kernels::offsets& at) { *next++ = readable.data<T>()[at.of[0]]; });
    return reinterpret_cast<std::byte*>(next);
  });
}

constant_values::constant_values(const context& where, dtype element, std::vector<std::byte> packed)
    : constant_data(where, element) {
  if (where.kind() == context_kind::gpu) {
    on_device_.emplace(where, packed);
  } else {
    on_host_ = std::move(packed);
  }
}

const constant_values& constant_values::checked(std::string_view name, const constant_data* data, const context& where,
                                                dtype type) {
  check_constants(name, data, where, type);
  if (where.kind() == context_kind::reference && data->owner.kind() == context_kind::gpu)
    refuse(name, " is in GPU memory, but the reference context works on host memory");
  return static_cast<const constant_values&>(*data);
}

void fill_with_samples(std::vector<std::byte>& packed, dtype type) {
  std::minstd_rand generator(packed.size());
  with_real_type(type, [&]<class T>(T) {
    std::generate_n(reinterpret_cast<T*>(packed.data()), packed.size() / sizeof(T),
                    [&] { return static_cast<T>(generator() % 33) / 16 - 1; });
  });
}

void check_constants(std::string_view name, const constant_data* data, const context& where, dtype type) {
  if (data == nullptr) refuse(name, " is empty, since it was moved from");
  const runtime &mine = *where.state().where, &its = *data->owner.state().where;
  if (mine.kind == context_kind::gpu && (its.kind != mine.kind || its.cuda.device() != mine.cuda.device()))
    refuse(name, " was not made for GPU ", mine.cuda.device());
  if (mine.kind == context_kind::gpu && its.cuda.id() != mine.cuda.id() && !its.cuda.is_alive())
    refuse(name, " was made before GPU ", mine.cuda.device(), " was reset; make it again");
  if (data->type != type) refuse(name, " is ", name_of(data->type), ", but the arrays are ", name_of(type));
}

}  // namespace warpnest::core
