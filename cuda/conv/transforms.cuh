/// Winograd's transforms of one tile. Each evaluates or interpolates a polynomial at the points 0, ±a, ±b and infinity.
/// A product `a b` near 1 keeps the coefficients small, and the chosen a and b make every coefficient of the input and
/// output transforms exact in FP32.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

template <int Tile>
struct winograd;

template <>
struct winograd<4> {
  static constexpr float a = 0.625F, b = 1.5F, aa = a * a, bb = b * b;

  template <class T>
  static __device__ void of_filter(const T (&g)[3], T (&out)[6]) {
    constexpr T at_a = T{1} / (2 * aa * (aa - bb)), at_b = T{1} / (2 * bb * (bb - aa));
    out[0] = g[0] * (T{1} / (aa * bb));
    out[1] = (g[0] + aa * g[2] + a * g[1]) * at_a;
    out[2] = (g[0] + aa * g[2] - a * g[1]) * at_a;
    out[3] = (g[0] + bb * g[2] + b * g[1]) * at_b;
    out[4] = (g[0] + bb * g[2] - b * g[1]) * at_b;
    out[5] = g[2];
  }

  static __device__ void of_input(const float (&d)[6], float (&out)[6]) {
    out[0] = d[4] - (aa + bb) * d[2] + aa * bb * d[0];
    out[1] = (d[4] - bb * d[2]) + a * (d[3] - bb * d[1]);
    out[2] = (d[4] - bb * d[2]) - a * (d[3] - bb * d[1]);
    out[3] = (d[4] - aa * d[2]) + b * (d[3] - aa * d[1]);
    out[4] = (d[4] - aa * d[2]) - b * (d[3] - aa * d[1]);
    out[5] = d[5] - (aa + bb) * d[3] + aa * bb * d[1];
  }

  static __device__ void of_output(const float (&m)[6], float (&out)[4]) {
    out[0] = m[0] + (m[1] + m[2]) + (m[3] + m[4]);
    out[1] = a * (m[1] - m[2]) + b * (m[3] - m[4]);
    out[2] = aa * (m[1] + m[2]) + bb * (m[3] + m[4]);
    out[3] = m[5] + aa * a * (m[1] - m[2]) + bb * b * (m[3] - m[4]);
  }
};

/// F(2x2, 3x3), whose points are 0, ±1 and infinity.
template <>
struct winograd<2> {
  template <class T>
  static __device__ void of_filter(const T (&g)[3], T (&out)[4]) {
    out[0] = g[0];
    out[1] = (g[0] + g[2] + g[1]) / 2;
    out[2] = (g[0] + g[2] - g[1]) / 2;
    out[3] = g[2];
  }

  static __device__ void of_input(const float (&d)[4], float (&out)[4]) {
    out[0] = d[0] - d[2];
    out[1] = d[2] + d[1];
    out[2] = d[2] - d[1];
    out[3] = d[3] - d[1];
  }

  static __device__ void of_output(const float (&m)[4], float (&out)[2]) {
    out[0] = m[0] + m[1] + m[2];
    out[1] = m[1] - m[2] + m[3];
  }
};

/// Applies a 1D transform to the columns and then to the rows of the square tile that `read(row, column)` gives.
/// `write(row, values)` gets each row of the result.
template <class T, int From, int To, class Read, class Write>
__device__ void transform_square(void (*of_line)(const T (&)[From], T (&)[To]), const Read& read, const Write& write) {
  T half[From][To];
#pragma unroll
  for (int column = 0; column < From; ++column) {
    T line[From];
#pragma unroll
    for (int row = 0; row < From; ++row) line[row] = read(row, column);
    of_line(line, half[column]);
  }
#pragma unroll
  for (int row = 0; row < To; ++row) {
    T line[From], result[To];
#pragma unroll
    for (int column = 0; column < From; ++column) line[column] = half[column][row];
    of_line(line, result);
    write(row, result);
  }
}

}  // namespace warpnest::kernels
