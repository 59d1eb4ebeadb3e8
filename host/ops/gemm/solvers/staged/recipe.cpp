#include "host/ops/gemm/solvers/staged/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/launch_model.hpp"
#include "host/ops/gemm/solvers/splits.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::gemm_shape;

/// One warp's counts for a chunk of k. The coefficients here and below were fitted with the launch model's constants.
core::block_counts summing_cost(const form& f, const core::device_info& device, const gemm_shape& s,
                                const std::array<int, 3>& banks) {
  const double terms = std::ceil(static_cast<double>(s.chunk()) / (s.lanes_k() * s.k_width())) * s.k_width();
  const auto reads = [&](const kernels::gemm_side& side) { return terms * side.tile / side.width(); };
  double products = terms * s.a.tile * s.b.tile;
  double math_cycles = products * warp_lanes / core::arithmetic_lanes(device, f.type);
  if (s.tensor_cores != 0) {
    // From sm_90 on, an mma instruction computes two 8x8 tiles, so an odd tile takes as long as a pair.
    products = terms * s.a.tile * (device.architecture >= 90 ? round_up(s.b.tile, 2) : s.b.tile);
    math_cycles = products * 8 * 8 * 4 / device.fp64_tensor_lanes_per_sm();
  }
  const double scalar_slots = f.type == dtype::f64 ? 1.65 : 1;
  return {.instructions = products * (s.tensor_cores != 0 ? 6 : scalar_slots) + 0.3 * (reads(s.a) + reads(s.b)),
          .access_cycles = 0.9 * (reads(s.a) * banks[0] + reads(s.b) * banks[1]),
          .math_cycles = math_cycles};
}

/// Where the batch is an operand's fastest axis, a block's contiguous runs are only as long as its group of matrices.
/// Each such short run costs the memory bandwidth of 21 extra bytes.
double memory_bytes(const form& f, const gemm_shape& s) {
  double bytes = f.bytes();
  for (const core::boxed_array& array : boxed_operands(f, s)) {
    if (std::abs(array.stride[0]) != 1 || f.batch <= s.group()) continue;
    const auto spanned = [&](int axis) {
      return array.stride[axis] == 0 ? 1 : static_cast<double>(array.extent[axis]);
    };
    bytes += 21 * spanned(0) / s.group() * spanned(1) * spanned(2);
  }
  return bytes;
}

template <class T>
void add_split_sum(core::recipe& steps, const form& f, const core::device_info& device,
                   const kernels::gemm_cuts& cuts) {
  const int splits = static_cast<int>(cuts.splits);
  const int lanes = summing_lanes(device, f.outputs(), splits);
  steps.workspace_bytes = sizeof(T) * cuts.split_stride * splits;
  steps.launches.push_back(summing_launch(f, kernels::gemm_instances<T>::sum_splits(), f.outputs(), splits, lanes));
  steps.enqueue = [f, partial = partial_products(f), cuts, splits, lanes](std::span<const core::launch> launches,
                                                                          const core::call& args) {
    kernels::gemm_args<T> first = partial.bind<T>(args);
    first.c.data = static_cast<T*>(args.workspace);
    first.beta = {};
    launches[0](kernels::gemm_staged_args<T>{first, cuts}, args.stream);
    launches[1](kernels::gemm_splits_args<T>{f.bind<T>(args), first.c.data, cuts.split_stride, splits, lanes},
                args.stream);
  };
}

}  // namespace

form partial_products(form f) {
  f.c = {f.m * f.n, 1, f.m};
  return f;
}

