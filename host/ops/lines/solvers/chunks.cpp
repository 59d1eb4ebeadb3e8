/// The solver that launches `lines_chunks`, for lines that are too long or bands that are too wide for the others.
#include "cuda/lines/chunks/args.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/lines/solvers.hpp"

namespace warpnest::ops::lines {
namespace {

using kernels::chunk_shape;
using kernels::chunked_structure;

struct chunk_parameters {
  int chunks;  ///< Of a block.
  int staged;
};

std::vector<chunk_parameters> propose(const form& f, const core::device_info& /*device*/) {
  std::vector<chunk_parameters> proposals;
  const int segments = std::max(1, chunked_structure{f.structure}.segments());
  for (const int threads : {64, 128, 256}) {
    for (const int staged : {0, 1})
      proposals.push_back({static_cast<int>(std::bit_floor(static_cast<unsigned>(threads / segments))), staged});
  }
  return proposals;
}

bool is_legal(const problem& task, const core::device_info& /*device*/, const chunk_parameters& /*p*/) {
  const form& f = task;
  return task.canonical().size() == 1 && f.lines() > 0 && chunked_structure{f.structure}.is_chunked();
}

/// A thread holds its rows, the states of a walk, and the factors that it has loaded ahead, which are more from global
/// memory.
int registers_needed(const form& f, const chunk_shape& s) {
  const int values = kernels::chunk_rows + 4 * f.structure.width + (s.shares_table != 0 ? 0 : 20);
  return std::min(core::max_registers, round_up(values * core::registers_of(f.type) + 40, 8));
}

std::optional<chunk_shape> shape_of(const form& f, const core::device_info& device, const chunk_parameters& p) {
  const chunked_structure op{f.structure};
  chunk_shape s{op.width, op.border, op.edge, op.segments(), p.chunks, p.staged};
  if (s.threads() > core::max_block) return std::nullopt;
  for (const bool shares : {op.operators == 1 && 4 * f.lines() >= 3 * s.chunks, false}) {
    s.shares_table = shares ? 1 : 0;
    s.min_blocks =
        core::resident_blocks(device, {s.threads(), registers_needed(f, s), 0, s.shared_numbers() * f.element_bytes()});
    if (s.min_blocks > 0) break;
  }
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::block_counts count_chunks(const form& f, const chunk_shape& s) {
  const double warps = 1.0 * s.threads() / warp_lanes, sweeps = s.goes_down != 0 ? 2 : 1;
  const double bytes = 1.0 * s.chunks * s.segments * kernels::chunk_rows * f.element_bytes();
  const double entries = sweeps * kernels::chunk_rows * (2 * s.width + 1 + s.border);
  const double walked = 3.0 * s.segments * s.width * s.width;
  const auto sharing = static_cast<double>(std::min<index_t>(s.chunks, f.lines())) / f.structure.operators;
  core::block_counts all{
      .bytes = bytes * (s.width + 1 + s.border) / std::max(1.0, sharing),
      .unit = core::unit_of(f.type),
      .products = s.threads() * entries + walked * warp_lanes,
      .events = {
          {"lines.chunks.block", 1},
          {"lines.chunks.entry", warps * entries + 2 * walked},
          {s.shares_table != 0 ? "lines.chunks.serial_shared_entry" : "lines.chunks.serial_entry", entries + walked}}};
  for (int array = kernels::line_in; array <= (s.goes_down != 0 ? kernels::line_out : kernels::line_in); ++array) {
    const bool is_contiguous = std::abs((s.staged != 0 ? f.along : f.across[0]).stride[array]) == 1;
    const index_t adjacent = s.staged != 0 ? warp_lanes : std::min<index_t>(s.chunks, f.across[0].extent);
    const auto run = static_cast<double>((is_contiguous ? adjacent : 1) * f.element_bytes());
    all.bytes += bytes * std::max(1.0, core::sector_bytes / run);
    all.add("lines.chunks.run", bytes / std::min<double>(run, kernels::line_bytes));
    all.add("lines.chunks.access", warps * kernels::chunk_rows * (s.staged != 0 ? 3 : 1));
  }
  return all;
}

/// A launch, and the level of the tree that it works on.
struct step {
  core::launch_spec spec;
  int level;
};

std::vector<step> steps_of(const form& f, const chunk_shape& tile) {
  const chunked_structure op{f.structure};
  const double table_bytes = static_cast<double>(op.size()) * op.operators * f.element_bytes();
  std::vector<step> steps;
  const auto add_helper = [&](std::string_view kernel, int level, int goes_down, index_t threads) {
    const chunk_shape s{op.width, op.border, op.edge, kernels::chunk_fan, 0, 0, goes_down};
    steps.push_back(
        {{.source = core::specialisation{"cuda/lines/chunks/walk.cuh", kernel, f.type, "chunk_shape",
                                         core::members_of(s), core::max_registers},
          .threads = kernels::chunk_helper_threads,
          .shared_bytes = level > 0 ? kernels::chunk_helper_threads * s.states_of_chunk() * f.element_bytes() : 0,
          .pieces = ceil_div<index_t>(threads, kernels::chunk_helper_threads),
          .counts = {.events = {{"lines.chunks.block", 2}}}},
         level});
  };
  const auto add_level = [&](int level, int goes_down) {
    const index_t parents = core::checked_product(f.lines(), op.nodes(level + 1));
    if (level > 0) return add_helper("lines_walk", level, goes_down, parents);
    chunk_shape s = tile;
    s.goes_down = goes_down;
    steps.push_back({{.source = core::specialisation{"cuda/lines/chunks/kernel.cuh", "lines_chunks", f.type,
                                                     "chunk_shape", core::members_of(s), registers_needed(f, s)},
                      .threads = s.threads(),
                      .shared_bytes = s.shared_numbers() * f.element_bytes(),
                      .pieces = s.shares_table != 0 ? ceil_div<index_t>(f.lines(), s.chunks) * op.nodes(1)
                                                    : ceil_div<index_t>(parents, s.chunks),
                      .counts = count_chunks(f, s),
                      .memory_bytes = table_bytes + (goes_down != 0 ? f.bytes() : f.bytes() / 2)},
                     level});
  };
  if (op.edge > 0) add_helper("lines_edges", 0, 0, f.lines() * op.edge_rows());
  for (int level = 0; level < op.root_level() - 1; ++level) add_level(level, 0);
  for (int level = op.root_level() - 1; level >= 0; --level) add_level(level, 1);
  if (op.edge > 0) add_helper("lines_edges", 0, 1, f.lines() * op.edge_rows());
  return steps;
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const chunk_shape& tile) {
  const chunked_structure op{f.structure};
  core::recipe made;
  std::vector<int> levels;
  for (step& each : steps_of(f, tile)) {
    made.launches.push_back(std::move(each.spec));
    made.launches.back().dependent_launch = true;
    levels.push_back(each.level);
  }

  // The workspace has the edge rows, and then the nodes of each level between the segments and the root.
  std::vector<index_t> starts{0, f.lines() * op.edge_rows()};
  for (int level = 1; level < op.root_level(); ++level)
    starts.push_back(starts.back() + f.lines() * op.nodes(level) * tile.numbers_in_node());
  made.workspace_bytes = starts.back() * f.element_bytes();
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    made.enqueue = [=, places = core::collapse(f.across), lines = kernels::divisor::of(f.lines())](
                       std::span<const core::launch> launches, const core::call& args) {
      T* const workspace = static_cast<T*>(args.workspace);
      for (std::size_t i = 0; i < launches.size(); ++i) {
        const int level = levels[i];
        launches[i](kernels::chunk_args<T>{f.bind<T>(args, places), lines, f.operators(args).template chunk_tables<T>(),
                                           op.size(), op.maps_at(level), op.nodes(level), workspace + starts[level],
                                           level + 1 < op.root_level() ? workspace + starts[level + 1] : nullptr,
                                           workspace, op.mixing_at()},
                    args.stream);
      }
    };
  });
  return made;
}

}  // namespace

core::solver chunks_solver() {
  using P = chunk_parameters;
  return core::tuned_solver<problem, P, chunk_shape>{
      .name = "chunks",
      .parameters = {{"chunks", &P::chunks, 1, core::max_block}, {"staged", &P::staged, 0, 1}},
      .propose = propose,
      .is_legal = is_legal,
      .shape = shape_of,
      .recipe = recipe_of};
}

}  // namespace warpnest::ops::lines
