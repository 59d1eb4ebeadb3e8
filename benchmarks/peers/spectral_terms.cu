/// Hand-written baselines for the terms of a solver: a thread for each point, and a kernel for each pass.
#include <cub/block/block_reduce.cuh>
#include <limits>
#include <map>

#include "benchmarks/peers/peers.hpp"
#include "benchmarks/peers/point_loops.cuh"
#include "cuda/spectral/terms/metric.hpp"
#include "host/ops/spectral/terms/problem.hpp"

namespace warpnest::bench::points {
namespace {

using kernels::factor_count;
using kernels::term_op;

/// Three components of three derivatives.
constexpr int most_components = 3, scratch_fields = 9;

/// A reduction clause: blocks add their sums of what the body returns atomically.
template <class Body, class T>
__global__ void summing_loop(point extent, Body body, T* sum) {
  const point p = my_point(extent);
  const T total = cub::BlockReduce<T, threads>().Sum(p.e < extent.e ? body(p) : 0);
  if (threadIdx.x == 0) atomicAdd(sum, total);
}

/// Stores the factors and the mass of trilinear elements, as a solver does once for its mesh.
template <class T>
struct geometry_body {
  array<T> corners[3], nodes, weights, g[factor_count], mass;

  __device__ void operator()(point p) const {
    const auto corner = [&](int k, int j, int i) {
      return kernels::triple<T>{corners[0](p.e, k, j, i), corners[1](p.e, k, j, i), corners[2](p.e, k, j, i)};
    };
    const kernels::metric<T> m =
        kernels::trilinear_column<T>(corner, nodes(0, 0, 0, p.i), nodes(0, 0, 0, p.j)).at(nodes(0, 0, 0, p.k));
    const T weight = weights(0, 0, 0, p.i) * weights(0, 0, 0, p.j) * weights(0, 0, 0, p.k);
    for (int row = 0, number = 0; row < 3; ++row) {
      for (int column = row; column < 3; ++column) g[number++](p) = m.factor(row, column, weight / m.volume);
    }
    mass(p) = weight * m.volume;
  }
};

/// The gradient of each component, times h1 and the factors where there are any. The components share their loads.
template <class T, int Axes>
struct flux_body {
  int components;
  derivatives<T, Axes> of[most_components];
  array<T> flux[most_components][3], g[factor_count], h1;

  __device__ void operator()(point p) const {
    kernels::point_factors<T> factors{{1, 0, 0, 1, 0, 1}};
    if (g[0].data != nullptr && Axes == 2) factors = {{g[0](p), g[1](p), 0, g[2](p), 0, 0}};
    if (g[0].data != nullptr && Axes == 3) factors = {{g[0](p), g[1](p), g[2](p), g[3](p), g[4](p), g[5](p)}};
    const T scale = h1.data != nullptr ? h1(p) : 1;
#pragma unroll
    for (int c = 0; c < most_components; ++c) {
      if (c >= components) break;
      T r, s, t;
      of[c].at(p, r, s, t);
      factors.apply(r, s, t);
      flux[c][0](p) = scale * r;
      flux[c][1](p) = scale * s;
      if constexpr (Axes == 3) flux[c][2](p) = scale * t;
    }
  }
};

/// The sum of each component's derivatives, and its mass term. Returns the point's part of `u · out`.
template <class T, int Axes>
struct divergence_body {
  int components;
  derivatives<T, Axes> of[most_components];
  array<T> u[most_components], out[most_components], mass, h2;

  __device__ T operator()(point p) const {
    const T weight = mass.data == nullptr ? 0 : h2.data == nullptr ? mass(p) : mass(p) * h2(p);
    T dot = 0;
#pragma unroll
    for (int c = 0; c < most_components; ++c) {
      if (c >= components) break;
      T r, s, t;
      of[c].at(p, r, s, t);
      const T sum = r + s + t + (mass.data != nullptr ? weight * u[c](p) : 0);
      dot += u[c](p) * sum;
      out[c](p) = sum;
    }
    return dot;
  }
};

template <class T>
struct convection_body {
  derivatives<T> of;
  array<T> c[3], out;

  __device__ void operator()(point p) const {
    T r, s, t;
    of.at(p, r, s, t);
    out(p) = c[0](p) * r + c[1](p) * s + c[2](p) * t;
  }
};

/// The passes of one problem. The benchmark's scalars are all 1, but for `beta`, which is 0.
template <class T>
class term_loops {
 public:
  term_loops(const context& gpu, const ops::spectral::terms::problem& task, const core::call& args, index_t points)
      : g_(task.canonical().bind<T>(args)),
        stream_(args.stream),
        points_(points),
        all_{static_cast<int>(g_.elements), kernels::is_planar(g_.op) ? 1 : g_.n, g_.n, g_.n},
        scratch_(std::make_shared<buffer<T>>(gpu, points * (scratch_fields + g_.trilinear * (factor_count + 1)))) {
    for (int role = 0; role < kernels::role_count; ++role) arrays_[role] = narrowed<T>(g_.array[role]);
    for (const int role : {kernels::d_role, kernels::interpolation_role}) {
      if (const auto& given = task.canonical().arrays[role])
        matrices_.emplace(role, both_ways<T>(gpu, {g_.array[role].data, task.operands()[given->operand].shape}));
    }
    if (g_.trilinear != 0) store_geometry();
  }

