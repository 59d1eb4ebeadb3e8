#include "host/core/context_state.hpp"

#include <cstdint>
#include <utility>

namespace warpnest::core {
namespace {

thread_local const stand_in::source* current_source = nullptr;

}  // namespace

stand_in::stand_in(source plans) : plans_(std::move(plans)), previous_(std::exchange(current_source, &plans_)) {}

stand_in::~stand_in() { current_source = previous_; }

const stand_in::source* stand_in::current() { return current_source; }

int common_alignment(std::span<const detail::any_view> views) {
  std::uintptr_t bits = kernels::widest_access;
  for (const detail::any_view& view : views) bits |= reinterpret_cast<std::uintptr_t>(view.data);
  return 1 << std::countr_zero(bits);
}

const std::string& context_state::key_of(std::string_view variant, std::span<const detail::any_view> views,
                                         int alignment) {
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

}  // namespace warpnest::core
