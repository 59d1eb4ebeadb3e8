/// The solvers that launch `gemm_large`: with scalar FMAs, on tensor cores, and with FP32 widened to FP64 tensor cores.
#include <cmath>

#include "host/ops/gemm/solvers.hpp"
#include "host/ops/gemm/solvers/large/shape.hpp"
#include "host/ops/gemm/solvers/splits.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::gemm_unit;

constexpr int most_splits = 1024;

enum class method { multiply_adds, matrices, widened };

/// Nothing if this GPU has no tensor cores that the problem allows, or would gain nothing by widening FP32 to FP64.
std::optional<gemm_unit> unit_for(const form& f, const core::device_info& device, method way) {
  if (way == method::multiply_adds) return kernels::multiply_adds;
  if (way == method::widened) {
    const bool gains = f.type == dtype::f32 && device.fp64_tensor_lanes_per_sm() >= device.fp32_lanes_per_sm;
    return gains ? std::optional(kernels::fp64_matrices) : std::nullopt;
  }
  if (f.type == dtype::f64)
    return device.fp64_tensor_lanes_per_sm() > 0 ? std::optional(kernels::fp64_matrices) : std::nullopt;
  if (f.precision == gemm_precision::strict || device.architecture < 80) return std::nullopt;
  return f.precision == gemm_precision::tf32 ? kernels::tf32_matrices : kernels::split_tf32_matrices;
}

/// How the persistent blocks share the tiles. Those of a partial last wave may use split-K, to keep every block busy.
struct schedule {
  index_t whole, split, grid;
  int splits;

  schedule(const form& f, const core::device_info& device, const kernels::large_shape& s, int parts) : splits(parts) {
    const index_t tiles = f.batch * s.a.tiles() * s.b.tiles(), wave = index_t{s.min_blocks} * device.sm_count;
    split = splits > 1 ? tiles % wave : 0;
    whole = tiles - split;
    grid = std::min(wave, units());
  }
  [[nodiscard]] index_t units() const { return whole + split * splits; }
};

/// The slowdown of the FMA loop over its instruction count, measured on an H100. Reads along k cause register bank
/// conflicts, and a long unrolled loop outgrows the instruction cache.
double issue_slowness(const kernels::large_shape& s) {
  const int sums = s.a.spread.tile * s.b.spread.tile, loop = sums * s.chunk;
  const double reads_along_k = (s.a.along_k + s.b.along_k) * (s.chunk > 8 ? 0.07 : 0.14);
  return 1.09 + reads_along_k + (sums >= 128 ? 0.02 : 0) + (loop >= 4096 ? 0.17 : loop >= 2048 ? 0.05 : 0);
}

/// The factor by which a strided access inflates memory traffic. It is capped at two sectors for each element.
double gap_of(int stride, const form& f) { return std::clamp(std::abs(1.0 * stride), 1.0, 64.0 / f.element_bytes()); }

/// The cycles that an SM spends on one block's chunk of k, given enough warps to hide latency.
double chunk_cycles(const form& f, const core::device_info& device, const kernels::large_shape& s) {
  const double warps = static_cast<double>(s.threads()) / warp_lanes, words = f.element_bytes() / 4.0;
  const double products = 1.0 * s.a.block() * s.b.block() * s.chunk;
  const bool matrices = s.unit != kernels::multiply_adds;
  const std::array<double, 4> lanes{core::arithmetic_lanes(device, f.type), 1.0 * device.fp64_tensor_lanes_per_sm(),
                                    2.4 * device.fp32_lanes_per_sm, 1.05 * device.fp32_lanes_per_sm};
  double instructions = warps * 41 + products / std::array{32, 512, 1024, 146}[s.unit], accesses = 0, bytes = 0;
  double narrow_copies = 0;
  for (const kernels::large_side& side : {s.a, s.b}) {
    const double values = warps * side.spread.tile * s.chunk / (matrices ? 4 : 1);
    const double reads = values / (side.along_k != 0 ? side.depth : side.spread.group);
    const double copies = 1.0 * side.block() * s.chunk / side.copy_width / warp_lanes;
    instructions += reads + copies * (side.ragged() ? 3.6 : 1.4) + (s.unit > kernels::fp64_matrices ? 3 * values : 0);
    narrow_copies += side.copy_width == 1 ? copies : 0;
    const double gap = gap_of(side.copies_along_k != 0 ? side.k_stride : side.row_stride, f);
    accesses += std::max(reads, values * words / (matrices ? 1 : 2)) +
                copies * std::max(side.turns() ? 4 : 1.5 * side.copy_width * words, gap > 1 ? gap * words : 0);
    bytes += std::min(side.block(), side.extent) * s.chunk * f.element_bytes() * gap;
  }
  double arithmetic = std::max(products / lanes[s.unit], instructions / 4 * (matrices ? 1 : issue_slowness(s)));
  // A tensor-core kernel has too few warps to hide its copies, its shared-memory reads and the `__syncthreads()`.
  if (s.unit == kernels::fp64_matrices) arithmetic += 0.03 * accesses + 0.1 * narrow_copies + 2.5 * warps;
  return std::pow(std::pow(arithmetic, 6) + std::pow(accesses, 6) + std::pow(bytes / 24, 6), 1.0 / 6);
}