  void operator()() const {
    if (g_.op == term_op::helmholtz) helmholtz<3>();
    if (g_.op == term_op::laplacian_2d) helmholtz<2>();
    if (g_.op == term_op::advect) advect();
    if (g_.op == term_op::interpolate_2d) interpolate_2d();
    if (g_.op == term_op::gradient_2d)
      run(flux_body<T, 2>{1, {{d(), u(0), u(0), {}, g_.n}}, {{out(0), out(1)}}, {}, {}});
    if (g_.op == term_op::sum_2d)
      run(divergence_body<T, 2>{1, {{d(), u(0), u(1), {}, g_.n}}, {u(0)}, {out(0)}, {}, {}});
  }

 private:
  [[nodiscard]] array<T> u(int component) const { return arrays_[kernels::u_role + component]; }
  [[nodiscard]] array<T> out(int component) const { return arrays_[kernels::out_role + component]; }
  [[nodiscard]] array<T> d() const { return matrices_.at(kernels::d_role).plain(); }
  [[nodiscard]] T* spare(int number) const { return scratch_->data() + number * points_; }

  template <class Body>
  void run(const Body& body) const {
    enqueue_loop(all_, body, stream_);
  }

  /// Puts stored factors in the place of the corners.
  void store_geometry() {
    array<T>* const g = arrays_ + kernels::g_role;
    geometry_body<T> body{{g[0], g[1], g[2]}, arrays_[kernels::nodes_role], arrays_[kernels::weights_role], {}, {}};
    for (int c = 0; c < factor_count; ++c) g[c] = body.g[c] = packed(spare(scratch_fields + c), all_);
    body.mass = packed(spare(scratch_fields + factor_count), all_);
    if (g_.has_mass_term != 0) arrays_[kernels::mass_role] = body.mass;
    run(body);
  }

  template <int Axes>
  void helmholtz() const {
    flux_body<T, Axes> fluxes{g_.components, {}, {}, {}, arrays_[kernels::h1_role]};
    divergence_body<T, Axes> sums{g_.components, {}, {}, {}, arrays_[kernels::mass_role], arrays_[kernels::h2_role]};
    std::copy_n(arrays_ + kernels::g_role, factor_count, fluxes.g);
    for (int c = 0; c < g_.components; ++c) {
      array<T>* const flux = fluxes.flux[c];
      for (int axis = 0; axis < 3; ++axis) flux[axis] = packed(spare(3 * c + axis), all_);
      fluxes.of[c] = {d(), u(c), u(c), u(c), g_.n};
      sums.of[c] = {matrices_.at(kernels::d_role).transposed(), flux[0], flux[1], flux[2], g_.n};
      sums.u[c] = u(c);
      sums.out[c] = out(c);
    }
    run(fluxes);
    if (g_.dot == nullptr) return run(sums);
    cudaMemsetAsync(g_.dot, 0, sizeof(T), stream_);
    summing_loop<<<blocks_for(all_), threads, 0, stream_>>>(all_, sums, g_.dot);
  }

  void advect() const {
    const both_ways<T>& j = matrices_.at(kernels::interpolation_role);
    const point fine{all_.e, g_.q, g_.q, g_.q};
    const array<T> raised = packed(spare(2), fine), product = packed(spare(3), fine), *c = arrays_ + kernels::g_role;
    for (int component = 0; component < g_.components; ++component) {
      enqueue_sweeps(j.plain(), all_.e, g_.n, g_.q, u(component), spare(0), spare(1), raised, stream_);
      enqueue_loop(fine, convection_body<T>{{d(), raised, raised, raised, g_.q}, {c[0], c[1], c[2]}, product}, stream_);
      enqueue_sweeps(j.transposed(), all_.e, g_.q, g_.n, product, spare(0), spare(1), out(component), stream_);
    }
  }

  void interpolate_2d() const {
    const array<T> j = matrices_.at(kernels::interpolation_role).plain();
    const point half{all_.e, 1, g_.n, g_.q}, fine{all_.e, 1, g_.q, g_.q};
    enqueue_loop(half, sweep_body<T, &point::i>{j, u(0), packed(spare(0), half), g_.n}, stream_);
    enqueue_loop(fine, sweep_body<T, &point::j>{j, packed(spare(0), half), out(0), g_.n}, stream_);
  }

  kernels::term_args<T> g_;
  cudaStream_t stream_;
  index_t points_;
  point all_;
  std::shared_ptr<buffer<T>> scratch_;
  array<T> arrays_[kernels::role_count]{};
  std::map<int, both_ways<T>> matrices_;
};

std::vector<peer> term_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto* const term = dynamic_cast<const ops::spectral::terms::problem*>(&task);
  if (term == nullptr) return {};
  const ops::spectral::terms::form& f = term->canonical();
  const index_t most = std::max(f.n, f.q), points = f.elements * most * most * (f.axes() == 3 ? most : 1);
  const bool is_set_up = f.op == term_op::diagonal || f.op == term_op::geometry;
  if (is_set_up || f.list || points == 0 || points > std::numeric_limits<int>::max() || !fits_ints(task)) return {};
  return core::real_types::dispatch(
      f.type, [&]<class T>(T) { return std::vector<peer>{{"loop", term_loops<T>(gpu, *term, args, points)}}; });
}

const peer_source source("spectral", term_peers);

}  // namespace
}  // namespace warpnest::bench::points
