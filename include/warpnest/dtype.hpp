/// The element types, and the C++ types that stand for each.
#pragma once

#include <vector_types.h>

#include <type_traits>
#include <utility>

// A program that uses these includes cuda_fp16.h or cuda_bf16.h.
struct __half;         // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

namespace warpnest {

/// `c64` is a pair of `f32`, and `c128` a pair of `f64`. `byte` stands for a type of the caller's own.
enum class dtype { f32, f64, i32, i64, c64, c128, f16, bf16, byte };

namespace detail {
template <dtype Type>
using dtype_constant = std::integral_constant<dtype, Type>;

template <class T>
using if_index = std::enable_if_t<std::is_integral_v<T> && std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)>;

// The complex types of the standard library, libcu++ and Thrust are matched by their members, since their headers are
// slow to compile.
template <class T, class Part = typename T::value_type, class = decltype(std::declval<const T&>().imag())>
using if_complex_class =
    std::enable_if_t<(std::is_same_v<Part, float> || std::is_same_v<Part, double>) && sizeof(T) == 2 * sizeof(Part)>;

template <class T, class = void>
struct dtype_for : dtype_constant<dtype::byte> {};
template <class T>
struct dtype_for<T, if_index<T>> : dtype_constant<sizeof(T) == 4 ? dtype::i32 : dtype::i64> {};
template <class T>
struct dtype_for<T, if_complex_class<T>> : dtype_constant<sizeof(T) == 8 ? dtype::c64 : dtype::c128> {};
template <>
struct dtype_for<float> : dtype_constant<dtype::f32> {};
template <>
struct dtype_for<double> : dtype_constant<dtype::f64> {};
template <>
struct dtype_for<float2> : dtype_constant<dtype::c64> {};
template <>
struct dtype_for<double2> : dtype_constant<dtype::c128> {};
template <>
struct dtype_for<__half> : dtype_constant<dtype::f16> {};
template <>
struct dtype_for<__nv_bfloat16> : dtype_constant<dtype::bf16> {};

/// `dtype::byte` for a type that the library does not know.
template <class T>
inline constexpr dtype dtype_or_byte = dtype_for<std::remove_const_t<T>>::value;

template <class T>
inline constexpr bool is_complex = dtype_or_byte<T> == dtype::c64 || dtype_or_byte<T> == dtype::c128;
template <class T>
inline constexpr bool is_16_bit = dtype_or_byte<T> == dtype::f16 || dtype_or_byte<T> == dtype::bf16;

/// The type of sums and of factors.
template <class T>
using sum_type = std::conditional_t<is_16_bit<T>, float, T>;
/// The type of an absolute value, and of each part of a complex sum.
template <class T>
using real_type = std::conditional_t<dtype_or_byte<T> == dtype::c64, float,
                                     std::conditional_t<dtype_or_byte<T> == dtype::c128, double, sum_type<T>>>;

template <class T>
constexpr dtype known_dtype() {
  static_assert(dtype_or_byte<T> != dtype::byte, "warpnest has no such element type; see dtype_of");
  return dtype_or_byte<T>;
}
}  // namespace detail

/// For `float`, `double`, signed integers of 32 or 64 bits, `__half`, `__nv_bfloat16`, `cuComplex`, `cuDoubleComplex`,
/// and the `complex<float>` and `complex<double>` of `std`, `cuda::std` and `thrust`.
template <class T>
inline constexpr dtype dtype_of = detail::known_dtype<T>();

}  // namespace warpnest
