#pragma once

namespace warpnest::kernels {

/// The type in which a kernel multiplies and sums elements that are stored as `T`. A narrow type specialises it.
template <class T>
struct accumulator_for {
  using type = T;
};

template <class T>
using accumulator = typename accumulator_for<T>::type;

}  // namespace warpnest::kernels
