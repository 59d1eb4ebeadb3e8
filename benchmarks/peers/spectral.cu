/// Hand-written baselines: one thread per output, and a separate kernel for each pass that a later pass depends on.
#include <limits>

#include "benchmarks/peers/peers.hpp"
#include "benchmarks/peers/point_loops.cuh"
#include "host/ops/spectral/problem.hpp"

namespace warpnest::bench::points {
namespace {

using kernels::spectral_args;

template <class T>
struct sum_body {
  derivatives<T> of;
  array<T> out, mass, u;

  __device__ void operator()(point p) const {
    T r, s, t;
    of.at(p, r, s, t);
    out(p) = r + s + t + (mass.data != nullptr ? mass(p) * u(p) : 0);
  }
};

template <class T>
struct gradient_body {
  derivatives<T> of;
  array<T> ur, us, ut, g[kernels::factor_count];

  __device__ void operator()(point p) const {
    T r, s, t;
    of.at(p, r, s, t);
    if (g[0].data != nullptr)
      kernels::point_factors<T>{{g[0](p), g[1](p), g[2](p), g[3](p), g[4](p), g[5](p)}}.apply(r, s, t);
    ur(p) = r;
    us(p) = s;
    ut(p) = t;
  }
};

template <class T>
void enqueue_loops(const spectral_args<T>& g, const both_ways<T>& matrix, T* scratch, cudaStream_t stream) {
  const int e = static_cast<int>(g.elements), n = g.n, most = std::max(n, g.q);
  const point all{e, n, n, n};
  const auto field = [&](int number) { return narrowed<T>(g.field[number]); };
  const auto spare = [&](index_t number) { return scratch + number * e * most * most * most; };
  const array<T> d = matrix.plain(), u = field(0);
  if (g.op == kernels::spectral_sum) {
    enqueue_loop(all, sum_body<T>{{d, u, field(1), field(2), n}, field(3), {}, {}}, stream);
  } else if (g.op == kernels::spectral_gradient) {
    enqueue_loop(all, gradient_body<T>{{d, u, u, u, n}, field(1), field(2), field(3), {}}, stream);
  } else if (g.op == kernels::spectral_laplacian) {
    const array<T> r = packed(spare(0), all), s = packed(spare(1), all), t = packed(spare(2), all);
    const array<T> mass = g.mass != 0 ? field(kernels::mass_field) : array<T>{};
    enqueue_loop(
        all, gradient_body<T>{{d, u, u, u, n}, r, s, t, {field(1), field(2), field(3), field(4), field(5), field(6)}},
        stream);
    enqueue_loop(all, sum_body<T>{{matrix.transposed(), r, s, t, n}, field(kernels::mass_field + g.mass), mass, u},
                 stream);
  } else {
    enqueue_sweeps(d, e, n, g.q, u, spare(0), spare(1), field(1), stream);
  }
}

std::vector<peer> spectral_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto* const basic = dynamic_cast<const ops::spectral::problem*>(&task);
  if (basic == nullptr) return {};
  const ops::spectral::form f = basic->canonical();
  const index_t most = std::max(f.n, f.q), points = f.elements * most * most * most;
  if (points == 0 || points > std::numeric_limits<int>::max() || !fits_ints(task)) return {};
  return core::real_types::dispatch(f.type, [&]<class T>(T) -> std::vector<peer> {
    const spectral_args<T> g = f.bind<T>(args);
    const both_ways<T> matrix(gpu, {g.matrix, task.operands().front().shape});
    const auto scratch = std::make_shared<buffer<T>>(gpu, 3 * points);
    return {{"loop", [=] { enqueue_loops(g, matrix, scratch->data(), args.stream); }}};
  });
}

const peer_source source("spectral", spectral_peers);

}  // namespace
}  // namespace warpnest::bench::points
