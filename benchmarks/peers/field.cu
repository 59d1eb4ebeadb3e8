/// Baselines for the field sum: a direct sum with one block per cell and `cub::BlockReduce`, and a cuFFT convolution.
#include <cub/block/block_reduce.cuh>
#include <memory>

#include "benchmarks/peers/peers.hpp"
#include "host/ops/field/usual_pipeline.hpp"

namespace warpnest::bench {
namespace {

using kernels::layer_axis;

constexpr int threads = 128;
/// With more cells, one direct sum takes a good part of a second.
constexpr index_t most_cells = 70000;

/// Assumes contiguous arrays, and tables of even parity along every axis.
template <class T, int Components>
__global__ void loop(const __grid_constant__ kernels::field_args<T> g) {
  const int columns = static_cast<int>(g.tables.cells[2]), rows = static_cast<int>(g.tables.cells[1]);
  const int cells = static_cast<int>(g.cells.count), target = static_cast<int>(blockIdx.x);
  const int column = target % columns, row = target / columns % rows, layer = target / columns / rows;
  const bool by_pair = g.tables.symmetry.by_pair != 0;
  T sum[Components] = {};
  for (int source = static_cast<int>(threadIdx.x); source < cells; source += threads) {
    const int its_layer = source / columns / rows;
    const index_t plane = by_pair ? its_layer + layer * g.tables.cells[layer_axis] : abs(layer - its_layer);
    const T* const w = g.tables.values + abs(column - source % columns) +
                       columns * (abs(row - source / columns % rows) + rows * plane);
    const T scale = g.arrays.scale.data != nullptr ? g.arrays.scale.data[source] : 1;
    for (int q = 0; q < Components; ++q) {
      const T moment = scale * g.arrays.m[q].data[source];
      for (int p = 0; p < Components; ++p) sum[p] += moment * w[(Components * p + q) * g.tables.table_stride];
    }
  }
  __shared__ typename cub::BlockReduce<T, threads>::TempStorage scratch[Components];
  for (int p = 0; p < Components; ++p) {
    const T total = cub::BlockReduce<T, threads>(scratch[p]).Sum(sum[p]);
    if (threadIdx.x == 0) g.arrays.h[p].data[target] = total;
  }
}

bool suits_loop(const ops::field::problem& task) {
  const ops::field::form& f = task.as_given();
  const layout packed = row_major(f.cells[0], f.cells[1], f.cells[2]);
  return !f.is_batch() && f.count() <= most_cells && f.symmetry.tables != 6 && std::ranges::max(f.symmetry.odd) == 0 &&
         std::ranges::max(f.symmetry.periodic) == 0 &&
         std::ranges::all_of(task.operands(), [&](const core::operand& each) { return each.shape == packed; });
}

template <class T>
peer loop_peer(const ops::field::form& f, const core::call& args) {
  const auto kernel = f.components() == 1 ? loop<T, 1> : loop<T, 3>;
  return {"loop",
          [kernel, g = f.bind<T>(args), stream = args.stream] { kernel<<<g.cells.count, threads, 0, stream>>>(g); }};
}

std::vector<peer> field_peers(const context& /*gpu*/, const core::problem& task, const core::call& args) {
  const auto& sum = dynamic_cast<const ops::field::problem&>(task);
  const ops::field::form& f = sum.as_given();
  std::vector<peer> peers;
  if (f.count() == 0) return peers;
  if (suits_loop(sum)) peers.push_back(f.type == dtype::f32 ? loop_peer<float>(f, args) : loop_peer<double>(f, args));
  const auto pipeline = std::make_shared<ops::field::usual_pipeline>(sum.canonical(), f.type, args);
  peers.push_back({"cufft", [pipeline] {
                     pipeline->enqueue_transforms();
                     pipeline->enqueue_crop();
                   }});
  return peers;
}

const peer_source source("field", field_peers);

}  // namespace

}  // namespace warpnest::bench
