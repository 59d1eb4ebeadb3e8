/// The solver that launches `field_tiled`, a direct sum for grids whose sources fit in shared memory.
#include <cmath>

#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::tiled_shape;

constexpr int longest_tile = 64;

/// The members mean the same as in `tiled_shape`.
struct tiled_parameters {
  int targets, sources, groups, slices;
};

bool fits(const form& f, const core::device_info& device) {
  return f.count() > 0 && f.count() < device.shared_bytes_per_block / (f.components() * f.element_bytes());
}

/// The table entries that a thread loads for a tile. If the offsets are compile-time constants, +d and -d share one.
int window_entries(const tiled_shape& s) {
  const bool is_fixed = s.segments() == 1 && s.groups == 1 && s.blocks_of_row() == 1;
  return is_fixed ? std::max(s.targets, s.sources) : s.targets + s.sources - 1;
}

int registers_needed(const tiled_shape& s, dtype type) {
  const int entries = s.symmetry.odd[column_axis] != 0 ? s.targets + s.sources - 1 : window_entries(s);
  return round_up((entries + std::max(s.targets, 4 * (s.targets / 3 + 2))) * core::registers_of(type) + 36, 8);
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const tiled_shape& s) {
  const double warps = static_cast<double>(s.threads()) / warp_lanes, words = f.element_bytes() / 4.0;
  const double rounds = ceil_div(s.rows() * s.segments(), s.slices), products = s.targets * s.sources;
  const double working = s.groups * std::ceil(s.rows() * s.segments() / 32.0), entries = window_entries(s);
  const double source_loads = static_cast<double>(f.count()) * (f.components() + s.scaled);
  const double distances = std::min(s.reach(), s.outputs() + s.cells[column_axis] * 3 / 4);
  return {.bytes = source_loads * f.element_bytes(),
          .unit = core::unit_of(f.type),
          .products = 4 * std::ceil(working / 4) * products * warp_lanes,
          .events = {{"field.tiled.block", 1},
                     {"field.tiled.warp", warps},
                     {"field.tiled.table_byte", distances * s.rows() * f.element_bytes()},
                     {"field.tiled.fma", working * products},
                     {"field.tiled.entry", working * entries},
                     {"field.tiled.entry_word", working * entries * words},
                     {"field.tiled.source", working * s.sources},
                     {"field.tiled.source_word", working * s.sources * words},
                     {"field.tiled.source_load", source_loads},
                     {"field.tiled.loaded_word", source_loads * words},
                     {"field.tiled.target", warps * s.targets},
                     {"field.tiled.target_word", warps * s.targets * words},
                     {"field.tiled.serial_fma", rounds * products},
                     {"field.tiled.slice", 1.0 * s.slices},
                     {"field.tiled.serial_target", 1.0 * s.targets},
                     {"field.tiled.round", rounds},
                     {"field.tiled.several_rounds", rounds > 1 ? 1.0 : 0.0},
                     {"field.tiled.serial_load",
                      std::ceil(static_cast<double>(f.count()) / s.threads() / (s.targets / 3.0 + 2))}}};
}

std::vector<tiled_parameters> propose(const form& f, const core::device_info& device) {
  std::vector<tiled_parameters> proposals;
  if (!fits(f, device)) return proposals;
  const int columns = static_cast<int>(f.cells[column_axis]),
            rows = static_cast<int>(f.count()) / columns * f.components();
  const auto even_part = [&](int most) { return ceil_div(columns, ceil_div(columns, most)); };
  for (const int targets : {4, 8, 12, 16, 24, 48}) {
    for (const int sources : {8, 12, 16, 24, 48}) {
      const int tiles = ceil_div(columns, even_part(targets)), units = rows * ceil_div(columns, even_part(sources));
      for (const int blocks : {1, 2, 4}) {
        for (const int rounds : {1, 2, 4})
          proposals.push_back({even_part(targets), even_part(sources), ceil_div(tiles, blocks),
                               round_up(ceil_div(units, rounds), warp_lanes)});
      }
    }
  }
  return proposals;
}

bool is_legal(const form& f, const core::device_info& device, const tiled_parameters& p) {
  return fits(f, device) && p.slices % warp_lanes == 0 && p.groups * p.slices <= core::max_block;
}

std::optional<tiled_shape> shape_of(const form& f, const core::device_info& device, const tiled_parameters& p) {
  tiled_shape s{f.symmetry, {}, f.scaled ? 1 : 0, p.targets, p.sources, p.groups, p.slices, 0};
  std::ranges::copy(f.cells, s.cells);
  const int registers = registers_needed(s, f.type);
  if (registers > 256) return std::nullopt;
  const int resident = core::resident_blocks(
      device, {s.threads(), std::min(registers, core::max_registers), 0, s.shared_elements() * f.element_bytes()});
  s.min_blocks = std::min(resident, 2);  // One wave, plus room for a programmatic dependent launch.
  return resident > 0 ? std::optional(s) : std::nullopt;
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const tiled_shape& s) {
  const kernels::point_counter entries = counter_of({f.components() * f.cells[layer_axis], s.reach(), s.rows()});
  const std::size_t table_bytes = entries.count * f.element_bytes();
  core::recipe made{
      .launches = {{.source = core::specialisation{"cuda/field/tiled.cuh", "field_tiled", f.type, "tiled_shape",
                                                   core::members_of(s),
                                                   std::min(registers_needed(s, f.type), core::max_registers)},
                    .threads = s.threads(),
                    .shared_bytes = s.shared_elements() * f.element_bytes(),
                    .pieces = index_t{s.rows()} * s.blocks_of_row(),
                    .memory_bytes = f.one_sample().array_bytes() + static_cast<double>(table_bytes),
                    .dependent_launch = true}}};
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    const auto fill = [f, entries](const core::constant_data& from, void* memory, cudaStream_t stream) {
      const kernels::table_view<T> tables = f.tables<T>(from);
      launch_over(kernels::field_instances<T>::arrange(), entries.count)
          .with_addresses({&tables, &entries, static_cast<const void*>(&memory)}, stream);
    };
    made.derived = {{formatted("{}tiled {}", f.grid_key(), s.reach()), table_bytes, fill}};
    made.enqueue = [f](std::span<const core::launch> launches, const core::call& args) {
      launches[0](kernels::tiled_args<T>{f.arrays<T>(args), static_cast<const T*>(args.derived[0])}, args.stream);
    };
  });
  return for_each_sample(f, std::move(made));
}

}  // namespace

core::solver tiled_solver() {
  using P = tiled_parameters;
  return core::tuned_solver<problem, P, tiled_shape>{.name = "tiled",
                                                     .parameters = {{"targets", &P::targets, 1, longest_tile},
                                                                    {"sources", &P::sources, 1, longest_tile},
                                                                    {"groups", &P::groups, 1, core::max_block},
                                                                    {"slices", &P::slices, 1, core::max_block}},
                                                     .propose = propose,
                                                     .is_legal = is_legal,
                                                     .shape = shape_of,
                                                     .recipe = recipe_of,
                                                     .counts = counts_of};
}

}  // namespace warpnest::ops::field
