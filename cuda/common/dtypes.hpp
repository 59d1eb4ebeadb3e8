/// The `dtype` of each of the kernels' own number types. Kernels that NVRTC compiles cannot include this.
#pragma once

#include "cuda/common/numbers.hpp"
#include "warpnest/dtype.hpp"

namespace warpnest::detail {

template <>
struct dtype_for<kernels::complex<float>> : dtype_constant<dtype::c64> {};
template <>
struct dtype_for<kernels::complex<double>> : dtype_constant<dtype::c128> {};
template <>
struct dtype_for<kernels::float16> : dtype_constant<dtype::f16> {};
template <>
struct dtype_for<kernels::bfloat16> : dtype_constant<dtype::bf16> {};

}  // namespace warpnest::detail
