#pragma once

#include "cuda/spectral/slab_planes.cuh"
#include "cuda/spectral/terms/fields.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The sum, the gradient or the Laplacian of 2D elements, with the threads of `spectral_slab`. A slab takes n elements,
/// which lie in shared memory as the planes of a 3D one would. Bound by memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_planar(const __grid_constant__ term_args<T> g) {
  using planes = slab_planes<T, Shape>;
  constexpr auto op = static_cast<term_op>(Shape::value.term.op);
  constexpr int n = planes::n, rows = planes::rows;
  planes me;
  const index_t first = (static_cast<index_t>(blockIdx.x) * Shape::value.elements + me.slot()) * n;
  const int count = me.slot() < Shape::value.elements ? static_cast<int>(lesser<index_t>(n, g.elements - first)) : 0;
  const auto for_my_points = [&](int plane, const auto& action) {
    const term_fields<T, Shape> fields{g, first + plane};
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      if (me.owns(row)) action(row, [&]<int Role>() -> T& { return *fields.template at<Role>({0, me.j[row], me.i}); });
    }
  };

  // Stage the fields, and the Laplacian's first two factors, which its fluxes will replace.
  wait_for_previous_kernel();
  T last_factors[n][rows];
#pragma unroll
  for (int plane = 0; plane < n; ++plane) {
    if (plane >= count) break;
    for_my_points(plane, [&](int row, const auto& of) {
      copy_async<1>(&me.held(0, plane, row), &of.template operator()<u_role>(), true);
      if constexpr (op == term_op::sum_2d)
        copy_async<1>(&me.held(1, plane, row), &of.template operator()<u_role + 1>(), true);
      if constexpr (op == term_op::laplacian_2d) {
        copy_async<1>(&me.held(1, plane, row), &of.template operator()<g_role>(), true);
        copy_async<1>(&me.held(2, plane, row), &of.template operator()<g_role + 1>(), true);
        last_factors[plane][row] = of.template operator()<g_role + 2>();
      }
    });
  }
  me.stage_matrices(g);
  commit_copies();
  wait_for_copies<0>();
  __syncthreads();

  // Differentiate, and store the results or the fluxes.
  me.take_rows(false);
  constexpr int unrolled = op == term_op::laplacian_2d ? n : 2;
#pragma unroll unrolled
  for (int plane = 0; plane < n; ++plane) {
    if (plane >= count) break;
    typename planes::values r{}, s{};
    me.add_across(plane, 0, r, op == term_op::sum_2d ? 1 : 0, s);
    for_my_points(plane, [&](int row, const auto& of) {
      if constexpr (op == term_op::laplacian_2d) {
        const T rr = me.held(1, plane, row), rs = me.held(2, plane, row);
        me.held(1, plane, row) = rr * r[row] + rs * s[row];
        me.held(2, plane, row) = rs * r[row] + last_factors[plane][row] * s[row];
      } else {
        of.template operator()<out_role>() = op == term_op::sum_2d ? r[row] + s[row] : r[row];
        if constexpr (op == term_op::gradient_2d) of.template operator()<out_role + 1>() = s[row];
      }
    });
  }

  // Apply Dᵀ to the fluxes.
  if constexpr (op == term_op::laplacian_2d) {
    __syncthreads();
    me.take_rows(true);
#pragma unroll 2
    for (int plane = 0; plane < count; ++plane) {
      typename planes::values r{}, s{};
      me.add_across(plane, 1, r, 2, s);
      for_my_points(plane, [&](int row, const auto& of) { of.template operator()<out_role>() = r[row] + s[row]; });
    }
  }
}

}  // namespace warpnest::kernels
