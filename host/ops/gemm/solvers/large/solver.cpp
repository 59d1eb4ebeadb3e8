/// The solvers that launch `gemm_large`: with scalar FMAs, on tensor cores, and with FP32 widened to FP64 tensor cores.
#include <cmath>

#include "host/ops/gemm/solvers.hpp"
#include "host/ops/gemm/solvers/large/launch.hpp"
#include "host/ops/gemm/solvers/large/shape.hpp"
#include "host/ops/gemm/solvers/splits.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::gemm_unit;
using enum core::arithmetic_unit;

constexpr int most_splits = 1024;

enum class method { multiply_adds, matrices, widened };

/// Nothing for a complex or 16-bit type, if this GPU has no tensor cores that the problem allows, or if it would gain
/// nothing by widening FP32 to FP64.
std::optional<gemm_unit> unit_for(const form& f, const core::device_info& device, method way) {
  if (!core::real_types::has(f.type)) return std::nullopt;
  if (way == method::multiply_adds) return kernels::multiply_adds;
  if (way == method::widened) {
    const bool gains = f.type == dtype::f32 && gains_by_widening(device);
    return gains ? std::optional(kernels::fp64_matrices) : std::nullopt;
  }
  if (f.type == dtype::f64) return device.has(fp64_tensor) ? std::optional(kernels::fp64_matrices) : std::nullopt;
  if (f.precision == gemm_precision::strict || !device.has(tf32_tensor)) return std::nullopt;
  return f.precision == gemm_precision::tf32 ? kernels::tf32_matrices : kernels::split_tf32_matrices;
}

/// Proposes `p` without split-K, and also with the split-K factor that finishes the last wave soonest.
void add_splits(std::vector<large_parameters>& proposals, const form& f, const core::device_info& device,
                large_parameters p, gemm_unit unit) {
  const auto s = is_legal_large(f, p, unit) ? large_shape(f, device, p, unit) : std::nullopt;
  if (!s || s->a.block() >= 2 * std::max<index_t>(f.m, 32) || s->b.block() >= 2 * std::max<index_t>(f.n, 32)) return;
  proposals.push_back(p);
  const schedule halved(f, device, *s, 2);
  if (halved.split == 0 || halved.whole > 16 * halved.grid) return;
  core::launch_spec spec = large_launch(f, device, *s, {f, device, *s, 1});
  double least = 0.99 * core::persistent_cycles(device, spec);
  for (int splits = 2; splits <= std::min(most_splits, s->chunks() / 2); splits += 1 + splits / 16) {
    const double bytes =
        2.0 * static_cast<double>(halved.split) * splits * s->a.block() * s->b.block() * f.element_bytes();
    reschedule(spec, f, device, *s, {f, device, *s, splits});
    const double cycles =
        core::persistent_cycles(device, spec) + (2 + core::transfer_microseconds(device, bytes)) * device.clock_mhz;
    if (cycles >= least) continue;
    least = cycles;
    p.splits = splits;
  }
  if (p.splits > 1) proposals.push_back(p);
  // In a single round, every block stays busy to the end, and those that share an input read it at the same time.
  p.splits = static_cast<int>(std::min<index_t>(index_t{s->min_blocks} * device.sm_count / halved.split, most_splits));
  if (halved.whole == 0 && p.splits > 1 && p.splits <= s->chunks() / 2) proposals.push_back(p);
}

