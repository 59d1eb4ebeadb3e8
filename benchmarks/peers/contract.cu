#include <algorithm>
#include <limits>

#include "benchmarks/peers/peers.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/contract/problem.hpp"

namespace warpnest::bench {
namespace {

constexpr int threads = 256;
constexpr int most_inputs = 4, most_kept = 5, most_summed = 3;

/// The extents and strides as a hand-written loop nest would have them: few, and 32-bit.
template <class T>
struct nest_args {
  struct loop {
    int extent;
    int stride[1 + most_inputs];
  };

  T* data[1 + most_inputs];
  loop kept[most_kept], summed[most_summed];
  int kept_loops, outputs;
  int lanes;  ///< The threads that stride over a long sum, and add to the output atomically.
  bool lanes_adjacent;
};

/// A hand-written baseline: the outer loops are collapsed, with one thread per output and coalesced stores.
template <class T, int Inputs, bool Atomic>
__global__ void loop(const __grid_constant__ nest_args<T> g) {
  unsigned rest = blockIdx.x * threads + threadIdx.x;
  if (rest >= static_cast<unsigned>(g.outputs * g.lanes)) return;
  const int lanes = Atomic ? g.lanes : 1;
  const int lane = !Atomic ? 0 : g.lanes_adjacent ? rest % lanes : rest / g.outputs;
  if (Atomic) rest = g.lanes_adjacent ? rest / lanes : rest % g.outputs;
  int at[1 + Inputs] = {};
  for (int level = 0; level < g.kept_loops; ++level) {
    const unsigned slower = level + 1 == g.kept_loops ? 0 : rest / g.kept[level].extent;
    for (int i = 0; i <= Inputs; ++i) at[i] += (rest - slower * g.kept[level].extent) * g.kept[level].stride[i];
    rest = slower;
  }
  T sum = 0;
  for (int z = 0; z < g.summed[2].extent; ++z) {
    for (int y = 0; y < g.summed[1].extent; ++y) {
      for (int x = lane; x < g.summed[0].extent; x += lanes) {
        T product = 1;
        for (int i = 1; i <= Inputs; ++i)
          product *= __ldg(g.data[i] +
                           (at[i] + z * g.summed[2].stride[i] + y * g.summed[1].stride[i] + x * g.summed[0].stride[i]));
        sum += product;
      }
    }
  }
  if (Atomic) {
    atomicAdd(g.data[0] + at[0], sum);
  } else {
    g.data[0][at[0]] = sum;
  }
}

template <class T, bool Atomic>
auto loop_for(int inputs) {
  return std::array{loop<T, 1, Atomic>, loop<T, 2, Atomic>, loop<T, 3, Atomic>, loop<T, 4, Atomic>}[inputs - 1];
}

template <class T>
peer loop_peer(const ops::contract::form& f, const core::call& args, bool packed_output) {
  nest_args<T> g{.outputs = static_cast<int>(f.outputs()), .lanes = 1};
  for (int array = 0; array <= f.inputs; ++array) g.data[array] = static_cast<T*>(args.data[f.operand_of(array)]);
  for (auto& each : g.summed) each.extent = 1;
  int summed_loops = 0;
  for (const ops::contract::loop& one : f.loops) {
    auto& narrow = one.is_kept() ? g.kept[g.kept_loops++] : g.summed[summed_loops++];
    narrow.extent = static_cast<int>(one.extent);
    std::copy_n(one.stride.begin(), 1 + most_inputs, narrow.stride);
    if (!one.is_kept() && f.pace(one) == 1) g.lanes_adjacent = true;
  }
  constexpr int enough_threads = 1 << 17;
  if (packed_output) g.lanes = std::max(1, std::min(enough_threads / g.outputs, g.summed[0].extent / 32));
  const auto kernel = g.lanes > 1 ? loop_for<T, true>(f.inputs) : loop_for<T, false>(f.inputs);
  return {"loop", [g, kernel, stream = args.stream] {
            if (g.lanes > 1) cudaMemsetAsync(g.data[0], 0, g.outputs * sizeof(T), stream);
            kernel<<<kernels::ceil_div(g.outputs * g.lanes, threads), threads, 0, stream>>>(g);
          }};
}

std::vector<peer> contract_peers(const context& /*gpu*/, const core::problem& task, const core::call& args) {
  const ops::contract::form& f = dynamic_cast<const ops::contract::problem&>(task).canonical();
  const auto kept = std::ranges::count_if(f.loops, &ops::contract::loop::is_kept);
  if (!core::real_types::has(f.type) || f.is_trivial() || f.inputs > most_inputs || kept > most_kept ||
      std::ssize(f.loops) - kept > most_summed || !fits_ints(task) || f.terms() > std::numeric_limits<int>::max()) {
    return {};
  }
  const layout& out = task.operands().back().shape;
  const bool packed_output = core::is_gapless(out) && core::range_of(out).begin == 0;
  return {core::real_types::dispatch(f.type, [&]<class T>(T) { return loop_peer<T>(f, args, packed_output); })};
}

const peer_source source("contract", contract_peers);

}  // namespace

}  // namespace warpnest::bench
