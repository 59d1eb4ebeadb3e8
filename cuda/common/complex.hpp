#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// A complex number with the layout of `cuComplex`. Like that, it multiplies by the school formula, which does not
/// recover an infinity from a NaN.
template <class T>
struct alignas(lesser<int>(2 * sizeof(T), widest_access)) complex {
  T re, im;

  // It is not an aggregate, since nvcc 13.0 leaves `im` undefined in `condition ? complex{x} : z` for one.
  complex() = default;
  WARPNEST_HD constexpr complex(T real, T imaginary) : re(real), im(imaginary) {}
  WARPNEST_HD constexpr explicit complex(T real) : re(real), im(0) {}

  [[nodiscard]] WARPNEST_HD complex operator+(complex z) const { return {re + z.re, im + z.im}; }
  [[nodiscard]] WARPNEST_HD complex operator-(complex z) const { return {re - z.re, im - z.im}; }
  [[nodiscard]] WARPNEST_HD complex operator*(complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  [[nodiscard]] WARPNEST_HD complex operator*(T x) const { return {re * x, im * x}; }
  [[nodiscard]] WARPNEST_HD bool operator==(complex z) const { return re == z.re && im == z.im; }
  [[nodiscard]] WARPNEST_HD complex conjugate() const { return {re, -im}; }
  [[nodiscard]] WARPNEST_HD complex times_i() const { return {-im, re}; }
  WARPNEST_HD complex& operator+=(complex z) { return *this = *this + z; }

  /// Smith's division, which does not square the divisor. A huge one is halved, so that its two parts can be added. A
  /// number over itself is exactly 1, which lets elimination cancel equal rows.
  [[nodiscard]] WARPNEST_HD complex operator/(complex z) const {
    const bool is_upright = greater(z.re, -z.re) < greater(z.im, -z.im);
    const complex turned = is_upright ? z.times_i() : z;
    const T scale = greater(turned.re, -turned.re) > T{0x1p64} ? T{0.5} : T{1};
    const complex x = (is_upright ? times_i() : *this) * scale, y = turned * scale;
    if (y.im == 0) return {x.re / y.re, x.im / y.re};
    if (x - y == complex{}) return {1, 0};
    const T slope = y.im / y.re, size = y.re + y.im * slope;
    return {(x.re + x.im * slope) / size, (x.im - x.re * slope) / size};
  }

#ifdef __CUDACC__
  friend __device__ complex fma(complex x, complex y, complex z) {
    return {::fma(-x.im, y.im, ::fma(x.re, y.re, z.re)), ::fma(x.im, y.re, ::fma(x.re, y.im, z.im))};
  }
#endif
};

}  // namespace warpnest::kernels