template <method Way>
std::vector<large_parameters> propose(const form& f, const core::device_info& device) {
  const std::optional<gemm_unit> unit = unit_for(f, device, Way);
  std::vector<large_parameters> proposals;
  if (!unit || f.is_trivial() || std::max(f.m, f.n) < 48 || std::min(f.m, f.n) < 16 || f.k < 8) return proposals;
  using pairs = std::vector<std::pair<int, int>>;
  const bool single = f.type == dtype::f32;
  const bool matrices = Way != method::multiply_adds;
  pairs tiles = matrices ? pairs{{4, 4}, {4, 8}, {8, 4}, {6, 4}, {8, 8}}
                : single ? pairs{{4, 8}, {8, 8}, {12, 8}, {16, 8}, {8, 16}}
                         : pairs{{4, 4}, {4, 8}, {8, 8}};
  // In FP64 a warp's tile can follow the sizes closely, which matters where m or n is only one tile.
  if (matrices && !single) {
    if (f.m < 512 && round_up<index_t>(f.m, 40) <= round_up<index_t>(f.m, 32))
      tiles.insert(tiles.end(), {{5, 4}, {5, 6}});
    if (f.m > 32 && f.m <= 64) tiles.emplace_back(ceil_div<index_t>(f.m, 8), 4);
    if (f.n > 32 && f.n <= 96) tiles.emplace_back(f.n > 64 ? 3 : 4, 2 * ceil_div<index_t>(f.n, 16));
    if (f.n > 64 && f.n <= 96) tiles.emplace_back(2, 2 * ceil_div<index_t>(f.n, 16));
  }
  if (!matrices && f.n > 16 && f.n <= 24) tiles.insert(tiles.end(), {{single ? 8 : 4, 6}, {single ? 16 : 8, 6}});
  // A chunk that divides a short k wastes no products.
  std::vector<int> chunks{matrices ? 32 : 8, 16};
  if (matrices && f.k % 24 == 0 && f.k % 32 != 0 && f.k < 128) chunks.push_back(24);
  const int pack = widest_access / f.element_bytes();
  pairs depths{{1, 1}};
  if (!matrices && runs_along_k(f.a)) depths.emplace_back(pack, 1);
  if (!matrices && runs_along_k(f.b)) depths.emplace_back(1, pack);
  for (const auto& [tile_m, tile_n] : tiles) {
    for (const auto& [warps_m, warps_n] : pairs{{1, 2}, {2, 1}, {2, 2}, {1, 4}, {4, 1}, {2, 4}, {4, 2}, {4, 4}}) {
      if (warps_m * warps_n > 8 && !matrices) continue;
      for (const auto& [depth_a, depth_b] : depths) {
        for (const int chunk : chunks)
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
  core::recipe made{.launches = {large_launch(f, device, s, plan)},
                    .workspace_bytes = static_cast<std::size_t>(split_outputs * plan.splits * f.element_bytes()),
                    .alignment = widest > 1 && !f.by_pointers ? widest * f.element_bytes() : 1};
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    if (plan.split > 0)
      made.launches.push_back(
          summing_launch(f, kernels::real_gemm_instances<T>::sum_tiles(), split_outputs, plan.splits, lanes));
    made.enqueue = [f, plan, lanes, rows = s.a.block(), columns = s.b.block()](std::span<const core::launch> launches,
                                                                               const core::call& args) {
      const kernels::gemm_large_args<T> g{f.bind<T>(args), static_cast<unsigned>(plan.whole),
                                          static_cast<unsigned>(plan.units()), static_cast<unsigned>(plan.splits),
                                          static_cast<T*>(args.workspace)};
      launches[0](g, args.stream);
      if (plan.split > 0)
        launches[1](
            kernels::gemm_sum_tiles_args<T>{g, rows, columns, lanes, f.nest ? f.nest->c : kernels::matrix_map{}},
            args.stream);
    };
  });
  return made;
}

template <method Way>
core::solver solver_named(std::string_view name) {
  using P = large_parameters;
  return core::tuned_solver<problem, P, large_grid>{.name = name,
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
                                                          const std::optional<gemm_unit> unit =
                                                              unit_for(f, device, Way);
                                                          return unit && is_legal_large(f, p, *unit);
                                                        },
                                                    .shape = grid_of<Way>,
                                                    .recipe = recipe_of};
}

}  // namespace

core::solver large_solver() { return solver_named<method::multiply_adds>("large"); }

core::solver large_mma_solver() { return solver_named<method::matrices>("large_mma"); }

core::solver large_wide_solver() { return solver_named<method::widened>("large_wide"); }

}  // namespace warpnest::ops::gemm
