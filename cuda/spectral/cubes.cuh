#pragma once

#include "cuda/common/access.cuh"
#include "cuda/spectral/points.cuh"

namespace warpnest::kernels {

/// The Laplacian or an interpolation, with run-time sizes. A block takes one element. Each step is a block-stride loop
/// over the points, with i fastest, and ends with a `__syncthreads()`:
///
///   point           0  1  2 ... 255 | 256 257 ...
///   thread          0  1  2 ... 255 |   0   1 ...
///   Laplacian       u -> 3 fluxes per point (shared) -> out
///   interpolation   u -> n x n x q (shared) -> n x q x q (shared) -> out
///
/// Bound by load throughput.
template <class T>
__global__ void __maxnreg__(spectral_general_registers) spectral_cubes(const __grid_constant__ spectral_args<T> g) {
  const int n = g.n, q = g.q;
  const auto for_each_point = [](int planes, int lines, int length, const auto& action) {
    for (int at = static_cast<int>(threadIdx.x); at < planes * lines * length; at += spectral_general_threads)
      action(at, point{blockIdx.x, at / length / lines, at / length % lines, at % length});
    __syncthreads();
  };
  if (g.op == spectral_laplacian) {
    // Compute the fluxes, and then apply Dᵀ to them.
    auto* const flux = dynamic_shared<vector3<T>>();
    for_each_point(n, n, n, [&](int at, point p) { flux[at] = flux_at<T>(g, p); });
    for_each_point(n, n, n, [&](int /*at*/, point p) {
      g.laplacian_out().at(p.e, p.k, p.j, p.i) =
          laplacian_at<T>(g, p, [&](point on) { return flux[(on.k * n + on.j) * n + on.i]; });
    });
    return;
  }
  // Interpolate along i, then j, then k.
  T* const first = dynamic_shared<T>();
  T* const second = first + n * n * q;
  for_each_point(n, n, q, [&](int at, point p) {
    first[at] = row_times<T>(g, p.i, [&](int l) { return g.field[0].at(p.e, p.k, p.j, l); });
  });
  for_each_point(n, q, q, [&](int at, point p) {
    second[at] = row_times<T>(g, p.j, [&](int l) { return first[(p.k * n + l) * q + p.i]; });
  });
  for_each_point(q, q, q, [&](int /*at*/, point p) {
    g.field[1].at(p.e, p.k, p.j, p.i) = row_times<T>(g, p.k, [&](int l) { return second[(l * q + p.j) * q + p.i]; });
  });
}

}  // namespace warpnest::kernels
