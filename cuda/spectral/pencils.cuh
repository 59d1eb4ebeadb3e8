#pragma once

#include "cuda/spectral/pencil_block.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

__device__ inline void wait_for_block_copies() {
  wait_for_copies<0>();
  __syncthreads();
}

template <class T, class Shape>
__device__ void pencil_sum(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.form.n;
  const auto cube = me.held();
  // Differentiate u along i in place, add v's derivative along j, and add w's along k while storing.
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.template multiply<along::j, n, n>(me.template field<1>(), cube, cube);
  __syncthreads();
  me.template multiply<along::k, n, n>(me.template field<2>(), cube, me.template field<3>());
}

template <class T, class Shape>
__device__ void pencil_gradient(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.form.n;
  const auto cube = me.held();
  // Pencils along k and j have adjacent lanes on adjacent i, so their stores coalesce.
  me.template multiply<along::k, n, n>(cube, me.template field<3>());
  me.template multiply<along::j, n, n>(cube, me.template field<2>());
  __syncthreads();
  me.element.prefetch_next();
  // Stores from pencils along i would not coalesce, so that derivative goes through shared memory.
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.for_my_points(n * n * n, [&](int number) { me.template point<1>(number) = me.held_point(number); });
}

template <class T, class Shape>
__device__ void pencil_interpolate(const pencil_block<T, Shape>& me) {
  constexpr int n = Shape::value.form.n, q = Shape::value.form.q;
  const auto cube = me.held();
  // Interpolate along i and j in place, and along k while storing.
  me.template multiply<along::i, n, n>(cube, cube);
  __syncthreads();
  me.template multiply<along::j, n, q>(cube, cube);
  __syncthreads();
  me.template multiply<along::k, q, q>(cube, me.template field<1>());
}

/// The Laplacian, a group of planes of constant k at a time. Shared memory holds one group of the terms along i (r),
/// one of those along j (s), and all planes of those along k (t). Each is first a derivative, then a flux, and then a
/// part of the result. Groups before the last keep their partial sums in the output, which is still in L2 when the
/// terms along k are ready.
template <class T, class Shape>
struct pencil_laplacian {
  static constexpr int n = Shape::value.form.n, group = ceil_div(n, Shape::value.passes);
  static constexpr int last = (Shape::value.passes - 1) * group;  ///< The last group's first plane.
  static constexpr int r = 0, s = group, t = 2 * group;           ///< The first planes in shared memory.
  static constexpr int out = element_view<T, Shape>::laplacian_out, threads = Shape::value.threads;

  const pencil_block<T, Shape>& me;

  __device__ void operator()() const {
    // Differentiate the whole element along k, and then take the groups in turn.
    me.template multiply<along::k, n, n>(me.template field<0>(), me.held(t));
#pragma unroll 1
    for (int first = 0; first < last; first += group) {
      take_planes<group, false>(first);
      // No `__syncthreads()` is needed, since a thread overwrites only the points that it has just read.
      me.stage(lesser(+group, n - first - group), first + group, r);
      wait_for_block_copies();
    }
    take_planes<n - last, true>(last);
    // Add the terms along k to the earlier groups' partial sums.
    if constexpr (last > 0) {
      for_items<last * n * n, threads, 16>(
          [&](int number) { return me.template point<out>(number); },
          [&](int number, T sum) { me.template point<out>(number) = sum + me.held_point(number, t); });
    }
  }

  template <int Planes, bool IsLast>
  __device__ void take_planes(int first) const {
    // Differentiate along j and i, and multiply by the factors.
    me.template multiply<along::j, Planes, n>(me.template field<0>(first), me.held(s));
    me.template multiply<along::i, Planes, n>(me.held(r), me.held(r));
    __syncthreads();
    me.element.with_factor_layout([&]<bool Interleaved> { apply_factors<Planes, Interleaved>(first); });
    __syncthreads();
    if constexpr (IsLast) me.element.prefetch_next();
    // Apply Dᵀ. The fluxes along k are complete only in the last group.
    me.template multiply<along::j, Planes, n, true>(me.held(s), me.held(s));
    me.template multiply<along::i, Planes, n, true>(me.held(r), me.held(r));
    if constexpr (IsLast) me.template multiply<along::k, n, n, true>(me.held(t), me.held(t));
    __syncthreads();
    // Add up the terms, with any mass term, and store.
    const T factor = Shape::value.form.mass ? me.element.args.mass_factor.get() : T{0};
    for_items<Planes * n * n, threads, 8>(
        [&](int number) {
          if (!Shape::value.form.mass) return T{0};
          return factor * me.template point<mass_field>(number, first) * me.template point<0>(number, first);
        },
        [&](int number, T mass_term) {
          T sum = me.held_point(number, r) + me.held_point(number, s);
          if (Shape::value.form.mass) sum += mass_term;
          if (IsLast) sum += me.held_point(number, t + first);
          me.template point<out>(number, first) = sum;
        });
  }

  /// The batch of loads is sized to reuse the registers that hold pencils in the other phases.
  template <int Planes, bool Interleaved>
  __device__ void apply_factors(int first) const {
    for_items<Planes * n * n, threads, greater(3, Shape::value.pencils * n / factor_count)>(
        [&](int number) {
          return me.element.template factors<Interleaved>({first, 0, 0}, me.template nth<1, mass_field>(number));
        },
        [&](int number, const point_factors<T>& factors) {
          factors.apply(me.held_point(number, r), me.held_point(number, s), me.held_point(number, t + first));
        });
  }
};

/// Any of the operators, with a block for each element, which it stages in shared memory. A pencil is a whole line of
/// points along one axis. A thread holds `pencils` of them in registers, and adjacent lanes hold adjacent ones:
///
///              lane 0      lane 1      ...   lane n
///   along i    u[0][0][:]  u[0][1][:]        u[1][0][:]       as u[k][j][i]
///   along j    u[0][:][0]  u[0][:][1]        u[1][:][0]
///   along k    u[:][0][0]  u[:][0][1]        u[:][1][0]
///
/// Each read of the matrix is a broadcast to the warp, so a point costs the same few accesses at any n. Bound by global
/// memory bandwidth, and from about n = 20 by shared memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    spectral_pencils(const __grid_constant__ spectral_args<T> args) {
  constexpr pencil_shape s = Shape::value;
  const pencil_block<T, Shape> me{{args, blockIdx.x}};
  wait_for_previous_kernel();
  // Stage the matrix and u, or the first group of u's planes.
  me.stage(ceil_div(s.form.n, s.passes), 0, 0);
  me.stage_matrices();
  wait_for_block_copies();
  if constexpr (s.form.op == spectral_sum) pencil_sum(me);
  if constexpr (s.form.op == spectral_gradient) pencil_gradient(me);
  if constexpr (s.form.op == spectral_laplacian) pencil_laplacian<T, Shape>{me}();
  if constexpr (s.form.op == spectral_interpolate) pencil_interpolate(me);
}

}  // namespace warpnest::kernels
