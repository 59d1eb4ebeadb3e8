#pragma once

#include "cuda/common/numbers.hpp"

namespace warpnest::kernels {

/// `value * *pointer / *divisor`. A null `divisor` counts as 1, and with a null `pointer` the result is just `value`.
template <class T>
struct scalar_arg {
  T value;
  const T* pointer;
  const T* divisor;

  [[nodiscard]] WARPNEST_HD T get() const {
    if (pointer == nullptr) return value;
    return scaled_by(value, divisor == nullptr ? *pointer : *pointer / *divisor);
  }
};

/// An alpha or a beta for arrays of `T`.
template <class T>
using factor_arg = scalar_arg<accumulator<T>>;

}  // namespace warpnest::kernels
