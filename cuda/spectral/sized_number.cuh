#pragma once

namespace warpnest::kernels {

/// A value, and the sum of the absolute values of its terms. A product or a quotient of two sums is taken to first
/// order in their rounding errors.
struct sized_number {
  double value = 0, magnitude = 0;

  sized_number() = default;
  __device__ explicit sized_number(double x) : value(x), magnitude(fabs(x)) {}
  __device__ sized_number(double x, double size) : value(x), magnitude(size) {}

  __device__ sized_number operator+(sized_number y) const { return {value + y.value, magnitude + y.magnitude}; }
  __device__ sized_number operator-(sized_number y) const { return {value - y.value, magnitude + y.magnitude}; }
  __device__ sized_number operator*(sized_number y) const {
    return {value * y.value, magnitude * fabs(y.value) + fabs(value) * (y.magnitude - fabs(y.value))};
  }
  __device__ sized_number operator/(sized_number y) const {
    return *this * sized_number{1 / y.value, y.magnitude / y.value / y.value};
  }
};

}  // namespace warpnest::kernels
