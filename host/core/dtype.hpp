#pragma once

#include <cstring>
#include <string_view>

#include "cuda/common/scalar_arg.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

/// Calls `action` with a zero of the C++ type.
template <class Action>
decltype(auto) with_type(dtype type, const Action& action) {
  return type == dtype::f32 ? action(float{}) : action(double{});
}

inline int size_of(dtype type) {
  return with_type(type, [](auto zero) { return static_cast<int>(sizeof zero); });
}

/// As problem lines spell it.
inline std::string_view name_of(dtype type) { return type == dtype::f32 ? "f32" : "f64"; }
/// As C++ spells it.
inline std::string_view cpp_name_of(dtype type) { return type == dtype::f32 ? "float" : "double"; }

template <class T>
kernels::scalar_arg<T> typed(const detail::any_scalar& scalar) {
  T value{};
  std::memcpy(&value, &scalar.bits, sizeof value);
  return {value, static_cast<const T*>(scalar.pointer), static_cast<const T*>(scalar.divisor)};
}

}  // namespace warpnest::core
