/// The element types and the routines of NVIDIA's libraries, for one of ours.
#pragma once

#include <cuComplex.h>

#include <tuple>

#include "cuda/common/numbers.hpp"

namespace warpnest::bench {

/// The one of a routine's S, D, C and Z forms that is for `T`.
template <class T, class... Routines>
constexpr auto for_type(Routines... routines) {
  return std::get<(kernels::is_complex<T> ? 2 : 0) + (sizeof(kernels::part_of<T>) == 8 ? 1 : 0)>(
      std::tuple(routines...));
}

template <class T>
using vendor_type = decltype(for_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
vendor_type<T>* as_vendor(T* data) {
  return reinterpret_cast<vendor_type<T>*>(data);
}

}  // namespace warpnest::bench
