#pragma once

#include "cuda/spectral/planes.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

template <class Shape>
__device__ void mma_sum(const plane_warp<Shape>& me) {
  constexpr int n = Shape::value.form.n;
  const auto d = me.matrix();
  // Differentiate w along k, into shared memory.
  me.for_my_planes(n, [&](int j) {
    me.held(0).at_j(j).store(times_transpose(d, me.template field<2>().at_j(j).transposed().template load<n>()));
  });
  __syncthreads();
  // Add the derivatives of u along i and of v along j, and store.
  me.for_my_planes(n, [&](int k) {
    const auto u = me.template field<0>().at_k(k).template load<n>();
    const auto v = me.template field<1>().at_k(k).transposed().template load<n>();
    const auto mine = me.held(0).at_k(k);
    me.template write_at_k<3>(k, mine.template load<n>().add_product(u, d).add_product(d, v), mine);
  });
}

template <class Shape>
__device__ void mma_gradient(const plane_warp<Shape>& me) {
  constexpr int n = Shape::value.form.n;
  const auto d = me.matrix();
  const auto u = me.template field<0>();
  if (Shape::value.prefetches && threadIdx.x == 0) me.element.template prefetch<0>(0, n);
  // A plane of constant k gives ur and us, and the plane of constant j with the same number gives ut.
  me.template write_each_j<3>([&](int number) {
    const auto along_i = u.at_k(number).template load<n>();
    const auto along_j = u.at_k(number).transposed().template load<n>();
    const auto along_k = u.at_j(number).transposed().template load<n>();
    me.template write_at_k<1>(number, times_transpose(along_i, d), me.scratch(1));
    me.template write_at_k<2>(number, times_transpose(d, along_j), me.scratch(1));
    return times_transpose(d, along_k);
  });
}

template <class Shape>
__device__ void prefetch_factors(const plane_warp<Shape>& me, int k) {
  if (!Shape::value.prefetches || threadIdx.x % warp_lanes != 0 || k >= Shape::value.form.n) return;
  if (Shape::value.form.may_interleave && me.element.args.interleaved)
    me.element.template prefetch<1, factor_count>(k, 1);
  for_each_constant<1, mass_field>([&]<int Field> { me.element.template prefetch<Field>(k, 1); });
}

/// Computes the fluxes of one plane of constant k, and applies Dᵀ to those along i and j. The factors are applied point
/// by point in shared memory, so that their loads coalesce and no lane holds factors for a fragment's padding.
template <bool Interleaved, class Shape, class Matrix>
__device__ void laplacian_in_plane(const plane_warp<Shape>& me, int k, const Matrix& d) {
  constexpr int n = Shape::value.form.n, turns = plane_warp<Shape>::turns, early = lesser(turns, n > 24 ? 0 : 4);
  // Issue the first loads of the factors early, so that they overlap the products.
  point_factors<double> factors[turns];
  const auto fetch = [&](int turn, int j, int i) {
    factors[turn] = me.template locate<1, mass_field>(k, turn, j, i, [&](node place, node further) {
      return me.element.template factors<Interleaved>(place, further);
    });
  };
  me.template for_my_points<0, early>(fetch);

  // Differentiate along i into r, and along j into s. t already holds the derivative along k.
  constexpr bool one_cube = Shape::value.one_cube != 0;
  const auto r = me.scratch(one_cube ? 1 : 2), s = one_cube ? me.scratch(1, 1) : me.held(0).at_k(k);
  const auto t = me.held(one_cube ? 0 : 1).at_k(k);
  if constexpr (one_cube) {
    __syncwarp();
    s.store(me.template field<0>().at_k(k).template load<n>());
    __syncwarp();
  }
  r.store(times_transpose(s.template load<n>(), d));
  const Matrix along_j = times_transpose(d, s.transposed().template load<n>());
  __syncwarp();
  s.store(along_j);
  __syncwarp();
  // Multiply by the factors, loading the rest of them in batches.
  const auto apply = [&](int turn, int j, int i) {
    double flux[3] = {r(j, i), s(j, i), t(j, i)};
    factors[turn].apply(flux[0], flux[1], flux[2]);
    r(j, i) = flux[0];
    s(j, i) = flux[1];
    t(j, i) = flux[2];
  };
  me.template for_my_points<0, early>(apply);
  constexpr int at_once = n > 24 ? 8 : 16;
  for_each_constant<0, ceil_div(turns - early, at_once)>([&]<int Batch> {
    constexpr int begin = early + Batch * at_once, end = lesser(begin + at_once, +turns);
    me.template for_my_points<begin, end>(fetch);
    me.template for_my_points<begin, end>(apply);
  });
  __syncwarp();

  // Apply Dᵀ along i and j, and keep the partial result.
  prefetch_factors(me, k + plane_warp<Shape>::warps);
  const Matrix d_transposed = me.matrix(true);  // Holding it throughout would spill registers.
  const Matrix result =
      times_transpose(r.template load<n>(), d_transposed).add_product(d_transposed, s.transposed().template load<n>());
  if constexpr (one_cube) {
    me.template write_at_k<element_view<double, Shape>::laplacian_out>(k, result, s);
  } else {
    __syncwarp();
    s.store(result);
  }
}

