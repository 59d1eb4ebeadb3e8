#include "host/core/constants.hpp"

#include "host/core/context_state.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {

host_readable::host_readable(const detail::any_view& given) : first_(given.data) {
  if (given.shape->size() == 0 || !is_device_memory(given.data)) return;
  const offset_range range = range_of(*given.shape);
  const index_t before = -range.begin * size_of(given.type);
  copy_.resize(checked_product(range.size(), size_of(given.type)));
  check(cudaMemcpy(copy_.data(), static_cast<const std::byte*>(given.data) - before, copy_.size(), cudaMemcpyDefault),
        "copying constant data to the host");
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

void check_constants(std::string_view name, const constant_data* data, const context& where, dtype type) {
  if (data == nullptr) refuse(name, " is empty, since it was moved from");
  const runtime &mine = *where.state().where, &its = *data->owner.state().where;
  if (mine.kind == context_kind::gpu && (its.kind != mine.kind || its.ordinal != mine.ordinal))
    refuse(name, " was not made for GPU ", mine.ordinal);
  if (data->type != type) refuse(name, " is ", name_of(data->type), ", but the arrays are ", name_of(type));
}

}  // namespace warpnest::core
