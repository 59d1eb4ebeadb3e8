#pragma once

#include "cuda/spectral/terms/dot.cuh"
#include "cuda/spectral/terms/geometry.cuh"
#include "cuda/spectral/terms/mma_warp.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// A component's first cube holds u, and then the partial result. Its second holds the derivative along k, and then the
/// flux along k.
template <class Shape>
class helmholtz_warp : term_warp<Shape> {
  using base = term_warp<Shape>;
  using base::n, base::components, base::line_pitch, base::plane_pitch, base::cube, base::fields;
  using square = typename base::square;
  using place = typename square::place;

 public:
  __device__ helmholtz_warp(const term_args<double>& g, index_t element) : base{{g, element}} {}

  /// Every thread must call it. Returns its part of the dot product.
  __device__ double run() {
    stage_u();
    prefetch_factors(this->first_plane());
    const typename column_geometry<double, Shape>::of_element element(fields);
    square::for_each([&](place at) { geometry(at).start(fields, element, column(at)); });
    d_ = this->template matrix<n, n>(d_role);
    d_transposed_ = this->template matrix<n, n>(d_role, true);
    h1_ = fields.args.h1.get();
    h2_ = fields.args.h2.get();
    wait_for_copies<0>();
    __syncthreads();

    // Planes of constant j: differentiate along k.
    this->for_my_planes_at_j([&](int component, int j) {
      times_transpose(d_, square::load(cube(component, 0) + j * line_pitch, 1, plane_pitch))
          .store(cube(component, 1) + j * line_pitch, plane_pitch, 1);
    });
    __syncthreads();

    // Planes of constant k: compute the fluxes, the mass term, and the terms along i and j.
#pragma unroll 1
    for (int k = this->first_plane(); k < n; k += base::warps) {
      fetch(k);
      prefetch_factors(k + base::warps);
#pragma unroll 1
      for (int component = 0; component < components; ++component)
        in_plane(cube(component, 0) + k * plane_pitch, cube(component, 1) + k * plane_pitch);
    }
    __syncthreads();

    // Planes of constant j: add Dᵀ times the flux along k, and store.
    const scaled_store<double> epilogue(fields.args);
    this->for_my_planes_at_j([&](int component, int j) {
      square result = square::load(cube(component, 0) + j * line_pitch, plane_pitch, 1);
      result.add_product(d_transposed_, square::load(cube(component, 1) + j * line_pitch, 1, plane_pitch));
      this->store_at_j(component, j, result, epilogue);
    });
    return dot_;
  }

 private:
  static __device__ node column(place at) { return {0, 8 * at.a + at.row(), 8 * at.b + at.column()}; }
  __device__ column_geometry<double, Shape>& geometry(place at) { return geometry_[at.a][at.b][at.half]; }

  __device__ void stage_u() const {
    constexpr unsigned threads = Shape::value.threads, points = n * n * n;
#pragma unroll
    for (unsigned first = 0; first < points; first += threads) {
      const unsigned at = first + threadIdx.x;
      const node p{static_cast<int>(at / (n * n)), static_cast<int>(at / n % n), static_cast<int>(at % n)};
#pragma unroll
      for (int component = 0; component < components; ++component) {
        if (first + threads <= points || at < points)
          copy_async<1>(cube(component, 0) + p.offset({plane_pitch, line_pitch, 1}),
                        fields.of_component(component).template at<u_role>(p), true);
      }
    }
    commit_copies();
  }

  __device__ void prefetch_factors(int k) const {
    this->template prefetch<Shape::value.term.trilinear != 0 ? h1_role : g_role, out_role>(k);
  }

  /// Loads what all the components need of one plane.
  __device__ void fetch(int k) {
    square::for_each([&](place at) {
      geometry(at).fetch(fields, column(at), k);
      h1_field_[at] = fields.template times<h1_role>(1, column(at), k);
      h2_field_[at] = fields.template times<h2_role>(1, column(at), k);
      if (fields.has_mass_term()) mass_[at] = geometry(at).mass(fields, column(at), k);
    });
  }

  /// u · Dᵀ G D u is the gradient times the flux, so the dot product needs nothing from the later steps.
  __device__ void in_plane(double* first, double* second) {
    const square u = square::load(first, line_pitch, 1), t = square::load(second, line_pitch, 1);
    const square r = times_transpose(u, d_), s = times_transpose(d_, square::load(first, 1, line_pitch));
    square flux_r, result;
    __syncwarp();
    square::for_each([&](place at) {
      const triple<double> gradient{r[at], s[at], t[at]};
      triple<double> flux = gradient;
      geometry(at).apply(h1_ * h1_field_[at], flux.of[0], flux.of[1], flux.of[2]);
      flux_r[at] = flux.of[0];
      at.of(first, line_pitch, 1) = flux.of[1];
      at.of(second, line_pitch, 1) = flux.of[2];
      if (fields.has_mass_term()) result[at] = h2_ * h2_field_[at] * mass_[at] * u[at];
      dot_ += gradient.dot(flux) + result[at] * u[at];
    });
    __syncwarp();
    result.add_product(flux_r, d_transposed_).add_product(d_transposed_, square::load(first, 1, line_pitch));
    __syncwarp();
    result.store(first, line_pitch, 1);
  }

  column_geometry<double, Shape> geometry_[square::row_blocks][square::column_blocks][2];
  square d_, d_transposed_, h1_field_, h2_field_, mass_;
  double h1_, h2_, dot_ = 0;
};

/// The Helmholtz operator on the FP64 tensor cores, with a block for each element. Warp w takes planes w, w + warps,
/// ..., each as a `spread_matrix` U, so that a derivative is one product with D:
///
///   constant k:  U Dᵀ along i, and D U along j        constant j:  D U along k
///
/// A lane has the same columns in every plane of constant k, and holds their factors for all the components. Bound by
/// memory bandwidth, or for trilinear elements by arithmetic.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_helmholtz_mma(const __grid_constant__ term_args<T> g) {
  wait_for_previous_kernel();
  const index_t element = Shape::value.term.has_list != 0 ? g.element_at(blockIdx.x) : blockIdx.x;
  const T mine = element >= 0 ? helmholtz_warp<Shape>(g, element).run() : not_a_number<T>();
  if constexpr (Shape::value.term.has_dot != 0) store_block_dot(mine, g.partial_dots);
}

}  // namespace warpnest::kernels
