#pragma once

#include "cuda/spectral/slab_sweeps.cuh"
#include "cuda/spectral/slab_thread.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The sum or the gradient, which differ only in their inputs and in whether the three derivatives stay apart.
template <class T, class Shape>
__device__ void slab_derivatives(slab_thread<T, Shape>& me) {
  using thread = slab_thread<T, Shape>;
  constexpr bool sums = Shape::value.form.op == spectral_sum;
  // Load the columns along k into registers, and stage the planes for the derivatives along i and j.
  typename thread::columns column;
  if (me.active) {
    if constexpr (sums || Shape::value.plane_groups > 1) me.template stage<0>(0);
    if constexpr (sums) me.template stage<1>(1);
    me.template load<sums ? 2 : 0>(column);
  }
  me.stage_matrices(me.element.args);
  if (me.active && !sums && Shape::value.plane_groups == 1) me.hold(0, column);
  commit_copies();
  wait_for_copies<0>();
  __syncthreads();
  if (!me.active) return;

  // Differentiate and store one plane at a time.
  me.take_rows(false);
  constexpr int unrolled = thread::n <= 6 ? thread::planes : 2 / thread::rows;
#pragma unroll unrolled
  for (int plane = 0; plane < me.last_plane - me.first_plane; ++plane) {
    typename thread::values r{}, s{}, t{};
    me.add_across(plane, 0, r, sums ? 1 : 0, s);
    me.along_k(me.first_plane + plane, [&](int row, int l, T d) { t[row] = fma(d, column[row][l], t[row]); });
    if constexpr (sums) {
#pragma unroll
      for (int row = 0; row < thread::rows; ++row) t[row] += r[row] + s[row];
    } else {
      me.template store<1>(plane, r);
      me.template store<2>(plane, s);
    }
    me.template store<3>(plane, t);
  }
}

template <bool Interleaved, class T, class Shape>
__device__ void slab_laplacian(slab_thread<T, Shape>& me) {
  using thread = slab_thread<T, Shape>;
  typename thread::columns u, result{};
  point_factors<T> next[thread::rows];
  const auto fetch = [&](int k) {
#pragma unroll
    for (int row = 0; row < thread::rows; ++row)
      next[row] = me.element.template factors<Interleaved>({0, me.j[row], me.i}, {k, 0, 0});
  };
  // Load u and the first plane's factors. The result starts as the mass term, if there is one.
  if (me.active) {
    me.template load<0>(u);
    fetch(0);
  }
  if constexpr (Shape::value.form.mass) {
    if (me.active) me.template load<mass_field>(result);
    const T factor = me.element.args.mass_factor.get();
#pragma unroll
    for (int at = 0; at < thread::rows * thread::n; ++at)
      result[at / thread::n][at % thread::n] *= factor * u[at / thread::n][at % thread::n];
  }
  me.stage_matrices(me.element.args);
  if (me.active) me.hold(0, u);
  __syncthreads();

  constexpr int n = thread::n;
  const auto to_flux = [&](int row, T& r, T& s, T& t) { next[row].apply(r, s, t); };
  if (me.active) flux_sweep<(n <= 6 ? n : 1)>(me, u, result, to_flux, fetch);
  __syncthreads();
  if (!me.active) return;
  divergence_sweep<(n <= 6 ? n : 2)>(me, result, [&](int k, const typename thread::values& plane) {
    me.template store<element_view<T, Shape>::laplacian_out>(k, plane);
  });
}

/// The sum, the gradient or the Laplacian. A block takes several small elements, one large one, or some planes of one.
/// A 2D slab of n x J threads covers a plane of an element, where J = ceil(n / rows), and marches along k:
///
///                        i = 0      i = 1          ...
///   j = 0, J, ...        thread 0   thread 1             each holds its columns u[:][j][i],
///   j = 1, J + 1, ...    thread n   thread n + 1         and rows i and j of D, in registers
///   ...                  (the next element starts at thread n J)
///
/// Only the derivatives along i and j read the field from shared memory. Bound by global memory bandwidth, and from
/// about n = 14 by shared memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    spectral_slab(const __grid_constant__ spectral_args<T> args) {
  slab_thread<T, Shape> me(args);
  wait_for_previous_kernel();
  if constexpr (Shape::value.form.op == spectral_laplacian) {
    me.element.with_factor_layout([&]<bool Interleaved> { slab_laplacian<Interleaved>(me); });
  } else {
    slab_derivatives(me);
    if constexpr (Shape::value.gathers) me.write_gathered();
  }
}

}  // namespace warpnest::kernels
