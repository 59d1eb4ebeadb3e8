/// Hand-written baselines: one thread per output, and a separate kernel for each pass that a later pass depends on.
#include <limits>
#include <memory>

#include "benchmarks/peers/peers.hpp"
#include "host/ops/spectral/problem.hpp"
#include "warpnest/buffer.hpp"
#include "warpnest/contract.hpp"

namespace warpnest::bench {
namespace {

using kernels::spectral_args;

constexpr int threads = 256;

struct point {
  int e, k, j, i;
};

template <class T>
struct array {
  T* data;
  int stride[4];

  __device__ T& operator()(int e, int k, int j, int i) const {
    return data[e * stride[0] + k * stride[1] + j * stride[2] + i * stride[3]];
  }
  __device__ T& operator()(point p) const { return (*this)(p.e, p.k, p.j, p.i); }
};

template <class Body>
__global__ void loop(point extent, Body body) {
  const unsigned at = blockIdx.x * threads + threadIdx.x, line = at / extent.i, plane = line / extent.j;
  const point p{static_cast<int>(plane / extent.k), static_cast<int>(plane % extent.k),
                static_cast<int>(line % extent.j), static_cast<int>(at % extent.i)};
  if (p.e < extent.e) body(p);
}

template <class T>
struct derivatives {
  array<T> d, u, v, w;
  int n;

  __device__ void at(point p, T& r, T& s, T& t) const {
    r = s = t = 0;
    for (int l = 0; l < n; ++l) {
      r += d(0, 0, p.i, l) * u(p.e, p.k, p.j, l);
      s += d(0, 0, p.j, l) * v(p.e, p.k, l, p.i);
      t += d(0, 0, p.k, l) * w(p.e, l, p.j, p.i);
    }
  }
};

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

template <class T, int point::* Axis>
struct sweep_body {
  array<T> matrix, from, to;
  int n;

  __device__ void operator()(point p) const {
    T sum = 0;
    point on = p;
    for (on.*Axis = 0; on.*Axis < n; ++(on.*Axis)) sum += matrix(0, 0, p.*Axis, on.*Axis) * from(on);
    to(p) = sum;
  }
};

template <class T>
void enqueue_loops(const spectral_args<T>& g, T* matrices, T* scratch, cudaStream_t stream) {
  const int e = static_cast<int>(g.elements), n = g.n, q = g.q, most = std::max(n, q);
  const auto run = [&](point extent, const auto& body) {
    loop<<<kernels::ceil_div(extent.e * extent.k * extent.j * extent.i, threads), threads, 0, stream>>>(extent, body);
  };
  const auto field = [&](int number) {
    array<T> narrow{g.field[number].data, {}};
    std::copy_n(g.field[number].stride, 4, narrow.stride);
    return narrow;
  };
  const auto spare = [&](index_t number, int k, int j) {
    return array<T>{scratch + number * e * most * most * most, {k * j * q, j * q, q, 1}};
  };
  const array<T> d{matrices, {0, 0, 1, q}}, transposed{matrices + n * q, {0, 0, 1, n}}, u = field(0);
  if (g.op == kernels::spectral_sum) {
    run({e, n, n, n}, sum_body<T>{{d, u, field(1), field(2), n}, field(3), {}, {}});
  } else if (g.op == kernels::spectral_gradient) {
    run({e, n, n, n}, gradient_body<T>{{d, u, u, u, n}, field(1), field(2), field(3), {}});
  } else if (g.op == kernels::spectral_laplacian) {
    const array<T> r = spare(0, n, n), s = spare(1, n, n), t = spare(2, n, n);
    run({e, n, n, n},
        gradient_body<T>{{d, u, u, u, n}, r, s, t, {field(1), field(2), field(3), field(4), field(5), field(6)}});
    run({e, n, n, n}, sum_body<T>{{transposed, r, s, t, n},
                                  field(kernels::mass_field + g.mass),
                                  g.mass != 0 ? field(kernels::mass_field) : array<T>{},
                                  u});
  } else {
    run({e, n, n, q}, sweep_body<T, &point::i>{d, u, spare(0, n, n), n});
    run({e, n, q, q}, sweep_body<T, &point::j>{d, spare(0, n, n), spare(1, n, q), n});
    run({e, q, q, q}, sweep_body<T, &point::k>{d, spare(1, n, q), field(1), n});
  }
}

std::vector<peer> spectral_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto* const basic = dynamic_cast<const ops::spectral::problem*>(&task);
  if (basic == nullptr) return {};
  const ops::spectral::form f = basic->canonical();
  const index_t most = std::max(f.n, f.q), points = f.elements * most * most * most;
  if (points == 0 || points > std::numeric_limits<int>::max() || !fits_ints(task)) return {};
  return core::real_types::dispatch(f.type, [&]<class T>(T) -> std::vector<peer> {
    // The baselines get the matrix and its transpose in column-major order, so that their reads are coalesced.
    const spectral_args<T> g = f.bind<T>(args);
    const auto matrices = std::make_shared<buffer<T>>(gpu, 2 * f.n * f.q),
               scratch = std::make_shared<buffer<T>>(gpu, 3 * points);
    const view<const T> given{g.matrix, task.operands().front().shape};
    contract(gpu, "il->li", {given}, view{matrices->data(), row_major(f.n, f.q)});
    contract(gpu, "il->il", {given}, view{matrices->data() + f.n * f.q, row_major(f.q, f.n)});
    gpu.wait();
    return {{"loop", [=] { enqueue_loops(g, matrices->data(), scratch->data(), args.stream); }}};
  });
}

const peer_source source("spectral", spectral_peers);

}  // namespace

}  // namespace warpnest::bench
