#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "cuda/common/scalar_arg.hpp"
#include "host/core/text.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

inline bool is_real(dtype type) { return type == dtype::f32 || type == dtype::f64; }

/// These call `action` with a zero of the C++ type: one of the floating-point types, or of any numeric type.
template <class Action>
decltype(auto) with_real_type(dtype type, const Action& action) {
  return type == dtype::f32 ? action(float{}) : action(double{});
}
template <class Action>
decltype(auto) with_type(dtype type, const Action& action) {
  if (is_real(type)) return with_real_type(type, action);
  return type == dtype::i32 ? action(std::int32_t{}) : action(std::int64_t{});
}

inline int size_of(dtype type) { return std::array{4, 8, 4, 8, 1}[static_cast<std::size_t>(type)]; }
/// As problem lines spell it.
inline std::string_view name_of(dtype type) {
  return std::array{"f32", "f64", "i32", "i64", "byte"}[static_cast<std::size_t>(type)];
}
/// Refuses integers. `what` opens the message, as in "gemm: a".
inline void require_real(std::string_view what, dtype type) {
  if (!is_real(type)) refuse(what, " is ", name_of(type), ", but must be f32 or f64");
}

/// As C++ spells it.
inline std::string_view cpp_name_of(dtype type) {
  return std::array{"float", "double", "int", "long", "char"}[static_cast<std::size_t>(type)];
}

template <class T>
kernels::scalar_arg<T> typed(const detail::any_scalar& scalar) {
  T value{};
  std::memcpy(&value, &scalar.bits, sizeof value);
  return {value, static_cast<const T*>(scalar.pointer), static_cast<const T*>(scalar.divisor)};
}

inline detail::any_scalar one_of(dtype type) {
  return with_type(type, []<class T>(T) { return scalar<T>(1).erased(); });
}

inline bool is_host_zero(dtype type, const detail::any_scalar& scalar) {
  return scalar.pointer == nullptr && with_type(type, [&]<class T>(T) { return typed<T>(scalar).value == 0; });
}

}  // namespace warpnest::core
