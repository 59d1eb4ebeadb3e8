#include <limits>
#include <memory>

#include "benchmarks/peers/cublas_handle.hpp"
#include "benchmarks/peers/peers.hpp"

namespace warpnest::bench {
namespace {

constexpr int threads = 256;

/// A hand-written baseline: the outer loops are collapsed, with one thread per output and coalesced stores.
template <class T, class Index>
__global__ void loop(kernels::gemm_args<T> g) {
  const Index output = static_cast<Index>(blockIdx.x) * threads + threadIdx.x;
  const auto m = static_cast<Index>(g.m), n = static_cast<Index>(g.n);
  const Index i = output % m, j = output / m % n, p = output / m / n;
  if (p >= g.batch) return;
  const T* __restrict__ a = g.at(g.a, p, i, 0);
  const T* __restrict__ b = g.at(g.b, p, j, 0);
  using number = kernels::accumulator<T>;
  number sum{};
  for (index_t l = 0; l < g.k; ++l) {
    sum += kernels::conjugate_if<number>(g.conjugate_a, a[l * g.a.stride[2]]) *
           kernels::conjugate_if<number>(g.conjugate_b, b[l * g.b.stride[2]]);
  }
  *g.at(g.c, p, i, j) = sum;
}

template <class T>
void enqueue_loop(const ops::gemm::form& f, const core::call& args) {
  const auto grid = static_cast<unsigned>(kernels::ceil_div<index_t>(f.outputs(), threads));
  const auto kernel = f.outputs() < std::numeric_limits<int>::max() ? loop<T, unsigned> : loop<T, index_t>;
  kernel<<<grid, threads, 0, args.stream>>>(f.bind<T>(args));
}

std::vector<peer> gemm_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto* const uniform = dynamic_cast<const ops::gemm::problem*>(&task);
  if (uniform == nullptr) return {};
  const ops::gemm::form f = uniform->canonical();
  std::vector<peer> peers;
  if (f.outputs() == 0) return peers;
  peers.push_back(
      {"loop", [f, args] { core::inexact_types::dispatch(f.type, [&]<class T>(T) { enqueue_loop<T>(f, args); }); }});
  if (const auto product = ops::gemm::cublas_call::of(f)) {
    const auto handle = std::make_shared<cublas_handle>(gpu, args.stream);
    peers.push_back({"cublas", [handle, product = *product, args, f] {
                       product.enqueue(handle->get(), args, usual_arithmetic(f));
                     }});
  }
  return peers;
}

const peer_source source("gemm", gemm_peers);

}  // namespace

}  // namespace warpnest::bench
