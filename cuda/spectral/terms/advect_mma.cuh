#pragma once

#include "cuda/spectral/terms/mma_warp.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Dealiased advection on the FP64 tensor cores, with a block for each element. Indices k, j and i are of the n points,
/// and c, b and a of the q. Warp w takes planes w, w + warps, ..., each as a `spread_matrix`:
///
///   constant j:  u [k][i] --> values and slopes [c][i], in shared memory
///   constant c:  [j][i] --> 3 derivatives [b][a], times the convecting field --> [j][i], all in registers
///   constant j:  [c][i] --> out [k][i]
///
/// The derivatives come from D J, applied on the way to the fine points. The convecting field is read once for all the
/// components. Bound by arithmetic, or for one component by memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_advect_mma(const __grid_constant__ term_args<T> g) {
  using warp = term_warp<Shape>;
  constexpr int n = warp::n, q = warp::q, line_pitch = warp::line_pitch, plane_pitch = warp::plane_pitch;
  using coarse = spread_matrix<n, n>;
  using fine = spread_matrix<q, q>;
  const warp me{{g, blockIdx.x}};
  wait_for_previous_kernel();
  me.template prefetch<g_role, g_role + 3>(me.first_plane());
  const auto values = me.template matrix<q, n>(interpolation_role);
  const auto back = me.template matrix<n, q>(interpolation_role, true);
  const auto slopes = times_transpose(me.template matrix<q, q>(d_role), back);

  // Interpolate and differentiate along k.
  me.for_my_planes_at_j([&](int component, int j) {
    constexpr field_shape stride = Shape::value.term.strides[u_role];
    const coarse u = coarse::load(me.fields.of_component(component).template at<u_role>({0, j, 0}), stride.i, stride.k);
    times_transpose(values, u).store(me.cube(component, 0) + j * line_pitch, plane_pitch, 1);
    times_transpose(slopes, u).store(me.cube(component, 1) + j * line_pitch, plane_pitch, 1);
  });
  __syncthreads();

  // Go to the fine points of each plane, and back.
#pragma unroll 1
  for (int c = me.first_plane(); c < q; c += warp::warps) {
    fine convecting[3];
    for_each_constant<0, 3>([&]<int Axis> {
      constexpr field_shape stride = Shape::value.term.strides[g_role + Axis];
      convecting[Axis] = fine::load(me.fields.template at<g_role + Axis>({c, 0, 0}), stride.j, stride.i);
    });
    me.template prefetch<g_role, g_role + 3>(c + warp::warps);
#pragma unroll 1
    for (int component = 0; component < warp::components; ++component) {
      T* const plane = me.cube(component, 0) + c * plane_pitch;
      const coarse value = coarse::load(plane, 1, line_pitch);
      const coarse slope = coarse::load(me.cube(component, 1) + c * plane_pitch, 1, line_pitch);
      const fine r = times_transpose(times_transpose(values, value), slopes);
      const fine s = times_transpose(times_transpose(slopes, value), values);
      const fine t = times_transpose(times_transpose(values, slope), values);
      fine product;
      // The convecting field's padding is 0, so that of the product is too, and no lane need branch.
      fine::for_all([&](auto at) {
        product[at] = convecting[0][at] * r[at] + convecting[1][at] * s[at] + convecting[2][at] * t[at];
      });
      const coarse result = times_transpose(back, times_transpose(back, product));
      __syncwarp();
      result.store(plane, line_pitch, 1);
    }
  }
  __syncthreads();

  // Go back along k, and store.
  const scaled_store<T> epilogue(g);
  me.for_my_planes_at_j([&](int component, int j) {
    const auto columns = spread_matrix<n, q>::load(me.cube(component, 0) + j * line_pitch, 1, plane_pitch);
    me.store_at_j(component, j, times_transpose(back, columns), epilogue);
  });
}

}  // namespace warpnest::kernels
