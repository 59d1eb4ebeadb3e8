#include "host/core/context_state.hpp"

#include <cstdint>

namespace warpnest::core {
namespace {

/// Valid until this thread's next call. It reuses one string, so that a one-call allocates nothing.
const std::string& key_of(std::string_view variant, std::span<const detail::any_view> views, int alignment) {
  thread_local std::string key;
  key = variant;
  key += {'\0', static_cast<char>(alignment)};
  for (const detail::any_view& view : views) {
    const layout& shape = *view.shape;
    std::array<index_t, 1 + 2 * max_rank> numbers;  // NOLINT(*-member-init): only what is written is read.
    std::size_t count = 0;
    numbers[count++] = static_cast<index_t>(view.type) << 8 | shape.rank();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      numbers[count++] = shape.extent(axis);
      numbers[count++] = shape.stride(axis);
    }
    key.append(reinterpret_cast<const char*>(numbers.data()), count * sizeof(index_t));
  }
  return key;
}

}  // namespace

int common_alignment(std::span<const detail::any_view> views) {
  std::uintptr_t bits = kernels::widest_access;
  for (const detail::any_view& view : views) bits |= reinterpret_cast<std::uintptr_t>(view.data);
  return 1 << std::countr_zero(bits);
}

const plan_state* context_state::find(std::string_view variant, std::span<const detail::any_view> views,
                                      int alignment) {
  const std::shared_lock lock(mutex_);
  const auto found = kept_.find(key_of(variant, views, alignment));
  return found == kept_.end() ? nullptr : found->second.get();
}

const plan_state* context_state::keep(std::string_view variant, std::span<const detail::any_view> views, int alignment,
                                      const std::shared_ptr<const plan_state>& made) {
  const std::scoped_lock lock(mutex_);
  return kept_.try_emplace(key_of(variant, views, alignment), made).first->second.get();
}

}  // namespace warpnest::core
