#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// `value * *pointer / *divisor`. A null `divisor` counts as 1, and with a null `pointer` the result is just `value`.
template <class T>
struct scalar_arg {
  T value;
  const T* pointer;
  const T* divisor;

  [[nodiscard]] WARPNEST_HD T get() const {
    if (pointer == nullptr) return value;
    return value * (divisor == nullptr ? *pointer : *pointer / *divisor);
  }
};

}  // namespace warpnest::kernels
