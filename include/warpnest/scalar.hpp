#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpnest/error.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace detail {
/// A scalar without its type. `bits` holds the bytes of the value, and counts only while `pointer` is null.
struct any_scalar {
  std::uint64_t bits = 0;
  const void* pointer = nullptr;
};
}  // namespace detail

/// A factor such as alpha: a host value, or the address of one in the context's memory that is read when the work runs.
template <class T>
class scalar {
 public:
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  scalar(Number number) {
    const T value = static_cast<T>(number);
    std::memcpy(&erased_.bits, &value, sizeof value);
  }

  template <class U, detail::if_same_or_less_const<U, const T> = 0>
  scalar(U* pointer) : erased_{0, pointer} {
    if (pointer == nullptr) throw error(errc::invalid_argument, "a scalar needs a value or an address, but is null");
  }

  /// From a Thrust pointer.
  template <class Pointer, detail::if_same_or_less_const<detail::pointee<Pointer>, const T> = 0>
  scalar(const Pointer& pointer) : scalar(pointer.get()) {}

  [[nodiscard]] const detail::any_scalar& erased() const noexcept { return erased_; }

 private:
  detail::any_scalar erased_;
};

}  // namespace warpnest
