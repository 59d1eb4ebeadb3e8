/// The solver on `field_tiled`.
#include <cmath>

#include "host/core/launch_model.hpp"
#include "host/core/text.hpp"
#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::ceil_div;
using kernels::round_up;
using kernels::tiled_shape;
using kernels::warp_lanes;

constexpr int longest_tile = 64;

bool fits(const form& f, const core::device_info& device) {
  return f.count() > 0 && f.count() < device.shared_bytes_per_block / (f.components() * f.element_bytes());
}

/// The entries that a thread loads for a tile. Where the offsets are constants, opposite ones share an entry.
int window_entries(const tiled_shape& s) {
  const bool is_fixed = s.segments() == 1 && s.groups == 1 && s.blocks_of_row() == 1;
  return is_fixed ? std::max(s.targets, s.sources) : s.targets + s.sources - 1;
}

int registers_needed(const tiled_shape& s, int element_bytes) {
  const int entries = s.symmetry.odd[column_axis] != 0 ? s.targets + s.sources - 1 : window_entries(s);
  return round_up((entries + std::max(s.targets, 4 * (s.targets / 3 + 2))) * element_bytes / 4 + 36, 8);
}

core::piece_cost block_cost(const form& f, const core::device_info& device, const tiled_shape& s) {
  const double warps = static_cast<double>(s.threads()) / warp_lanes, words = f.element_bytes() / 4.0;
  const double rounds = ceil_div(s.rows() * s.segments(), s.slices), products = s.targets * s.sources;
  const double working = s.groups * std::ceil(s.rows() * s.segments() / 32.0), entries = window_entries(s);
  const double source_loads = static_cast<double>(f.count()) * (f.components() + s.scaled);
  const double distances = std::min(s.reach(), s.outputs() + s.cells[column_axis] * 3 / 4);
  return {
      .bytes = (source_loads + 0.59 * distances * s.rows()) * f.element_bytes(),
      .instructions =
          working * (0.39 * products + 6.8 * entries + s.sources) + source_loads / 1.7 + warps * (46 + 2.4 * s.targets),
      .access_cycles = words * (working * (0.99 * entries + s.sources) + source_loads / 28 + 1.2 * warps * s.targets),
      .math_cycles =
          4 * std::ceil(working / 4) * products * warp_lanes / core::arithmetic_lanes(device, f.element_bytes()),
      .round_trips = 0.44 + rounds * products / 530 + 0.00082 * s.slices + 0.0042 * s.targets + 0.25 * rounds +
                     (rounds > 1 ? 0.2 : 0) +
                     0.53 * (rounds + std::ceil(static_cast<double>(f.count()) / s.threads() / (s.targets / 3.0 + 2)))};
}

std::vector<core::parameters> propose(const problem& task, const core::device_info& device) {
  const form& f = task.canonical();
  std::vector<core::parameters> proposals;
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

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const form& f = task.canonical();
  if (!fits(f, device) || std::ranges::min(values) < 1 || std::ranges::max(values) > core::max_block)
    return std::nullopt;
  tiled_shape s{f.symmetry, {}, f.scaled ? 1 : 0, values[0], values[1], values[2], values[3], 0};
  std::ranges::copy(f.cells, s.cells);
  const int registers = registers_needed(s, f.element_bytes());
  if (std::max(s.targets, s.sources) > longest_tile || s.slices % warp_lanes != 0 || s.threads() > core::max_block ||
      registers > 256) {
    return std::nullopt;
  }
  const int shared_bytes = s.shared_elements() * f.element_bytes();
  s.min_blocks = core::resident_blocks(device, {s.threads(), std::min(registers, 255), 0, shared_bytes});
  if (s.min_blocks == 0) return std::nullopt;
  s.min_blocks = std::min(s.min_blocks, 2);  // The grid is one wave, and room for the next kernel is enough.

  const kernels::point_counter entries = counter_of({f.components() * f.cells[layer_axis], s.reach(), s.rows()});
  const std::size_t table_bytes = entries.count * f.element_bytes();
  core::recipe made{
      .launches = {{.source = core::specialisation{"cuda/field/tiled.cuh", "field_tiled", f.type, "tiled_shape",
                                                   core::members_of(s), std::min(registers, 255)},
                    .threads = s.threads(),
                    .shared_bytes = shared_bytes,
                    .pieces = index_t{s.rows()} * s.blocks_of_row(),
                    .cost = block_cost(f, device, s),
                    .memory_bytes = f.array_bytes() + static_cast<double>(table_bytes),
                    .overlaps_previous = true}}};
  core::with_real_type(f.type, [&]<class T>(T) {
    const auto fill = [f, entries](const core::constant_data& from, void* memory, cudaStream_t stream) {
      const kernels::table_view<T> tables = f.tables<T>(from);
      launch_over(kernels::field_instances<T>::arrange(), entries.count)
          .with_addresses({&tables, &entries, static_cast<const void*>(&memory)}, stream);
    };
    made.derived = {{core::cat(f.grid_key(), "tiled ", s.reach()), table_bytes, fill}};
    made.enqueue = [f](std::span<const core::launch> launches, const core::call& args) {
      launches[0](kernels::tiled_args<T>{f.arrays<T>(args), static_cast<const T*>(args.derived[0])}, args.stream);
    };
  });
  return made;
}

}  // namespace

core::solver tiled_solver() {
  return {"tiled",
          1,
          kernel_sort::specialised,
          {"targets", "sources", "groups", "slices"},
          core::downcasting(propose),
          core::downcasting(design)};
}

}  // namespace warpnest::ops::field
