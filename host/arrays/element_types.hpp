/// The table of element types, and dispatch from a `dtype` to its C++ type.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

#include "cuda/common/numbers.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

/// An SM pipeline that executes multiply-adds.
enum class arithmetic_unit { fp32, fp64, integer, fp64_tensor, tf32_tensor };

struct element_type {
  std::string_view name;      ///< In problem lines and messages.
  std::string_view cpp_name;  ///< For NVRTC.
  arithmetic_unit unit;
  int bytes;
  dtype accumulator;
  double epsilon;  ///< 0 where arithmetic is exact.

  template <class T>
  static constexpr element_type of(std::string_view name, std::string_view cpp_name, arithmetic_unit unit) {
    return {name, cpp_name, unit, sizeof(T), dtype_of<kernels::accumulator<T>>, std::numeric_limits<T>::epsilon()};
  }
};

/// In the order of `dtype`.
inline constexpr std::array element_types{element_type::of<float>("f32", "float", arithmetic_unit::fp32),
                                          element_type::of<double>("f64", "double", arithmetic_unit::fp64),
                                          element_type::of<std::int32_t>("i32", "int", arithmetic_unit::integer),
                                          element_type::of<std::int64_t>("i64", "long", arithmetic_unit::integer),
                                          element_type{"byte", "char", arithmetic_unit::integer, 1, dtype::byte, 0}};

inline const element_type& traits_of(dtype type) { return element_types[static_cast<std::size_t>(type)]; }
inline int size_of(dtype type) { return traits_of(type).bytes; }
inline std::string_view name_of(dtype type) { return traits_of(type).name; }
inline arithmetic_unit unit_of(dtype type) { return traits_of(type).unit; }
inline bool is_real(dtype type) { return traits_of(type).epsilon > 0; }
/// The number of 32-bit registers in one accumulator for this type.
inline int registers_of(dtype type) { return size_of(traits_of(type).accumulator) / 4; }

/// Throws "`what` is i32, but must be f32 or f64".
[[noreturn]] void refuse_type(std::string_view what, dtype type, const std::vector<dtype>& allowed);

/// The element types that an operation takes.
template <class First, class... Rest>
struct type_list {
  static std::vector<dtype> all() { return {dtype_of<First>, dtype_of<Rest>...}; }

  /// Calls `action` with a zero of the C++ type. Refuses a type that is not in the list.
  template <class Action, class Whole = type_list>
  static decltype(auto) dispatch(dtype type, const Action& action, Whole whole = {}) {
    if (type == dtype_of<First>) return action(First{});
    if constexpr (sizeof...(Rest) > 0) {
      return type_list<Rest...>::dispatch(type, action, whole);
    } else {
      refuse_type("an array", type, Whole::all());
    }
  }
};

using real_types = type_list<float, double>;
using number_types = type_list<float, double, std::int32_t, std::int64_t>;

template <class T>
kernels::scalar_arg<T> typed(const detail::any_scalar& scalar) {
  T value{};
  std::memcpy(&value, &scalar.bits, sizeof value);
  return {value, static_cast<const T*>(scalar.pointer), static_cast<const T*>(scalar.divisor)};
}

detail::any_scalar one_of(dtype type);
bool is_host_zero(dtype type, const detail::any_scalar& scalar);

}  // namespace warpnest::core
