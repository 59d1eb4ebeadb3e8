#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/spectral/slab_sweeps.cuh"
#include "cuda/spectral/terms/dot.cuh"
#include "cuda/spectral/terms/geometry.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// A thread's work on one component of one element.
template <class T, class Shape>
class helmholtz_thread : public slab_planes<T, Shape> {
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
    if (active && this->i == 0 && this->j[0] == 0) prefetch_next();
    this->stage_matrices(g);
    if (active) this->hold(0, u_);
    __syncthreads();
    if (active) first_sweep();
    __syncthreads();
    if (active) second_sweep();
    return dot_;
  }

 private:
  static constexpr bool is_trilinear = Shape::value.term.trilinear != 0, is_small_single = sizeof(T) == 4 && n <= 8;

  [[nodiscard]] __device__ node column(int row) const { return {0, this->j[row], this->i}; }

  __device__ void fetch(int k) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      geometry_[row].fetch(fields_, column(row), k);
      h1_field_[row] = fields_.template times<h1_role>(1, column(row), k);
    }
  }

  /// Prefetches the trilinear element one wave later, whose block is likely to follow this one on its SM.
  __device__ void prefetch_next() const {
    const term_fields<T, Shape> next{fields_.args, fields_.element + Shape::value.wave, fields_.component};
    if (Shape::value.wave == 0 || next.element >= fields_.args.elements) return;
    next.template prefetch<u_role, u_role + 1, n>(0, n);
    next.template prefetch<g_role, g_role + 3, 2>(0, 2);
  }

  /// Loads u and the first plane's factors. The result starts as the mass term.
  __device__ void load() {
#pragma unroll
    for (int at = 0; at < rows * n; ++at)
      u_[at % rows][at / rows] = *fields_.template at<u_role>(column(at % rows), {at / rows, 0, 0});
    const typename column_geometry<T, Shape>::of_element element(fields_);
#pragma unroll
    for (int row = 0; row < rows; ++row) geometry_[row].start(fields_, element, column(row));
    fetch(0);
    if (!fields_.has_mass_term()) return;
    const T h2 = fields_.args.h2.get();
#pragma unroll
    for (int at = 0; at < rows * n; ++at) {
      const int row = at % rows, k = at / rows;
      result_[row][k] = fields_.template times<h2_role>(h2, column(row), k) *
                        geometry_[row].mass(fields_, column(row), k) * u_[row][k];
      if (this->owns(row)) dot_ = fma(result_[row][k], u_[row][k], dot_);
    }
  }

  /// u · Dᵀ G D u is the gradient times the flux, so the dot product needs nothing from the second sweep.
  __device__ void first_sweep() {
    const T h1 = fields_.args.h1.get();
    const auto to_flux = [&](int row, T& r, T& s, T& t) {
      const triple<T> gradient{r, s, t};
      geometry_[row].apply(h1 * h1_field_[row], r, s, t);
      if (this->owns(row)) dot_ += gradient.dot({r, s, t});
    };
    constexpr int unrolled = (is_trilinear ? is_small_single : n <= 6) ? n : 1;
    flux_sweep<unrolled>(*this, u_, result_, to_flux, [&](int k) { fetch(k); });
  }

  __device__ void second_sweep() {
    const scaled_store<T> epilogue(fields_.args);
    constexpr int unrolled = n <= 6 || is_small_single ? n : 2;
    divergence_sweep<unrolled>(*this, result_, [&](int k, const typename planes::values& plane) {
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        if (this->owns(row)) epilogue.store(fields_.template at<out_role>(column(row), {k, 0, 0}), plane[row]);
      }
    });
  }

  term_fields<T, Shape> fields_;
  column_geometry<T, Shape> geometry_[rows];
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
  if constexpr (Shape::value.term.has_dot != 0) store_block_dot(mine, g.partial_dots);
}

}  // namespace warpnest::kernels
