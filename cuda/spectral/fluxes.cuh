#pragma once

#include "cuda/spectral/points.cuh"

namespace warpnest::kernels {

/// The middle pass of the multi-pass Laplacian: multiplies the gradient by the geometric factors in place, and writes
/// any mass term to the output. A thread takes a point. Bound by memory bandwidth.
template <class T>
__global__ void __maxnreg__(spectral_general_registers)
    spectral_fluxes(const __grid_constant__ spectral_args<T> g, packed_gradient<T> gradient) {
  for (index_t number = global_thread(); number < g.elements * g.n * g.n * g.n; number += grid_threads()) {
    const point p = point::nth(number, g.n);
    T *const r = gradient.data + number, *const s = r + gradient.stride, *const t = s + gradient.stride;
    const vector3<T> flux = times_factors(g, p, vector3<T>{*r, *s, *t});
    if (g.mass) g.laplacian_out().at(p.e, p.k, p.j, p.i) = mass_term_at<T>(g, p);
    *r = flux.r;
    *s = flux.s;
    *t = flux.t;
  }
}

}  // namespace warpnest::kernels
