#pragma once

#include "cuda/common/division.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/spectral/slab_planes.cuh"
#include "cuda/spectral/terms/dot.cuh"
#include "cuda/spectral/terms/fields.cuh"
#include "cuda/spectral/terms/metric.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// A thread's column of stored geometric factors. `fetch` loads those of a plane ahead of their use.
template <class T, class Shape>
class stored_geometry {
 public:
  __device__ void start(const term_fields<T, Shape>& /*fields*/, node /*column*/) {}
  __device__ void fetch(const term_fields<T, Shape>& fields, node column, int k) {
    for_each_constant<0, factor_count>(
        [&]<int C> { next_.of[C] = *fields.template at<g_role + C>(column, {k, 0, 0}); });
  }
  __device__ void apply(T h1, T& r, T& s, T& t) const {
    next_.apply(r, s, t);
    r *= h1;
    s *= h1;
    t *= h1;
  }
  [[nodiscard]] __device__ T mass(const term_fields<T, Shape>& fields, node column, int k) const {
    return *fields.template at<mass_role>(column, {k, 0, 0});
  }

 private:
  point_factors<T> next_;
};

/// The same, recomputed from the element's corners.
template <class T, class Shape>
class trilinear_geometry {
 public:
  __device__ void start(const term_fields<T, Shape>& fields, node column) {
    const auto corner = [&](int k, int j, int i) {
      return triple<T>{*fields.template at<g_role>({}, {k, j, i}), *fields.template at<g_role + 1>({}, {k, j, i}),
                       *fields.template at<g_role + 2>({}, {k, j, i})};
    };
    column_ = {corner, of<nodes_role>(fields, column.i), of<nodes_role>(fields, column.j)};
    weight_ = of<weights_role>(fields, column.i) * of<weights_role>(fields, column.j);
  }
  __device__ void fetch(const term_fields<T, Shape>& fields, node /*column*/, int k) {
    next_node_ = of<nodes_role>(fields, k);
    next_weight_ = of<weights_role>(fields, k);
  }
  __device__ void apply(T h1, T& r, T& s, T& t) const {
    const metric<T> m = column_.at(next_node_);
    const bool is_upright = m.volume > 0 && key_of(m.volume) < key_of(largest_volume);
    m.apply(is_upright ? h1 * weight_ * next_weight_ * rough_reciprocal(m.volume) : not_a_number<T>(), r, s, t);
  }
  [[nodiscard]] __device__ T mass(const term_fields<T, Shape>& fields, node /*column*/, int k) const {
    return weight_ * of<weights_role>(fields, k) * column_.at(of<nodes_role>(fields, k)).volume;
  }

 private:
  /// The reciprocal of a larger one would be flushed to 0.
  static constexpr T largest_volume = sizeof(T) == 4 ? 0x1p126 : 0x1p1022;

  template <int Role>
  static __device__ T of(const term_fields<T, Shape>& fields, int index) {
    return fields.args.array[Role].data[index * Shape::value.term.strides[Role].i];
  }

  trilinear_column<T> column_;
  T weight_, next_node_, next_weight_;
};

/// A thread's work on one component of one element, in the two sweeps of `slab_laplacian`.
template <class T, class Shape>
class helmholtz_thread : slab_planes<T, Shape> {
  using planes = slab_planes<T, Shape>;
  using planes::n, planes::rows;

 public:
  __device__ explicit helmholtz_thread(const term_args<T>& g) : fields_{g, -1} {}

  /// Every thread must call it. Returns its part of the dot product.
  __device__ T run() {
    constexpr int slots = Shape::value.elements, components = Shape::value.term.components;
    const term_args<T>& g = fields_.args;
    const index_t task = static_cast<index_t>(blockIdx.x) * slots + this->slot();
    const bool has_task = this->slot() < slots && task / components < g.count;
    fields_.component = static_cast<int>(task % components);
    if (has_task)
      fields_.element = Shape::value.term.has_list != 0 ? g.element_at(task / components) : task / components;
    const bool active = has_task && fields_.element >= 0;
    dot_ = has_task && !active ? not_a_number<T>() : T{};

    if (active) load();
    this->stage_matrices(g);
    if (active) this->hold(0, u_);
    __syncthreads();
    if (active) first_sweep();
    __syncthreads();
    if (active) second_sweep();
    return dot_;
  }

