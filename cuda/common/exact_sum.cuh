#pragma once

namespace warpnest::kernels {

/// A compensated dot product (TwoSum and TwoProduct), which is accurate to about one ulp of a double at any length. It
/// computes the expected results that other kernels are checked against.
struct exact_sum {
  double high = 0;
  double low = 0;
  double magnitude = 0;  ///< The sum of the terms' absolute values.

  __device__ void add(double x, double y) {
    const double term = __dmul_rn(x, y);  // The intrinsics prevent contraction into an FMA, which skips a rounding.
    const double total = __dadd_rn(high, term);
    const double taken = total - high;
    low += (high - (total - taken)) + (term - taken) + fma(x, y, -term);
    high = total;
    magnitude += fabs(term);
  }

  [[nodiscard]] __device__ double value() const { return high + low; }
};

}  // namespace warpnest::kernels
