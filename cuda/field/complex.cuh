#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  T re, im;

  [[nodiscard]] __device__ complex operator+(complex z) const { return {re + z.re, im + z.im}; }
  [[nodiscard]] __device__ complex operator-(complex z) const { return {re - z.re, im - z.im}; }
  [[nodiscard]] __device__ complex operator*(complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
  [[nodiscard]] __device__ complex operator*(T x) const { return {re * x, im * x}; }
  [[nodiscard]] __device__ complex conjugate() const { return {re, -im}; }
  [[nodiscard]] __device__ complex times_i() const { return {-im, re}; }
};

}  // namespace warpnest::kernels