double lasting_cycles(const form& f, const core::device_info& device, const kernels::large_shape& s,
                      const schedule& plan) {
  const double warps = static_cast<double>(s.threads()) / warp_lanes, outputs = s.a.block() * s.b.block();
  const double blocks = std::ceil(static_cast<double>(plan.grid) / device.sm_count);
  const double stalls = 1 + 1.6 / (blocks * warps) + (blocks == 1 ? 0.019 : 0);
  const double chunk = std::max(chunk_cycles(f, device, s) * stalls * std::max(1.0, 4 / (blocks * warps)),
                                900 / (blocks * (s.stages - 1)));
  const double ending = 24 * warps +
                        outputs *
                            (s.gathers()     ? 0.11
                             : s.c_width > 1 ? 0.067
                                             : 0.1) *
                            gap_of(s.c_row_stride, f) * f.element_bytes() / 4 +
                        (s.k % s.chunk != 0 ? 0.16 * (s.a.block() + s.b.block()) * s.chunk : 0);
  const auto on_busiest = [&](index_t units) { return std::ceil(static_cast<double>(units) / device.sm_count); };
  return 4800 + on_busiest(plan.whole) * (s.chunks() * chunk + ending) +
         on_busiest(plan.split * plan.splits) * (ceil_div(s.chunks(), plan.splits) * chunk + ending);
}

/// Tiles are read in short contiguous runs, which lowers the memory bandwidth, most of all if not sector-aligned.
double memory_bytes(const form& f, const kernels::large_shape& s) {
  const bool is_aligned = s.c_width * f.element_bytes() == widest_access;
  return f.bytes() *
         (s.a.turns() && f.n < 4 * index_t{s.a.block()} ? 1.15
          : s.unit == kernels::multiply_adds            ? 1
                                                        : 1.05) *
         (is_aligned || s.unit > kernels::fp64_matrices ? 1 : 1.22);
}

/// Proposes `p` without split-K, and also with the split-K factor that finishes the last wave soonest.
void add_splits(std::vector<large_parameters>& proposals, const form& f, const core::device_info& device,
                large_parameters p, gemm_unit unit) {
  const auto s = is_legal_large(f, p, unit) ? large_shape(f, device, p, unit) : std::nullopt;
  if (!s || s->a.block() >= 2 * std::max<index_t>(f.m, 32) || s->b.block() >= 2 * std::max<index_t>(f.n, 32)) return;
  proposals.push_back(p);
  const schedule halved(f, device, *s, 2);
  if (halved.split == 0 || halved.whole > 16 * halved.grid) return;
  double least = 0.99 * lasting_cycles(f, device, *s, {f, device, *s, 1});
  for (int splits = 2; splits <= std::min(most_splits, s->chunks() / 2); splits += 1 + splits / 16) {
    const double bytes =
        2.0 * static_cast<double>(halved.split) * splits * s->a.block() * s->b.block() * f.element_bytes();
    const double cycles = lasting_cycles(f, device, *s, {f, device, *s, splits}) +
                          (2 + core::transfer_microseconds(device, bytes)) * device.clock_mhz;
    if (cycles >= least) continue;
    least = cycles;
    p.splits = splits;
  }
  if (p.splits > 1) proposals.push_back(p);
}

template <method Way>
std::vector<large_parameters> propose(const form& f, const core::device_info& device) {
  const std::optional<gemm_unit> unit = unit_for(f, device, Way);
  std::vector<large_parameters> proposals;
  if (!unit || f.is_trivial() || std::max(f.m, f.n) < 48 || std::min(f.m, f.n) < 16 || f.k < 8) return proposals;
  using pairs = std::vector<std::pair<int, int>>;
  const bool single = f.type == dtype::f32;
  const bool matrices = Way != method::multiply_adds;
  const pairs tiles = matrices ? pairs{{4, 4}, {4, 8}, {8, 4}, {6, 4}, {8, 8}}
                      : single ? pairs{{4, 8}, {8, 8}, {12, 8}, {16, 8}, {8, 16}}
                               : pairs{{4, 4}, {4, 8}, {8, 8}};
  const int pack = widest_access / f.element_bytes();
  pairs depths{{1, 1}};
  if (!matrices && runs_along_k(f.a)) depths.emplace_back(pack, 1);
  if (!matrices && runs_along_k(f.b)) depths.emplace_back(1, pack);
  for (const auto& [tile_m, tile_n] : tiles) {
    for (const auto& [warps_m, warps_n] : pairs{{1, 2}, {2, 1}, {2, 2}, {1, 4}, {4, 1}, {2, 4}, {4, 2}, {4, 4}}) {
      if (warps_m * warps_n > 8 && !matrices) continue;
      for (const auto& [depth_a, depth_b] : depths) {
        for (const int chunk : {matrices ? 32 : 8, 16})
          add_splits(proposals, f, device,
                     {tile_m, tile_n, warps_m, warps_n, chunk, chunk == 8 ? 4 : 3, depth_a, depth_b, 1}, *unit);
      }
    }
  }
  return proposals;
}

