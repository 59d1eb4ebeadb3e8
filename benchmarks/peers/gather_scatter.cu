/// The baseline for gather-scatter: a thread for each group of copies and each field, over compressed rows.
#include "benchmarks/peers/peers.hpp"
#include "host/ops/gather_scatter/problem.hpp"

namespace warpnest::bench {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void loop(const __grid_constant__ kernels::gather_args<T> g) {
  const kernels::index_rows& groups = g.lists.groups;
  const unsigned group = blockIdx.x * threads + threadIdx.x;
  if (group >= groups.count) return;
  T* const u = g.u[blockIdx.y];
  const unsigned begin = __ldg(groups.starts + group), end = __ldg(groups.starts + group + 1);
  T sum = 0;
  for (unsigned i = begin; i < end; ++i) sum += u[__ldg(groups.items + i)];
  for (unsigned i = begin; i < end; ++i) u[__ldg(groups.items + i)] = sum;
}

std::vector<peer> gather_scatter_peers(const context& /*gpu*/, const core::problem& task, const core::call& args) {
  const auto& f = dynamic_cast<const ops::gather_scatter::problem&>(task).canonical();
  if (names_any(task, {"pack=", "combine=", "mask=", "_strides="}) || f.mesh.groups == 0) return {};
  const dim3 grid(static_cast<unsigned>(kernels::ceil_div<index_t>(f.mesh.groups, threads)), f.fields);
  return ops::gather_scatter::field_types::dispatch(f.type, [&]<class T>(T) {
    return std::vector<peer>{
        {"loop", [grid, g = f.bind<T>(args), stream = args.stream] { loop<<<grid, threads, 0, stream>>>(g); }}};
  });
}

const peer_source source("gather_scatter", gather_scatter_peers);

}  // namespace
}  // namespace warpnest::bench
