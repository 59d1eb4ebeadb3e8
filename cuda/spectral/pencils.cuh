#pragma once

#include "cuda/spectral/pencil_block.cuh"
#include "warpnest/detail/overlap.cuh"

namespace warpnest::kernels {

__device__ inline void meet_after_copies() {
  wait_for_copies<0>();
  __syncthreads();
}

template <class T, class Shape>
__device__ void pencil_sum(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.n;
  const auto cube = me.held();
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.template multiply<along::j, n, n>(me.template field<1>(), cube, cube);
  __syncthreads();
  me.template multiply<along::k, n, n>(me.template field<2>(), cube, me.template field<3>());
}

template <class T, class Shape>
__device__ void pencil_gradient(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.n;
  const auto cube = me.held();
  me.template multiply<along::k, n, n>(cube, me.template field<3>());
  me.template multiply<along::j, n, n>(cube, me.template field<2>());
  __syncthreads();
  me.element.prefetch_next();
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.for_my_points(n * n * n, [&](int number) { me.template point<1>(number) = me.held_point(number); });
}

template <class T, class Shape>
__device__ void pencil_interpolate(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.n, q = Shape::value.q;
  const auto cube = me.held();
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.template multiply<along::j, n, q>(cube, cube);
  __syncthreads();
  me.template multiply<along::k, q, q>(cube, me.template field<1>());
}

/// Shared memory holds a group of planes of the terms along i, the same along j, and all of those along k. Each is
/// first a derivative, then a flux, and then a part of the result. Groups before the last leave their sums in the
/// output, which the L2 cache still has when the terms along k are ready.
template <class T, class Shape>
struct pencil_laplacian {
  static constexpr int n = Shape::value.n, group = ceil_div(n, Shape::value.splits);
  static constexpr int last = (Shape::value.splits - 1) * group;  ///< The last group's first plane.
  static constexpr int r = 0, s = group, t = 2 * group;           ///< The first planes in shared memory.
  static constexpr int out = element_view<T, Shape>::laplacian_out, threads = Shape::value.threads;

  const pencil_block<T, Shape>& me;

  __device__ void operator()() const {
    me.template multiply<along::k, n, n>(me.template field<0>(), me.held(t));
#pragma unroll 1
    for (int first = 0; first < last; first += group) {
      take_planes<group, false>(first);
      // A thread overwrites only the points that it has just read.
      me.stage(lesser(+group, n - first - group), first + group, r);
      meet_after_copies();
    }
    take_planes<n - last, true>(last);
    if constexpr (last > 0) {
      for_items<last * n * n, threads, 16>(
          [&](int number) { return me.template point<out>(number); },
          [&](int number, T sum) { me.template point<out>(number) = sum + me.held_point(number, t); });
    }
  }

  template <int Planes, bool IsLast>
  __device__ void take_planes(int first) const {
    me.template multiply<along::j, Planes, n>(me.template field<0>(first), me.held(s));
    me.template multiply<along::i, Planes, n>(me.held(r), me.held(r));
    __syncthreads();
    me.element.with_factor_layout([&]<bool Interleaved> { apply_factors<Planes, Interleaved>(first); });
    __syncthreads();
    if constexpr (IsLast) me.element.prefetch_next();
    me.template multiply<along::j, Planes, n, true>(me.held(s), me.held(s));
    me.template multiply<along::i, Planes, n, true>(me.held(r), me.held(r));
    if constexpr (IsLast) me.template multiply<along::k, n, n, true>(me.held(t), me.held(t));
    __syncthreads();
    const T factor = Shape::value.mass ? me.element.args.mass_factor.get() : T{0};
    for_items<Planes * n * n, threads, 8>(
        [&](int number) {
          if (!Shape::value.mass) return T{0};
          return factor * me.template point<mass_field>(number, first) * me.template point<0>(number, first);
        },
        [&](int number, T mass_term) {
          T sum = me.held_point(number, r) + me.held_point(number, s);
          if (Shape::value.mass) sum += mass_term;
          if (IsLast) sum += me.held_point(number, t + first);
          me.template point<out>(number, first) = sum;
        });
  }

  /// The factors in flight take the registers that the pencils have at other times.
  template <int Planes, bool Interleaved>
  __device__ void apply_factors(int first) const {
    for_items<Planes * n * n, threads, greater(3, Shape::value.rows * n / factor_count)>(
        [&](int number) {
          return me.element.template factors<Interleaved>({first, 0, 0}, me.template nth<1, mass_field>(number));
        },
        [&](int number, const point_factors<T>& factors) {
          factors.apply(me.held_point(number, r), me.held_point(number, s), me.held_point(number, t + first));
        });
  }
};

/// Any of the operators, for one element in shared memory. A thread takes a few pencils, which are whole lines along
/// an axis, into its registers, and all of a warp share each read of the matrix. So a point costs the same few accesses
/// at any n. Bound by memory bandwidth, and from about n = 20 by shared memory's.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    spectral_pencils(const __grid_constant__ spectral_args<T> args) {
  constexpr spectral_shape s = Shape::value;
  const pencil_block<T, Shape> me{{args, blockIdx.x}};
  wait_for_previous_kernel();
  me.stage(ceil_div(s.n, s.splits), 0, 0);
  me.stage_matrices();
  meet_after_copies();
  if constexpr (s.op == spectral_sum) pencil_sum(me);
  if constexpr (s.op == spectral_gradient) pencil_gradient(me);
  if constexpr (s.op == spectral_laplacian) pencil_laplacian<T, Shape>{me}();
  if constexpr (s.op == spectral_interpolate) pencil_interpolate(me);
}

}  // namespace warpnest::kernels