std::optional<staged_grid> grid_of(const form& f, const core::device_info& device, const gemm_shape& shape,
                                   core::kernel_source source, int blocks_per_sm) {
  const index_t tiles_m = ceil_div<index_t>(f.m, shape.c.extent[1]);
  const index_t tiles_n = ceil_div<index_t>(f.n, shape.c.extent[2]);
  const index_t tiles = ceil_div<index_t>(f.batch, shape.group()) * tiles_m * tiles_n;
  const index_t wanted_splits = std::max<index_t>(1, index_t{blocks_per_sm} * device.sm_count / tiles);
  const index_t split_length = round_up<index_t>(ceil_div(f.k, wanted_splits), shape.chunk());
  const index_t splits = ceil_div(f.k, split_length);
  if (tiles > core::max_grid || (blocks_per_sm > 0 && splits == 1)) return std::nullopt;

  const kernels::gemm_cuts cuts{static_cast<unsigned>(tiles_m), static_cast<unsigned>(tiles_n),
                                static_cast<unsigned>(splits), split_length,
                                splits > 1 ? round_up<index_t>(f.outputs(), 4) : 0};
  return staged_grid{shape, std::move(source), cuts, tiles * splits};
}

core::block_counts count_staged(const form& given, const core::device_info& device, const staged_grid& grid) {
  const form f = grid.cuts.splits > 1 ? partial_products(given) : given;
  const gemm_shape& s = grid.shape;
  const auto arrays = boxed_operands(f, s);
  const std::array<int, 3> banks = bank_cycles(s, f.element_bytes());
  const auto chunks = static_cast<double>(ceil_div<index_t>(grid.cuts.split_length, s.chunk()));
  const double warps = static_cast<double>(s.threads) / warp_lanes;
  const double writes = s.a.tile * s.b.tile * (s.tensor_cores != 0 ? 2.0 : 1.0) / s.c_width;
  const double outputs = static_cast<double>(s.c.volume()) / warp_lanes;

  core::block_counts cost{.instructions = warps * (20 + (s.stages > 1 ? 55 * chunks : 0)),
                          .round_trips = std::ceil(chunks / std::max(1, s.stages - 1))};
  cost.add(core::copy_cost(s.a.staged, arrays[0], s.threads, true), chunks);
  cost.add(core::copy_cost(s.b.staged, arrays[1], s.threads, true), chunks);
  if (f.by_pointers) {
    cost.round_trips += 1;
    for (const kernels::box* each : {&s.a.staged, &s.b.staged, &s.c})
      cost.add({.instructions = s.group() > 1 ? 7.0 : 1.0, .access_cycles = s.group() > 1 ? 1.0 : 0.0},
               (each == &s.c ? 1 : chunks) * each->volume() / each->width / warp_lanes);
  }
  cost.add(summing_cost(f, device, s, banks), warps * s.rounds * chunks);
  cost.add({.instructions = 2, .access_cycles = static_cast<double>(banks[2])}, warps * s.rounds * writes);
  cost.add(core::copy_cost(s.c, arrays[2], s.threads, false));
  cost.add({.instructions = 2.2 + 5.5 * s.slices, .access_cycles = (s.slices - 1) * f.element_bytes() / 4.0}, outputs);
  return cost;
}

core::recipe staged_recipe(const form& f, const core::device_info& device, const staged_grid& grid) {
  const gemm_shape& shape = grid.shape;
  const kernels::gemm_cuts& cuts = grid.cuts;
  const std::array<int, 3> used = used_widths(shape);
  const int alignment = std::max({core::alignment_needed(shape.a.staged, used[0], f.element_bytes()),
                                  core::alignment_needed(shape.b.staged, used[1], f.element_bytes()),
                                  core::alignment_needed(shape.c, used[2], f.element_bytes())});
  core::recipe steps;
  steps.alignment = alignment > f.element_bytes() && !f.by_pointers ? alignment : 1;
  steps.launches.push_back({.source = grid.source,
                            .threads = shape.threads,
                            .shared_bytes = shape.shared_bytes(f.element_bytes()),
                            .pieces = grid.blocks,
                            .memory_bytes = memory_bytes(f, shape)});
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    if (cuts.splits > 1) {
      add_split_sum<T>(steps, f, device, cuts);
      return;
    }
    steps.enqueue = [f, cuts](std::span<const core::launch> launches, const core::call& args) {
      launches[0](kernels::gemm_staged_args<T>{f.bind<T>(args), cuts}, args.stream);
    };
  });
  return steps;
}

}  // namespace warpnest::ops::gemm
