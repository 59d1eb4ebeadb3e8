#pragma once

#include "cuda/spectral/terms/mma_warp.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The Laplacian of 2D elements on the FP64 tensor cores. A warp holds one element as a `spread_matrix` U, so its
/// derivatives are U Dᵀ and D U. Only the flux along j passes through shared memory, which transposes it. Bound by
/// memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_planar_mma(const __grid_constant__ term_args<T> g) {
  using warp = term_warp<Shape>;
  using square = typename warp::square;
  const warp me{{g, index_t{blockIdx.x} * warp::warps + warp::first_plane()}};
  wait_for_previous_kernel();
  if (me.fields.element >= g.elements) return;
  const auto load = [&]<int Role, bool Transposed = false>() {
    constexpr field_shape stride = Shape::value.term.strides[Role];
    return square::load(me.fields.template at<Role>({}), Transposed ? stride.i : stride.j,
                        Transposed ? stride.j : stride.i);
  };
  const square u = load.template operator()<u_role>(), u_transposed = load.template operator()<u_role, true>();
  square factor[3];
  for_each_constant<0, 3>([&]<int Number> { factor[Number] = load.template operator()<g_role + Number>(); });
  const square d = me.template matrix<warp::n, warp::n>(d_role);
  const square d_transposed = me.template matrix<warp::n, warp::n>(d_role, true);

  const square r = times_transpose(u, d), s = times_transpose(d, u_transposed);
  T* const mine = dynamic_shared<T>() + warp::first_plane() * warp::plane_pitch;
  square flux_r;
  square::for_each([&](auto at) {
    flux_r[at] = factor[0][at] * r[at] + factor[1][at] * s[at];
    at.of(mine, warp::line_pitch, 1) = factor[1][at] * r[at] + factor[2][at] * s[at];
  });
  __syncwarp();
  constexpr field_shape stride = Shape::value.term.strides[out_role];
  times_transpose(flux_r, d_transposed)
      .add_product(d_transposed, square::load(mine, 1, warp::line_pitch))
      .store(me.fields.template at<out_role>({}), stride.j, stride.i);
}

}  // namespace warpnest::kernels
