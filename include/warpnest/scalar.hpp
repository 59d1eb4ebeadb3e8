#pragma once

#include <array>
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
  std::array<std::uint64_t, 2> bits{};
  const void* pointer = nullptr;
  const void* divisor = nullptr;
};
}  // namespace detail

/// A factor such as alpha, for arrays of `T`: a host value, or the address of one in the context's memory that is read
/// when the work runs. It has the arrays' type, except that it is a `float` for 16-bit ones.
template <class T>
class scalar {
  using number = detail::sum_type<T>;
  using part = detail::real_type<T>;
  template <class U>
  using if_stored_alike = std::enable_if_t<detail::dtype_or_byte<U> == dtype_of<number>, int>;

 public:
  /// A host value. Where `T` is an integer, a number that it cannot hold is refused.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  scalar(Number value) {
    if constexpr (std::is_integral_v<T>) require_whole(static_cast<long double>(value));
    set(static_cast<part>(value), 0);
  }

  /// A 16-bit host value.
  template <class Number, std::enable_if_t<detail::is_16_bit<Number>, int> = 0>
  scalar(const Number& value) : scalar(static_cast<float>(value)) {}

  /// These two make a complex host value, for complex arrays.
  template <class U = T, std::enable_if_t<detail::is_complex<U>, int> = 0>
  scalar(double real, double imaginary) {
    set(static_cast<part>(real), static_cast<part>(imaginary));
  }
  template <class Number, std::enable_if_t<detail::is_complex<Number> && detail::is_complex<T>, int> = 0>
  scalar(const Number& value) {
    std::array<detail::real_type<Number>, 2> parts{};
    std::memcpy(parts.data(), static_cast<const void*>(&value), sizeof parts);
    set(static_cast<part>(parts[0]), static_cast<part>(parts[1]));
  }

  /// An address in the context's memory.
  template <class U, if_stored_alike<U> = 0>
  scalar(U* pointer) : scalar(1) {
    erased_.pointer = not_null(pointer);
  }

  /// From a Thrust pointer.
  template <class Pointer, if_stored_alike<detail::pointee<Pointer>> = 0>
  scalar(const Pointer& pointer) : scalar(pointer.get()) {}

  /// `factor * *numerator / *denominator`, read when the kernel runs. It suits an iterative solver's step lengths.
  static scalar ratio(const number* numerator, const number* denominator, part factor = 1) {
    static_assert(std::is_floating_point_v<part>);
    scalar result(factor);
    result.erased_.pointer = not_null(numerator);
    result.erased_.divisor = not_null(denominator);
    return result;
  }

  /// From Thrust pointers.
  template <class Pointer, detail::if_same_or_less_const<detail::pointee<Pointer>, const number> = 0>
  static scalar ratio(const Pointer& numerator, const Pointer& denominator, part factor = 1) {
    return ratio(numerator.get(), denominator.get(), factor);
  }

  /// For the library's own layers, like every `erased`.
  [[nodiscard]] const detail::any_scalar& erased() const noexcept { return erased_; }

 private:
  void set(part real, part imaginary) {
    const std::array<part, 2> parts{real, imaginary};
    std::memcpy(erased_.bits.data(), parts.data(), sizeof parts);
  }

  static void require_whole(long double value) {
    using limits = std::numeric_limits<T>;
    if (value >= limits::min() && value <= limits::max() && static_cast<T>(value) == value) return;
    throw error(errc::invalid_argument, "a scalar is not a whole number that the array's type can hold");
  }

  static const void* not_null(const void* pointer) {
    if (pointer == nullptr) throw error(errc::invalid_argument, "a scalar needs a value or an address, but is null");
    return pointer;
  }

  detail::any_scalar erased_;
};

}  // namespace warpnest