/// The last cube in shared memory holds the derivative along k, and then the flux along k. Without `one_cube`, a cube
/// before it holds u, and then the partial result. With `one_cube`, u is read again through L2, and the partial result
/// is kept in the output.
template <class Shape>
__device__ void mma_laplacian(const plane_warp<Shape>& me) {
  constexpr int n = Shape::value.form.n;
  constexpr int out = element_view<double, Shape>::laplacian_out;
  constexpr bool one_cube = Shape::value.one_cube != 0;
  const auto d = me.matrix();
  prefetch_factors(me, me.first_plane());
  // Planes of constant j: differentiate along k.
  const auto along_k = me.held(one_cube ? 0 : 1);
  me.for_my_planes(n, [&](int j) {
    const auto u = me.template field<0>().at_j(j).transposed().template load<n>();
    if constexpr (!one_cube) me.held(0).at_j(j).transposed().store(u);
    along_k.at_j(j).store(times_transpose(d, u));
  });
  __syncthreads();
  // Planes of constant k: compute the fluxes, and the terms along i and j.
  me.element.with_factor_layout(
      [&]<bool Interleaved> { me.for_my_planes(n, [&](int k) { laplacian_in_plane<Interleaved>(me, k, d); }); });
  me.element.prefetch_next();
  const auto d_transposed = me.matrix(true);
  __syncthreads();

  // Planes of constant j: add the mass term and Dᵀ times the flux along k, and store.
  me.template write_each_j<out>([&](int j) {
    auto result =
        one_cube ? me.template field<out>().at_j(j).template load<n>() : me.held(0).at_j(j).template load<n>();
    if constexpr (Shape::value.form.mass) {
      const auto u = me.template field<0>().at_j(j).template load<n>(),
                 mass = me.template field<mass_field>().at_j(j).template load<n>();
      const double factor = me.element.args.mass_factor.get();
      result.for_each_pair([&](int a, int b, auto... /*presence*/) {
        for (int half = 0; half < 2; ++half)
          result.item[a][b][half] += factor * mass.item[a][b][half] * u.item[a][b][half];
      });
    }
    return result.add_product(d_transposed, along_k.at_j(j).transposed().template load<n>());
  });
}

template <class Shape>
__device__ void mma_interpolate(const plane_warp<Shape>& me) {
  constexpr int n = Shape::value.form.n, q = Shape::value.form.q;
  const auto matrix = me.matrix();
  // Interpolate along j and i, into shared memory.
  me.for_my_planes(n, [&](int k) {
    const auto u = me.template field<0>().at_k(k).transposed().template load<n>();
    me.held(0).at_k(k).store(times_transpose(times_transpose(matrix, u).clear_padding(), matrix));
  });
  __syncthreads();
  // Interpolate along k, and store.
  me.template write_each_j<1>(
      [&](int j) { return times_transpose(matrix, me.held(0).at_j(j).transposed().template load<q, n>()); });
}

/// Any of the operators on the FP64 tensor cores, with a block for each element. Warp w takes planes w, w + warps, ...,
/// and loads each straight from global memory as an mma fragment U, so a derivative is one product with D:
///
///   columns (i)      0 1      2 3      4 5      6 7
///   row 0 (j or k)   lane 0   lane 1   lane 2   lane 3      constant k: U Dᵀ along i, and D U along j
///   row 1            lane 4   lane 5   lane 6   lane 7      constant j: D U along k
///   ...              (the same in every 8x8 block)
///
/// Shared memory passes results between the two sets of planes. Bound by memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    spectral_mma(const __grid_constant__ spectral_args<T> args) {
  constexpr int op = Shape::value.form.op;
  const plane_warp<Shape> me{{args, blockIdx.x}};
  wait_for_previous_kernel();
  if constexpr (op == spectral_sum) mma_sum(me);
  if constexpr (op == spectral_gradient) mma_gradient(me);
  if constexpr (op == spectral_laplacian) mma_laplacian(me);
  if constexpr (op == spectral_interpolate) mma_interpolate(me);
}

}  // namespace warpnest::kernels
