/// The tensor core instructions (`mma.sync`) of sm_80 and later. Those for FP64 round as FMAs do.
///
/// A warp multiplies an 8x4 matrix `a` by a 4x8 matrix `b`. Lane `4 g + t` supplies a(g, t) and b(t, g), and holds the
/// accumulators (g, 2 t) and (g, 2 t + 1).
#pragma once

#include "cuda/common/numbers.hpp"

namespace warpnest::kernels {

__device__ inline void mma_8x8x4(double (&sum)[2], double a, double b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(sum[0]), "+d"(sum[1])
               : "d"(a), "d"(b));
}

/// Two 8x8x4 products that share `b`. From sm_90 on they are one instruction, which has twice the throughput.
__device__ inline void mma_16x8x4(double (&upper)[2], double (&lower)[2], double a_upper, double a_lower, double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
               : "d"(a_upper), "d"(a_lower), "d"(b));
#else
  mma_8x8x4(upper, a_upper, b);
  mma_8x8x4(lower, a_lower, b);
#endif
}

/// The complex forms of both, as four real products.
template <bool HasLower = true>
__device__ void mma_16x8x4(complex<double> (&upper)[2], complex<double> (&lower)[2], complex<double> a_upper,
                           complex<double> a_lower, complex<double> b) {
  const auto add = [&](double complex<double>::* part, double x_upper, double x_lower, double y) {
    double first[2] = {upper[0].*part, upper[1].*part}, second[2] = {lower[0].*part, lower[1].*part};
    if constexpr (HasLower) {
      mma_16x8x4(first, second, x_upper, x_lower, y);
    } else {
      mma_8x8x4(first, x_upper, y);
    }
    for (int h = 0; h < 2; ++h) {
      upper[h].*part = first[h];
      lower[h].*part = second[h];
    }
  };
  add(&complex<double>::re, a_upper.re, a_lower.re, b.re);
  add(&complex<double>::im, a_upper.re, a_lower.re, b.im);
  add(&complex<double>::re, a_upper.im, a_lower.im, -b.im);
  add(&complex<double>::im, a_upper.im, a_lower.im, b.re);
}

__device__ inline void mma_8x8x4(complex<double> (&sum)[2], complex<double> a, complex<double> b) {
  complex<double> unused[2] = {};
  mma_16x8x4<false>(sum, unused, a, {}, b);
}

/// Two adjacent 16-bit values in one register.
template <class T>
__device__ unsigned paired(const T* values) {
  unsigned both = 0;
  asm("mov.b32 %0, {%1, %2};" : "=r"(both) : "h"(values[0].bits), "h"(values[1].bits));
  return both;
}

/// The 16-bit forms of `mma_16x8x4`, with two values of k from each lane. The products are exact. The tensor core adds
/// them in FP32, and truncates its sums instead of rounding them.
__device__ inline void mma_16x8x8(float (&upper)[2], float (&lower)[2], const float16* a_upper, const float16* a_lower,
                                  const float16* b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
               : "r"(paired(a_upper)), "r"(paired(a_lower)), "r"(paired(b)));
}
__device__ inline void mma_16x8x8(float (&upper)[2], float (&lower)[2], const bfloat16* a_upper,
                                  const bfloat16* a_lower, const bfloat16* b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
               : "r"(paired(a_upper)), "r"(paired(a_lower)), "r"(paired(b)));
}

/// Rounds to the 11 significant bits of TF32.
__device__ inline float to_tf32(float value) {
  unsigned bits = 0;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

/// The TF32 form of `mma_16x8x4`, with two values of k from each lane. The tensor core ignores the input bits that TF32
/// lacks, and truncates its sums instead of rounding them.
__device__ inline void mma_16x8x8(float (&upper)[2], float (&lower)[2], const float (&a_upper)[2],
                                  const float (&a_lower)[2], const float (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
      : "r"(__float_as_uint(a_upper[0])), "r"(__float_as_uint(a_lower[0])), "r"(__float_as_uint(a_upper[1])),
        "r"(__float_as_uint(a_lower[1])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

}  // namespace warpnest::kernels
