/// The baseline for a fused update: a hand-fused grid-stride loop, whose blocks add their parts of the dot atomically.
#include <cub/block/block_reduce.cuh>

#include "benchmarks/peers/peers.hpp"
#include "host/ops/update/fused/problem.hpp"
#include "host/plan/context_state.hpp"

namespace warpnest::bench {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void loop(const __grid_constant__ kernels::fused_args<T> g, T* result) {
  T dot = 0;
  for (index_t i = kernels::global_thread(); i < g.count; i += kernels::grid_threads()) {
    const auto read = [&](int array, T absent) { return g.array[array] != nullptr ? g.array[array][i] : absent; };
    T y = 0;
#pragma unroll
    for (int s = 0; s < kernels::fused_steps; ++s) {
      if (s >= g.steps) break;
      y = g.alpha[s].value * read(kernels::factor_array(s), 1) * g.array[kernels::x_array(s)][i] +
          g.beta[s].value * g.array[kernels::y_array(s)][i];
      g.array[kernels::y_array(s)][i] = y;
    }
    dot += read(kernels::weight_array, 1) * read(kernels::partner_array, y) * y;
  }
  if (result == nullptr) return;
  const T total = cub::BlockReduce<T, threads>().Sum(dot);
  if (threadIdx.x == 0) atomicAdd(result, total);
}

std::vector<peer> update_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto& f = dynamic_cast<const ops::update::fused_problem&>(task).canonical();
  if (names_any(task, {"shape=", "_strides="}) || f.count == 0) return {};
  const core::device_info& device = gpu.state().runtime->device;
  const int grid = device.sm_count * (device.threads_per_sm / threads);
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    T* const result = f.has(ops::update::result_slot) ? static_cast<T*>(args.data[f.operand.back()]) : nullptr;
    return std::vector<peer>{{"loop", [grid, result, g = f.bind<T>(args), stream = args.stream] {
                                if (result != nullptr) cudaMemsetAsync(result, 0, sizeof(T), stream);
                                loop<<<grid, threads, 0, stream>>>(g, result);
                              }}};
  });
}

const peer_source source("update", update_peers);

}  // namespace
}  // namespace warpnest::bench
