/// The 16-bit floating-point formats. They only store: arithmetic converts them to `float`. CUDA's own headers for them
/// are not there for NVRTC on a machine without the toolkit.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

WARPNEST_HD inline unsigned bits_of(float value) {
#ifdef __CUDA_ARCH__
  return __float_as_uint(value);
#else
  return __builtin_bit_cast(unsigned, value);
#endif
}

WARPNEST_HD inline float float_from(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(bits);
#else
  return __builtin_bit_cast(float, bits);
#endif
}

/// Truncates, and sets the last bit if that was inexact. Rounding the result to 16 bits is then the same as rounding
/// the double itself, where rounding to nearest twice could be off by one.
WARPNEST_HD inline float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_over = nearest > value, is_under = nearest < value;
  if (!is_over && !is_under) return nearest;
  return float_from((bits_of(nearest) - (is_over == (value > 0) ? 1 : 0)) | 1U);
}

/// IEEE 754's binary16, as in `__half`. Conversion rounds to nearest, with ties to even.
struct float16 {
  unsigned short bits;

  float16() = default;
  WARPNEST_HD float16(float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const unsigned sign = bits_of(value) >> 16U & 0x8000U, size = bits_of(value) & 0x7fffffffU;
    unsigned rest = (size - bits_of(0x1p-15F) + 0xfffU + (size >> 13U & 1U)) >> 13U;
    // The last bit of a float near 0.5 has the value of the smallest subnormal, so that addition does the rounding.
    if (size < bits_of(0x1p-14F)) rest = bits_of(float_from(size) + 0.5F) - bits_of(0.5F);
    if (size >= bits_of(65520.0F)) rest = size > 0x7f800000U ? 0x7fffU : 0x7c00U;
    bits = static_cast<unsigned short>(sign | rest);
#endif
  }

  WARPNEST_HD operator float() const {
    float value = 0;
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const unsigned size = bits & 0x7fffU;
    value = size < 0x400U ? static_cast<float>(size) * 0x1p-24F
                          : float_from((size << 13U) + bits_of(size < 0x7c00U ? 0x1p-15F : 0x1p97F));
    return size == bits ? value : -value;
#endif
  }
};

/// The upper half of a float, as in `__nv_bfloat16`. It rounds as `float16` does.
struct bfloat16 {
  unsigned short bits;

  bfloat16() = default;
  WARPNEST_HD bfloat16(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const unsigned all = bits_of(value);
    const bool is_nan = (all & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<unsigned short>(is_nan ? 0x7fffU : (all + 0x7fffU + (all >> 16U & 1U)) >> 16U);
#endif
  }

  WARPNEST_HD operator float() const { return float_from(static_cast<unsigned>(bits) << 16U); }
};

}  // namespace warpnest::kernels
