/// An FP32 number as two FP16 parts, so that three FP16 products replace one FP32 product:
///
///   x = (high + low / 2^11) * scale         x y = high high + (high low + low high) / 2^11, times both scales
///
/// FP16 has a narrow range, so each group of numbers gets its own scale, a power of two that puts the largest just
/// under 2^15. The parts then hold 23 bits of every number down to 2^-29 of that one. Smaller numbers lose bits, and
/// their group is called lossy. `doubtful_below` finds the sums in which the loss may show.
#pragma once

#include "cuda/common/numbers.hpp"

namespace warpnest::kernels {

inline constexpr float low_part_factor = 0x1p11F;

/// The scale of a group. Its sign bit says that the group is lossy, and it is 0 if all the numbers are.
struct group_scale {
  float code;

  [[nodiscard]] __device__ float value() const { return fabsf(code); }

  /// Becomes the largest scale of both, and lossy if either is.
  __device__ void merge(group_scale other) {
    code = float_from(bits_of(fmaxf(value(), other.value())) | ((bits_of(code) | bits_of(other.code)) & 1U << 31U));
  }
};

/// The largest magnitude in a group, and the smallest other than 0. Each is kept as its bits without the sign, which
/// have the same order as the magnitudes. Subtracting 1 from the smallest moves 0 to the far end of that order.
struct magnitude_range {
  unsigned most = 0, least = ~0U;

  __device__ void add(float value) {
    const unsigned key = bits_of(value) << 1U;
    most = greater(most, key);
    least = lesser(least, key - 1);
  }

  /// Merges the ranges of `Lanes` adjacent lanes. Every lane of the warp must call it.
  template <int Lanes>
  __device__ void share() {
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      most = greater(most, __shfl_xor_sync(~0U, most, distance));
      least = lesser(least, __shfl_xor_sync(~0U, least, distance));
    }
  }

  /// What the numbers are multiplied by before they are split.
  [[nodiscard]] __device__ float factor() const { return float_from((254 - exponent()) << 23U); }

  [[nodiscard]] __device__ group_scale scale() const {
    const float size = float_from(exponent() << 23U);
    return {most == 0 ? 0 : least < (bits_of(size * 0x1p-14F) << 1U) - 1 ? -size : size};
  }

 private:
  /// The scale's biased exponent. Both the scale and its inverse are normal numbers.
  [[nodiscard]] __device__ unsigned exponent() const { return greater(most >> 24U, 15U) - 14; }
};

/// The parts of two scaled numbers, each pair in one register. An infinity gives a low part that is NaN.
__device__ inline void split_pair(float first, float second, unsigned& high, unsigned& low) {
  const auto rounded = [](float x, float y) {
    unsigned both = 0;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(both) : "f"(x), "f"(y));
    return both;
  };
  float16 x, y;
  high = rounded(first, second);
  asm("mov.b32 {%0, %1}, %2;" : "=h"(x.bits), "=h"(y.bits) : "r"(high));
  low = rounded((first - x) * low_part_factor, (second - y) * low_part_factor);
}

/// The size under which lost bits may have changed a sum by more than its rounding has, or 0 if none were lost. The sum
/// includes the scales of the first factors, of which `first` is the merger, but not yet the one scale of the second
/// factors. In the units of the parts, a lost bit is worth at most 2^-36 and is multiplied by less than 2^15.
__device__ inline float doubtful_below(group_scale first, group_scale second, float root_of_terms) {
  const float factor = fminf(first.code, second.code) < 0 ? 16 * root_of_terms : 0;
  return second.code == 0 ? 0 : factor * first.value();
}

}  // namespace warpnest::kernels