struct large_grid {
  kernels::large_shape shape;
  schedule plan;
};

template <method Way>
std::optional<large_grid> grid_of(const form& f, const core::device_info& device, const large_parameters& p) {
  const std::optional<gemm_unit> unit = unit_for(f, device, Way);
  const auto s = unit ? large_shape(f, device, p, *unit) : std::nullopt;
  if (!s || p.splits > s->chunks()) return std::nullopt;
  const schedule plan(f, device, *s, p.splits);
  if (plan.units() > core::max_grid || (p.splits > 1 && plan.split == 0)) return std::nullopt;
  return large_grid{*s, plan};
}

core::recipe recipe_of(const form& f, const core::device_info& device, const large_grid& grid) {
  const kernels::large_shape& s = grid.shape;
  const schedule& plan = grid.plan;
  const int widest = std::max({s.a.copy_width, s.b.copy_width, s.c_width});
  const index_t split_outputs = plan.split * s.a.block() * s.b.block();
  const int lanes = summing_lanes(device, split_outputs, plan.splits);
  const core::specialisation source{
      "cuda/gemm/large.cuh", "gemm_large",        f.type,
      "large_shape",         core::members_of(s), std::min(core::max_registers, registers_needed(s, f.type))};
  core::recipe made{.launches = {{.source = source,
                                  .threads = s.threads(),
                                  .shared_bytes = s.stages * s.stage_elements() * f.element_bytes(),
                                  .pieces = plan.grid,
                                  .memory_bytes = memory_bytes(f, s)}},
                    .workspace_bytes = static_cast<std::size_t>(split_outputs * plan.splits * f.element_bytes()),
                    .alignment = widest > 1 && !f.by_pointers ? widest * f.element_bytes() : 1};
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    if (plan.split > 0)
      made.launches.push_back(
          summing_launch(f, kernels::gemm_instances<T>::sum_tiles(), split_outputs, plan.splits, lanes));
    made.enqueue = [f, plan, lanes, rows = s.a.block(), columns = s.b.block()](std::span<const core::launch> launches,
                                                                               const core::call& args) {
      const kernels::gemm_large_args<T> g{f.bind<T>(args), static_cast<unsigned>(plan.whole),
                                          static_cast<unsigned>(plan.units()), static_cast<unsigned>(plan.splits),
                                          static_cast<T*>(args.workspace)};
      launches[0](g, args.stream);
      if (plan.split > 0) launches[1](kernels::gemm_sum_tiles_args<T>{g, rows, columns, lanes}, args.stream);
    };
  });
  return made;
}

template <method Way>
core::solver solver_named(std::string_view name) {
  using P = large_parameters;
  return core::tuned_solver<problem, P, large_grid>{
      .name = name,
      .parameters = {{"tile_m", &P::tile_m, 1, 16},
                     {"tile_n", &P::tile_n, 1, 16},
                     {"warps_m", &P::warps_m, 1, 8},
                     {"warps_n", &P::warps_n, 1, 16},
                     {"chunk", &P::chunk, 8, 64},
                     {"stages", &P::stages, 2, 8},
                     {"depth_a", &P::depth_a},
                     {"depth_b", &P::depth_b},
                     {"splits", &P::splits, 1, most_splits}},
      .propose = propose<Way>,
      .is_legal =
          [](auto& f, auto& device, auto& p) {
            const std::optional<gemm_unit> unit = unit_for(f, device, Way);
            return unit && is_legal_large(f, p, *unit);
          },
      .shape = grid_of<Way>,
      .recipe = recipe_of,
      .counts =
          [](auto& f, auto& device, auto& grid) {
            return core::block_counts{.lasting_cycles = lasting_cycles(f, device, grid.shape, grid.plan)};
          }};
}

}  // namespace

core::solver large_solver() { return solver_named<method::multiply_adds>("large"); }

core::solver large_mma_solver() { return solver_named<method::matrices>("large_mma"); }

core::solver large_wide_solver() { return solver_named<method::widened>("large_wide"); }

}  // namespace warpnest::ops::gemm
