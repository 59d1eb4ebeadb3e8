#include "host/ops/gemm/solvers/staged/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/launch_model.hpp"
#include "host/ops/gemm/solvers/splits.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::gemm_shape;

/// One warp's counts for a chunk of k.
core::block_counts count_chunk(const form& f, const core::device_info& device, const gemm_shape& s,
                               const std::array<int, 3>& banks) {
  const double terms = std::ceil(static_cast<double>(s.chunk()) / (s.lanes_k() * s.k_width())) * s.k_width();
  const auto reads = [&](const kernels::gemm_side& side) { return terms * side.tile / side.width(); };
  core::block_counts all{.unit = core::unit_of(f.type),
                         .events = {{"gemm.staged.read", reads(s.a) + reads(s.b)},
                                    {"gemm.staged.read_cycle", reads(s.a) * banks[0] + reads(s.b) * banks[1]}}};
  const bool is_narrow = core::is_narrow(f.type);
  if (s.tensor_cores == 0) {
    const double instructions = terms * s.a.tile * s.b.tile * core::products_in(f.type);
    all.products = instructions * warp_lanes;
    all.add(all.unit == core::arithmetic_unit::fp64 ? "gemm.staged.fma_f64" : "gemm.staged.fma_f32", instructions);
    all.add("gemm.staged.conversion", is_narrow ? terms * (s.a.tile + s.b.tile) : 0);
    return all;
  }
  // Where an mma instruction computes two 8x8 tiles, an odd tile takes as long as a pair.
  const double tiles =
      terms * s.a.tile * round_up(s.b.tile, is_narrow ? 2 : device.can().fp64_mma_tiles) * core::products_in(f.type);
  all.unit = tensor_unit(f.type).value_or(all.unit);
  all.products = tiles * 8 * 8 * 4;
  all.add(is_narrow ? "gemm.staged.mma_f16" : "gemm.staged.mma", tiles);
  all.add("gemm.staged.widening", f.type == dtype::f32 ? terms * (s.a.tile + s.b.tile) : 0);
  // A value that is not read along k must be moved into one register with its neighbour.
  for (const kernels::gemm_side* side : {&s.a, &s.b})
    all.add("gemm.staged.conversion", is_narrow && side->k_width == 1 ? terms * side->tile / 2 : 0);
  return all;
}

/// Where the batch is an operand's fastest axis, a block's contiguous runs are only as long as its group of matrices.
double short_runs(const form& f, const gemm_shape& s) {
  double runs = 0;
  for (const core::boxed_array& array : boxed_operands(f, s)) {
    if (std::abs(array.stride[0]) != 1 || f.batch <= s.group()) continue;
    const auto spanned = [&](int axis) {
      return array.stride[axis] == 0 ? 1 : static_cast<double>(array.extent[axis]);
    };
    runs += spanned(0) / s.group() * spanned(1) * spanned(2);
  }
  return runs;
}

template <class T>
void add_split_sum(core::recipe& steps, const form& f, const core::device_info& device,
                   const kernels::gemm_cuts& cuts) {
  const int splits = static_cast<int>(cuts.splits);
  const int lanes = summing_lanes(device, f.outputs(), splits);
  steps.workspace_bytes = sizeof(kernels::accumulator<T>) * cuts.split_stride * splits;
  steps.launches.push_back(summing_launch(f, kernels::gemm_instances<T>::sum_splits(), f.outputs(), splits, lanes));
  steps.enqueue = [f, partial = partial_products(f), cuts, splits, lanes](std::span<const core::launch> launches,
                                                                          const core::call& args) {
    kernels::gemm_args<T> first = partial.bind<T>(args);
    first.c.data = static_cast<T*>(args.workspace);
    first.beta = {};
    launches[0](kernels::gemm_staged_args<T>{first, cuts}, args.stream);
    const auto* const sums = static_cast<const kernels::accumulator<T>*>(args.workspace);
    launches[1](kernels::gemm_splits_args<T>{f.bind<T>(args), sums, cuts.split_stride, splits, lanes}, args.stream);
  };
}

}  // namespace

form partial_products(form f) {
  f.c = {f.m * f.n, 1, f.m};
  f.is_partial = true;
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
  const std::array<int, 3> banks = bank_cycles(f, s);
  const auto chunks = static_cast<double>(ceil_div<index_t>(grid.cuts.split_length, s.chunk()));
  const double warps = static_cast<double>(s.threads) / warp_lanes;
  const double writes = s.a.tile * s.b.tile * (s.tensor_cores != 0 ? 2.0 : 1.0) / s.c_width;
  const double outputs = static_cast<double>(s.c.volume()) / warp_lanes;

  core::block_counts all{
      .events = {{"gemm.staged.warp", warps},
                 {"gemm.staged.pipelined_chunk", s.stages > 1 ? warps * chunks : 0},
                 {"gemm.staged.wait", std::ceil(chunks / device.stages_in_flight(s.stages)) + (f.by_pointers ? 1 : 0)},
                 {"gemm.staged.write", warps * s.rounds * writes},
                 {"gemm.staged.write_cycle", warps * s.rounds * writes * banks[2]},
                 {"gemm.staged.output", outputs},
                 {"gemm.staged.slice", outputs * s.slices},
                 {"gemm.staged.slice_word", outputs * (s.slices - 1) * f.sum_bytes() / 4}}};
  const std::array boxes{&s.a.staged, &s.b.staged, &s.c};
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const bool is_input = boxes[i] != &s.c;
    const double copies = is_input ? chunks : 1;
    all.add(core::copy_cost(*boxes[i], arrays[i], s.threads, is_input).counts(), copies);
    if (f.by_pointers)
      all.add(s.group() > 1 ? "gemm.staged.grouped_pointer_copy" : "gemm.staged.pointer_copy",
              copies * boxes[i]->volume() / boxes[i]->width / warp_lanes);
  }
  all.add(count_chunk(f, device, s, banks), warps * s.rounds * chunks);
  return all;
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
                            .shared_bytes = shape.shared_bytes(f.element_bytes(), f.sum_bytes()),
                            .pieces = grid.blocks,
                            .counts = {.events = {{"gemm.staged.short_run", short_runs(f, shape)}}},
                            .memory_bytes = f.bytes()});
  core::inexact_types::dispatch(f.type, [&]<class T>(T) {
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
