/// The table of element types, and dispatch from a `dtype` to its C++ type.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

#include "cuda/common/dtypes.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

/// An SM pipeline that executes multiply-adds.
enum class arithmetic_unit { fp32, fp64, integer, fp64_tensor, tf32_tensor, f16_tensor };

struct element_type {
  std::string_view name;      ///< In problem lines and messages.
  std::string_view cpp_name;  ///< For NVRTC.
  arithmetic_unit unit;
  double epsilon;  ///< Of a part as it is stored. 0 where arithmetic is exact.
  int bytes;
  dtype accumulator;
  dtype part;  ///< The type itself, unless it is complex.

  template <class T>
  static constexpr element_type of(std::string_view name, std::string_view cpp_name, arithmetic_unit unit,
                                   double epsilon) {
    return {name, cpp_name, unit, epsilon, sizeof(T), dtype_of<kernels::accumulator<T>>, dtype_of<kernels::part_of<T>>};
  }
};

using c64 = kernels::complex<float>;
using c128 = kernels::complex<double>;
using kernels::bfloat16, kernels::float16;

/// In the order of `dtype`.
inline constexpr std::array element_types{
    element_type::of<float>("f32", "float", arithmetic_unit::fp32, 0x1p-23),
    element_type::of<double>("f64", "double", arithmetic_unit::fp64, 0x1p-52),
    element_type::of<std::int32_t>("i32", "int", arithmetic_unit::integer, 0),
    element_type::of<std::int64_t>("i64", "long", arithmetic_unit::integer, 0),
    element_type::of<c64>("c64", "warpnest::kernels::complex<float>", arithmetic_unit::fp32, 0x1p-23),
    element_type::of<c128>("c128", "warpnest::kernels::complex<double>", arithmetic_unit::fp64, 0x1p-52),
    element_type::of<float16>("f16", "warpnest::kernels::float16", arithmetic_unit::fp32, 0x1p-10),
    element_type::of<bfloat16>("bf16", "warpnest::kernels::bfloat16", arithmetic_unit::fp32, 0x1p-7),
    element_type{"byte", "char", arithmetic_unit::integer, 0, 1, dtype::byte, dtype::byte}};

inline const element_type& traits_of(dtype type) { return element_types[static_cast<std::size_t>(type)]; }
inline int size_of(dtype type) { return traits_of(type).bytes; }
inline std::string_view name_of(dtype type) { return traits_of(type).name; }
inline arithmetic_unit unit_of(dtype type) { return traits_of(type).unit; }
inline dtype accumulator_of(dtype type) { return traits_of(type).accumulator; }
inline dtype part_of(dtype type) { return traits_of(type).part; }
inline bool is_inexact(dtype type) { return traits_of(type).epsilon > 0; }
inline bool is_complex(dtype type) { return part_of(type) != type; }
/// Whether it is stored in fewer bits than it is summed in.
inline bool is_narrow(dtype type) { return accumulator_of(type) != type; }
inline int parts_in(dtype type) { return is_complex(type) ? 2 : 1; }
/// The real multiply-adds in one multiply-add of this type.
inline int products_in(dtype type) { return parts_in(type) * parts_in(type); }
/// The epsilon of the arithmetic on this type.
inline double sum_epsilon(dtype type) { return traits_of(accumulator_of(type)).epsilon; }
/// The number of 32-bit registers in one accumulator for this type.
inline int registers_of(dtype type) { return size_of(accumulator_of(type)) / 4; }

/// The type of alpha and beta in a call that has arrays of both these types.
inline dtype factor_type_of(dtype x, dtype y) { return accumulator_of(size_of(y) > size_of(x) ? y : x); }

/// Throws "`what` is i32, but must be f32 or f64".
[[noreturn]] void refuse_type(std::string_view what, dtype type, const std::vector<dtype>& allowed);

/// The element types that an operation takes.
template <class First, class... Rest>
struct type_list {
  static std::vector<dtype> all() { return {dtype_of<First>, dtype_of<Rest>...}; }
  static bool has(dtype type) { return type == dtype_of<First> || ((type == dtype_of<Rest>) || ...); }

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
using inexact_types = type_list<float, double, c64, c128, float16, bfloat16>;
/// Those that have an order. Each part of any type is one of them.
using ordered_types = type_list<float, double, std::int32_t, std::int64_t, float16, bfloat16>;
using accumulator_types = type_list<float, double, std::int32_t, std::int64_t, c64, c128>;
using number_types = type_list<float, double, std::int32_t, std::int64_t, c64, c128, float16, bfloat16>;

/// A factor for arrays of `T`.
template <class T>
kernels::factor_arg<T> typed(const detail::any_scalar& scalar) {
  using number = kernels::accumulator<T>;
  number value{};
  std::memcpy(&value, scalar.bits.data(), sizeof value);
  return {value, static_cast<const number*>(scalar.pointer), static_cast<const number*>(scalar.divisor)};
}

/// These two are for the factors of arrays of this type.
detail::any_scalar one_of(dtype type);
bool is_host_zero(dtype type, const detail::any_scalar& scalar);

}  // namespace warpnest::core
