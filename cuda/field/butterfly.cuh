/// Short FFTs in registers, with compile-time twiddle factors.
#pragma once

#include "cuda/common/complex.hpp"
#include "cuda/common/unrolled.cuh"

namespace warpnest::kernels {

/// cos(2 pi k / n), by Taylor's series on an eighth of the circle.
WARPNEST_HD constexpr double cosine_of_turns(int k, int n) {
  k = (k % n + n) % n;
  if (2 * k > n) return cosine_of_turns(n - k, n);
  if (4 * k > n) return -cosine_of_turns(n - 2 * k, 2 * n);
  const bool as_sine = 8 * k > n;
  const double x = 6.283185307179586477 * (as_sine ? n - 4 * k : 4 * k) / (4 * n);
  double series = 1;
  for (int power = as_sine ? 21 : 20; power > 1; power -= 2) series = 1 - series * x * x / (power * (power - 1));
  return as_sine ? x * series : series;
}

WARPNEST_HD constexpr double sine_of_turns(int k, int n) { return cosine_of_turns(4 * k - n, 4 * n); }

/// z exp(2 pi i K / N).
template <int K, int N, class T>
__device__ complex<T> turned(complex<T> z) {
  constexpr int k = (K % N + N) % N;
  if constexpr (k == 0) {
    return z;
  } else if constexpr (4 * k % N == 0) {
    return turned<4 * k - N, 4 * N>(z.times_i());
  } else {
    constexpr complex<T> root{static_cast<T>(cosine_of_turns(k, N)), static_cast<T>(sine_of_turns(k, N))};
    return z * root;
  }
}

/// x[k] becomes the sum of x[j] exp(Sign 2 pi i j k / N). The prime factors of N must be below 11.
template <int Sign, int N, class T>
__device__ void butterfly(complex<T> (&x)[N]) {
  constexpr int factor = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : N % 3 == 0 ? 3 : N, rest = N / factor;
  if constexpr (N == 2) {
    const complex<T> difference = x[0] - x[1];
    x[0] = x[0] + x[1];
    x[1] = difference;
  } else if constexpr (rest > 1) {
    complex<T> parts[factor][rest];
    for_each_constant<0, rest>([&]<int J> {
      complex<T> column[factor];
#pragma unroll
      for (int i = 0; i < factor; ++i) column[i] = x[i * rest + J];
      butterfly<Sign>(column);
      for_each_constant<0, factor>([&]<int K> { parts[K][J] = turned<Sign * J * K, N>(column[K]); });
    });
#pragma unroll
    for (int k = 0; k < factor; ++k) {
      butterfly<Sign>(parts[k]);
#pragma unroll
      for (int j = 0; j < rest; ++j) x[j * factor + k] = parts[k][j];
    }
  } else if constexpr (N > 2) {
    // N is an odd prime. Terms j and N - j have the same cosine and opposite sines.
    complex<T> sum[N / 2 + 1], difference[N / 2 + 1];
    sum[0] = x[0];
#pragma unroll
    for (int j = 1; j <= N / 2; ++j) {
      sum[j] = x[j] + x[N - j];
      difference[j] = (x[j] - x[N - j]).times_i();
      x[0] = x[0] + sum[j];
    }
    for_each_constant<1, N / 2 + 1>([&]<int K> {
      complex<T> even = sum[0], odd{};
      for_each_constant<1, N / 2 + 1>([&]<int J> {
        constexpr auto cosine = static_cast<T>(cosine_of_turns(J * K, N));
        constexpr auto sine = static_cast<T>(sine_of_turns(Sign * J * K, N));
        even = even + sum[J] * cosine;
        odd = J == 1 ? difference[J] * sine : odd + difference[J] * sine;
      });
      x[K] = even + odd;
      x[N - K] = even - odd;
    });
  }
}

}  // namespace warpnest::kernels