 private:
  static constexpr bool is_trilinear = Shape::value.term.trilinear != 0;

  [[nodiscard]] __device__ node column(int row) const { return {0, this->j[row], this->i}; }

  template <int Role>
  [[nodiscard]] __device__ T times_field(T constant, int row, int k) const {
    if constexpr (Shape::value.term.has(Role)) return constant * *fields_.template at<Role>(column(row), {k, 0, 0});
    return constant;
  }

  __device__ void fetch(int k) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      geometry_[row].fetch(fields_, column(row), k);
      h1_field_[row] = times_field<h1_role>(1, row, k);
    }
  }

  /// Loads u and the first plane's factors. The result starts as the mass term.
  __device__ void load() {
#pragma unroll
    for (int at = 0; at < rows * n; ++at)
      u_[at % rows][at / rows] = *fields_.template at<u_role>(column(at % rows), {at / rows, 0, 0});
#pragma unroll
    for (int row = 0; row < rows; ++row) geometry_[row].start(fields_, column(row));
    fetch(0);
    if (is_trilinear ? fields_.args.has_mass_term == 0 : !Shape::value.term.has(mass_role)) return;
    const T h2 = fields_.args.h2.get();
#pragma unroll
    for (int at = 0; at < rows * n; ++at) {
      const int row = at % rows, k = at / rows;
      result_[row][k] = times_field<h2_role>(h2, row, k) * geometry_[row].mass(fields_, column(row), k) * u_[row][k];
      if (this->owns(row)) dot_ = fma(result_[row][k], u_[row][k], dot_);
    }
  }

  /// u · Dᵀ G D u is the gradient times the flux, so the dot product needs nothing from the second sweep.
  __device__ void first_sweep() {
    const T h1 = fields_.args.h1.get();
    this->take_rows(false);
    constexpr int unrolled = n <= 6 && !is_trilinear ? n : 1;
#pragma unroll unrolled
    for (int k = 0; k < n; ++k) {
      typename planes::values r{}, s{}, t{};
      this->add_across(k, 0, r, 0, s);
      this->along_k(k, [&](int row, int l, T d) { t[row] = fma(d, u_[row][l], t[row]); });
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        const triple<T> gradient{r[row], s[row], t[row]};
        geometry_[row].apply(h1 * h1_field_[row], r[row], s[row], t[row]);
        if (!this->owns(row)) continue;
        dot_ += gradient.dot({r[row], s[row], t[row]});
        this->held(1, k, row) = r[row];
        this->held(2, k, row) = s[row];
      }
      if (k + 1 < n) fetch(k + 1);
      this->along_k(k, [&](int row, int l, T d) { result_[row][l] = fma(d, t[row], result_[row][l]); });
    }
  }

  __device__ void second_sweep() {
    const scaled_store<T> epilogue(fields_.args);
    this->hold(0, result_);
    this->take_rows(true);
    constexpr int unrolled = n <= 6 ? n : 2;
#pragma unroll unrolled
    for (int k = 0; k < n; ++k) {
      typename planes::values r{}, s{};
      this->add_across(k, 1, r, 2, s);
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        if (this->owns(row))
          epilogue.store(fields_.template at<out_role>(column(row), {k, 0, 0}),
                         r[row] + s[row] + this->held(0, k, row));
      }
    }
  }

  term_fields<T, Shape> fields_;
  either<is_trilinear, trilinear_geometry<T, Shape>, stored_geometry<T, Shape>> geometry_[rows];
  typename planes::columns u_, result_{};
  typename planes::values h1_field_;
  T dot_;
};

/// The Helmholtz operator, with the threads of `spectral_slab`. Each component of an element has a slab of its own, and
/// those lie side by side in a block, so that all but one find the factors in the L1 cache. Bound by memory bandwidth,
/// or for trilinear elements by arithmetic.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_helmholtz(const __grid_constant__ term_args<T> g) {
  helmholtz_thread<T, Shape> me(g);
  wait_for_previous_kernel();
  const T mine = me.run();
  if constexpr (Shape::value.term.has_dot != 0) {
    __syncthreads();
    const double dot = block_sum(mine, dynamic_shared<double>());
    if (threadIdx.x == 0) g.partial_dots[blockIdx.x] = dot;
  }
}

}  // namespace warpnest::kernels
