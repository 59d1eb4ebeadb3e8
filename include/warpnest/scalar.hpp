#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "warpnest/error.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace detail {
/// A scalar without its type. `bits` holds the bytes of a value, which is multiplied by `*pointer` and divided by
/// `*divisor` where those are not null.
struct any_scalar {
  std::uint64_t bits = 0;
  const void* pointer = nullptr;
  const void* divisor = nullptr;
};
}  // namespace detail

/// A factor such as alpha: a host value, or the address of one in the context's memory that is read when the work runs.
template <class T>
class scalar {
 public:
  /// A host value. Where `T` is an integer, a number that it cannot hold is refused.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  scalar(Number number) {
    if constexpr (std::is_integral_v<T>) require_whole(static_cast<long double>(number));
    const T value = static_cast<T>(number);
    std::memcpy(&erased_.bits, &value, sizeof value);
  }

  /// An address in the context's memory.
  template <class U, detail::if_same_or_less_const<U, const T> = 0>
  scalar(U* pointer) : scalar(1) {
    erased_.pointer = not_null(pointer);
  }

  /// From a Thrust pointer.
  template <class Pointer, detail::if_same_or_less_const<detail::pointee<Pointer>, const T> = 0>
  scalar(const Pointer& pointer) : scalar(pointer.get()) {}

  /// For the library's own layers, like every `erased`.

  /// `factor * *numerator / *denominator`, read when the kernel runs. It suits an iterative solver's step lengths.
  static scalar ratio(const T* numerator, const T* denominator, T factor = 1) {
    static_assert(std::is_floating_point_v<T>);
    scalar result(factor);
    result.erased_.pointer = not_null(numerator);
    result.erased_.divisor = not_null(denominator);
    return result;
  }

  /// From Thrust pointers.
  template <class Pointer, detail::if_same_or_less_const<detail::pointee<Pointer>, const T> = 0>
  static scalar ratio(const Pointer& numerator, const Pointer& denominator, T factor = 1) {
    return ratio(numerator.get(), denominator.get(), factor);
  }

  [[nodiscard]] const detail::any_scalar& erased() const noexcept { return erased_; }

 private:
  static void require_whole(long double number) {
    using limits = std::numeric_limits<T>;
    if (number >= limits::min() && number <= limits::max() && static_cast<T>(number) == number) return;
    throw error(errc::invalid_argument, "a scalar is not a whole number that the array's type can hold");
  }

  static const T* not_null(const T* pointer) {
    if (pointer == nullptr) throw error(errc::invalid_argument, "a scalar needs a value or an address, but is null");
    return pointer;
  }

  detail::any_scalar erased_;
};

}  // namespace warpnest
