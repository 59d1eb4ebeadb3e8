/// The reductions of complex numbers, made from the reducers of real ones.
#pragma once

#include "cuda/reduce/converting_source.cuh"

namespace warpnest::kernels {

template <class T>
struct both_parts {
  T re, im;
};

/// Sums the real and the imaginary parts, each by itself.
template <class Real>
struct part_by_part {
  using term = both_parts<typename Real::term>;
  using running = both_parts<typename Real::running>;
  using partial = both_parts<typename Real::partial>;
  using result = complex<typename Real::result>;

  static __device__ term make(result value, index_t index) {
    return {Real::make(value.re, index), Real::make(value.im, index)};
  }
  static __device__ term neutral() { return {Real::neutral(), Real::neutral()}; }
  static __device__ running start() { return {Real::start(), Real::start()}; }

  template <int Count>
  static __device__ void add(running& state, const term (&terms)[Count]) {
    typename Real::term re[Count], im[Count];
    for (int i = 0; i < Count; ++i) {
      re[i] = terms[i].re;
      im[i] = terms[i].im;
    }
    Real::add(state.re, re);
    Real::add(state.im, im);
  }

  static __device__ void absorb(running& state, const partial& more) {
    Real::absorb(state.re, more.re);
    Real::absorb(state.im, more.im);
  }
  static __device__ partial settle(const running& state) { return {Real::settle(state.re), Real::settle(state.im)}; }
  static __device__ partial merge(const partial& x, const partial& y) {
    return {Real::merge(x.re, y.re), Real::merge(x.im, y.im)};
  }
  static __device__ result finish(const partial& total) { return {Real::finish(total.re), Real::finish(total.im)}; }
};

/// Takes both parts of each number as terms of one result, as the 2-norm does.
template <class Real>
struct over_parts : Real {
  using term = both_parts<typename Real::term>;

  static __device__ term make(complex<typename Real::result> value, index_t index) {
    return part_by_part<Real>::make(value, index);
  }
  static __device__ term neutral() { return part_by_part<Real>::neutral(); }

  template <int Count>
  static __device__ void add(typename Real::running& state, const term (&terms)[Count]) {
    typename Real::term parts[2 * Count];
    for (int i = 0; i < 2 * Count; ++i) parts[i] = i % 2 == 0 ? terms[i / 2].re : terms[i / 2].im;
    Real::add(state, parts);
  }
};

/// The absolute values of a complex array. Unlike `hypot`, it gives NaN for an infinite part beside a NaN.
template <class T>
struct modulus_source : converting_source<complex<T>, 1> {
  template <class Loaded>
  static __device__ T value(const Loaded& packs, int element) {
    const complex<T> z = packs.of[0].item[element];
    return isnan(z.re) || isnan(z.im) ? z.re + z.im : hypot(z.re, z.im);
  }
};

}  // namespace warpnest::kernels
