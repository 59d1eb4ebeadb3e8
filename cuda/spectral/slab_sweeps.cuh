/// Dᵀ G D u in two sweeps over k, for the threads of a slab. The Laplacian and the Helmholtz operator differ only in
/// their factors G and in how they store.
#pragma once

#include "cuda/spectral/slab_planes.cuh"

namespace warpnest::kernels {

/// Cube 0 in shared memory must hold u. `to_flux(row, r, s, t)` multiplies a point's gradient by its factors, and
/// `fetch(k)` loads those of plane k, a plane ahead. The fluxes along i and j go to cubes 1 and 2, and Dᵀ is applied to
/// the flux along k at once, and added to `result`.
template <int Unrolled, class T, class Shape, class ToFlux, class Fetch>
__device__ void flux_sweep(slab_planes<T, Shape>& me, const typename slab_planes<T, Shape>::columns& u,
                           typename slab_planes<T, Shape>::columns& result, const ToFlux& to_flux, const Fetch& fetch) {
  using planes = slab_planes<T, Shape>;
  me.take_rows(false);
#pragma unroll Unrolled
  for (int k = 0; k < planes::n; ++k) {
    typename planes::values r{}, s{}, t{};
    me.add_across(k, 0, r, 0, s);
    me.along_k(k, [&](int row, int l, T d) { t[row] = fma(d, u[row][l], t[row]); });
#pragma unroll
    for (int row = 0; row < planes::rows; ++row) to_flux(row, r[row], s[row], t[row]);
    if (k + 1 < planes::n) fetch(k + 1);
#pragma unroll
    for (int row = 0; row < planes::rows; ++row) {
      if (!me.owns(row)) continue;
      me.held(1, k, row) = r[row];
      me.held(2, k, row) = s[row];
    }
    me.along_k(k, [&](int row, int l, T d) { result[row][l] = fma(d, t[row], result[row][l]); });
  }
}

/// Applies Dᵀ to the other two fluxes, after a `__syncthreads()`. `store(k, values)` gets each finished plane.
template <int Unrolled, class T, class Shape, class Store>
__device__ void divergence_sweep(slab_planes<T, Shape>& me, const typename slab_planes<T, Shape>::columns& result,
                                 const Store& store) {
  using planes = slab_planes<T, Shape>;
  me.hold(0, result);  // A loop that is not unrolled cannot index registers.
  me.take_rows(true);
#pragma unroll Unrolled
  for (int k = 0; k < planes::n; ++k) {
    typename planes::values r{}, s{};
    me.add_across(k, 1, r, 2, s);
#pragma unroll
    for (int row = 0; row < planes::rows; ++row) {
      if (me.owns(row)) r[row] += s[row] + me.held(0, k, row);
    }
    store(k, r);
  }
}

}  // namespace warpnest::kernels
