/// The solvers that launch `banded_segments`, straight from global memory or through shared memory, and then
/// `banded_pivots` for the lines that it leaves.
#include <cmath>
#include <limits>

#include "host/ops/banded/solvers.hpp"

namespace warpnest::ops::banded {
namespace {

using kernels::banded_shape;

constexpr int most_width = 2, most_rows = 16, most_threads = 512;

struct segment_parameters {
  int lines;     ///< Of a block.
  int segments;  ///< The most that a block has of a line. A line that needs more is cut into chunks.
  int rows;      ///< The most in a segment.
};

struct tiling {
  banded_shape shape;
  kernels::banded_cuts cuts;
  int registers;
  index_t lines_at_once;    ///< Of one round of launches, so that their flags and pieces fit a bounded workspace.
  index_t numbers_of_line;  ///< In the tree over its chunks.
};

std::vector<segment_parameters> propose(const form& f, const core::device_info& /*device*/) {
  std::vector<segment_parameters> proposals;
  for (const int rows : {4, 6, 8, 12, 16}) {
    const int needed = ceil_div(std::max(f.length(), 1), rows);
    for (const int threads : {64, 128, 256, 512}) {
      const auto fitting = static_cast<int>(std::min<index_t>(threads / needed, f.lines.count));
      // A multiple of 8 adjacent lines fills whole sectors.
      for (const int lines :
           {fitting < 8 ? fitting : fitting / 8 * 8, static_cast<int>(std::bit_floor(static_cast<unsigned>(fitting)))})
        proposals.push_back({lines, needed, ceil_div(f.length(), needed)});
      for (const index_t wanted : {1, 8, 16}) {
        const auto lines = static_cast<int>(std::clamp<index_t>(f.lines.count, 1, wanted));
        if (needed > threads / lines && threads > 64) proposals.push_back({lines, threads / lines, rows});
      }
    }
  }
  return proposals;
}

bool is_legal(const form& f, const core::device_info& /*device*/, const segment_parameters& p) {
  return f.band.width() <= most_width && f.lines.count > 0 && f.length() > f.band.width() &&
         p.lines * p.segments <= most_threads;
}

/// The shared-memory cycles of the first warp's access to one row of its segments.
int access_cycles(const banded_shape& s, int element_bytes) {
  std::array<int, warp_lanes> offsets{};
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const int point = lane / s.lines % s.segments * s.rows;
    offsets[lane] = (lane % s.lines * s.pitch + banded_shape::staged_at(point, element_bytes)) * element_bytes;
  }
  return core::shared_access_cycles(offsets, element_bytes);
}

void pad_lines(banded_shape& s, int element_bytes) {
  const int least = banded_shape::staged_at(s.segments * s.rows - 1, element_bytes) + 1;
  std::pair best{std::numeric_limits<int>::max(), 0};
  for (s.pitch = least; s.pitch < least + kernels::line_bytes / element_bytes; ++s.pitch)
    best = std::min(best, {access_cycles(s, element_bytes), s.pitch});
  s.pitch = best.second;
}

/// A thread holds its rows as they were given, and later its solved rows beside two pieces that it merges.
int registers_needed(const banded_shape& s, dtype type) {
  const int width = s.band.width(), given = s.rows * (s.band.diagonals() + 1) + 2 * width;
  const int solved = (s.rows - width) * (2 * width + 1) + 3 * kernels::numbers_in_piece(width) / 2;
  return round_up(std::max(given, solved) * core::registers_of(type) + 32, 8);
}

/// Where the slowest axis counts right-hand sides, its extent.
index_t copies_of_matrices(const form& f) {
  const auto strides = std::span(f.across.back().stride).first(f.b());
  const bool is_shared = std::ranges::count(strides, 0) == std::ssize(strides);
  return is_shared && f.across.size() > 1 ? f.across.back().extent : 1;
}

template <bool Staged>
std::optional<tiling> tiling_of(const form& f, const core::device_info& device, const segment_parameters& p) {
  constexpr index_t most_bytes = 12 << 20, most_index = std::numeric_limits<int>::max();
  const int needed = ceil_div(f.length(), p.rows), chunks = ceil_div(needed, p.segments);
  tiling t{{.band = f.band, .loops = f.lines.loops, .lines = p.lines, .segments = ceil_div(needed, chunks)}};
  banded_shape& s = t.shape;
  const int segments = chunks * s.segments;
  s.rows = ceil_div(f.length(), segments);
  if (s.rows <= f.band.width() || index_t{segments} * s.rows > most_index) return std::nullopt;
  if (Staged) pad_lines(s, f.element_bytes());
  const auto along = std::span(f.along.stride).first(f.x() + 1);
  s.contiguous = Staged && std::ranges::count(along, 1) == std::ssize(along) ? 1 : 0;
  t.registers = registers_needed(s, f.type);
  if (t.registers > core::max_registers) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads(), t.registers, 0, s.shared_bytes(f.element_bytes())});

  t.numbers_of_line = chunks > 1 ? index_t{kernels::numbers_in_node(f.band.width())} * (chunks + 1) : 0;
  if (s.lines > 1 && t.numbers_of_line * s.lines * f.element_bytes() > most_bytes) return std::nullopt;
  const index_t tiles = ceil_div<index_t>(f.lines.count, s.lines);
  const index_t most_tiles = std::max<index_t>(1, most_bytes / (1 + t.numbers_of_line * f.element_bytes()) / s.lines);
  const index_t at_once = ceil_div(tiles, ceil_div(tiles, most_tiles));
  const index_t copies = at_once == tiles && copies_of_matrices(f) <= tiles ? copies_of_matrices(f) : 1;
  t.lines_at_once = std::min(at_once * s.lines, f.lines.count);
  t.cuts = {static_cast<int>(round_up(at_once, copies)), static_cast<int>(copies), chunks,
            f.length() - segments * (s.rows - 1)};
  if (s.min_blocks == 0 || t.numbers_of_line * t.lines_at_once > most_index) return std::nullopt;
  return t;
}

/// The bytes that a block has of an array without a gap, along its lines if it is staged and else across them.
double run_of(const form& f, const banded_shape& s, std::size_t operand) {
  const index_t along = std::abs(f.along.stride[operand]), across = std::abs(f.across[0].stride[operand]);
  const index_t adjacent = std::min<index_t>(s.lines, f.across[0].extent), span = index_t{s.segments} * s.rows;
  const index_t elements = s.pitch > 0   ? (along == 1 || (across == 1 && along == adjacent) ? span : 1)
                           : across == 1 ? adjacent * (along == adjacent ? s.rows : 1)
                                         : 1;
  const bool is_broadcast = (s.pitch > 0 ? along : across) == 0;
  return is_broadcast ? kernels::line_bytes : static_cast<double>(elements * f.element_bytes());
}

core::block_counts count_pass(const form& f, const banded_shape& s) {
  const int width = s.band.width(), passes_down = s.pass == kernels::summary_pass ? 0 : 1;
  const double warps = 1.0 * s.threads() / warp_lanes, levels = std::ceil(std::log2(s.segments));
  const double merges = (warps + levels) * warp_lanes, words = core::registers_of(f.type);
  const double row_products = (width * (4.0 * width + 6) + 2 * width * passes_down + 1) * core::products_in(f.type) +
                              7.0 * width * core::parts_in(f.type) + 6;
  const double merge_products = 4.0 * width * kernels::numbers_in_piece(width) * core::products_in(f.type);
  core::block_counts all{
      .unit = core::unit_of(f.type),
      .products = s.threads() * s.rows * row_products + merges * merge_products,
      .events = {{"banded.segments.block", 1},
                 {"banded.segments.warp", warps},
                 {"banded.segments.serial_row", 1.0 * s.rows * width},
                 {"banded.segments.serial_level", levels * (2 + passes_down) * width},
                 {"banded.segments.tree_word", merges / warp_lanes * 4 * kernels::numbers_in_piece(width) * words}}};
  all.add("banded.segments.fma", all.products / warp_lanes);
  const std::size_t arrays = f.x() + passes_down;
  for (std::size_t operand = 0; operand < arrays; ++operand) {
    const double run = run_of(f, s, operand), bytes = 1.0 * s.lines * s.segments * s.rows * f.element_bytes();
    all.bytes += bytes * std::max(1.0, core::sector_bytes / run);
    all.add("banded.segments.access", warps * s.rows);
    all.add("banded.segments.cache_line", bytes / std::min<double>(run, kernels::line_bytes));
    all.add("banded.segments.short_run", 1 / std::max(run, core::sector_bytes) / static_cast<double>(arrays));
    if (s.pitch > 0)
      all.add("banded.segments.staged_cycle", warps * s.rows * (words + access_cycles(s, f.element_bytes())));
  }
  if (s.pitch > 0) all.add("banded.segments.staged_block");
  return all;
}

core::launch_spec pass_of(const problem& task, const tiling& t, kernels::banded_pass pass) {
  const form& f = task;
  banded_shape s = t.shape;
  s.pass = pass;
  const double bytes = task.work().bytes - (pass == kernels::summary_pass ? f.bytes_of(f.x()) : 0);
  return {.source = core::specialisation{"cuda/banded/segments.cuh", "banded_segments", f.type, "banded_shape",
                                         core::members_of(s), t.registers},
          .threads = s.threads(),
          .shared_bytes = s.shared_bytes(f.element_bytes()),
          .pieces = index_t{t.cuts.tiles} * t.cuts.chunks,
          .counts = count_pass(f, s),
          .memory_bytes = bytes * static_cast<double>(t.lines_at_once) / static_cast<double>(f.lines.count)};
}

core::specialisation helper(const form& f, std::string_view header, std::string_view kernel) {
  return {header,
          kernel,
          f.type,
          "banded_helper_shape",
          core::members_of(kernels::banded_helper_shape{f.band, f.lines.loops}),
          core::max_registers};
}

/// A block takes enough lines to give each thread a pair of chunks.
core::launch_spec join_of(const form& f, const tiling& t) {
  constexpr int threads = kernels::banded_join_threads;
  const int lines = std::max(warp_lanes / 8, 2 * threads / t.cuts.chunks);
  const double turns = static_cast<double>(std::min<index_t>(lines, t.lines_at_once)) * t.cuts.chunks / threads;
  return {.source = helper(f, "cuda/banded/tree.cuh", "banded_join"),
          .threads = threads,
          .pieces = ceil_div<index_t>(t.lines_at_once, lines),
          .counts = {.events = {{"banded.join.turn", turns + std::log2(t.cuts.chunks)}}},
          .memory_bytes = 2.0 * static_cast<double>(t.numbers_of_line * t.lines_at_once) * f.element_bytes()};
}

/// Rounding can leave a singular matrix a pivot of about the length times epsilon. The cap keeps long lines of
/// well-conditioned matrices fast in FP32.
template <class Real>
Real least_pivot(int length) {
  return static_cast<Real>(std::min((length + 8.0) * std::numeric_limits<Real>::epsilon(), 0x1p-11));
}

/// The model expects no line to need pivots, so it counts only the search for them.
core::recipe recipe_of(const problem& task, const core::device_info& device, const tiling& t) {
  const form& f = task;
  const int between = f.band.checkpoint_rows(f.element_bytes());
  const pivot_team team(f, device, t.lines_at_once, between > 0 ? f.length() / between + 1 : f.length());
  core::recipe made;
  if (t.cuts.chunks == 1) {
    made.launches = {pass_of(task, t, kernels::whole_pass)};
  } else {
    made.launches = {pass_of(task, t, kernels::summary_pass), join_of(f, t), pass_of(task, t, kernels::final_pass)};
  }
  made.launches.push_back(
      {.source = helper(f, "cuda/banded/pivots.cuh", "banded_pivots"),
       .threads = kernels::banded_pivot_threads,
       .pieces = team.blocks(),
       .counts = {.events = {{"banded.pivots.flag", static_cast<double>(t.lines_at_once) / team.workers}}},
       .needs_l1_cache = true});
  for (core::launch_spec& spec : made.launches) {
    spec.dependent_launch = true;
    spec.repeats = ceil_div(f.lines.count, t.lines_at_once);
  }

  const std::size_t pieces_at = core::aligned_bytes(team.bytes);
  const std::size_t flags_at = pieces_at + core::aligned_bytes(t.numbers_of_line * t.lines_at_once * f.element_bytes());
  made.workspace_bytes = flags_at + t.lines_at_once;
  number_types::dispatch(f.type, [&]<class T>(T) {
    made.enqueue = [=](std::span<const core::launch> launches, const core::call& args) {
      auto* const workspace = static_cast<unsigned char*>(args.workspace);
      kernels::banded_args<T> g = f.bind<T>(args);
      g.factors = reinterpret_cast<T*>(workspace);
      g.pieces = reinterpret_cast<T*>(workspace + pieces_at);
      g.needs_pivots = workspace + flags_at;
      g.workers = team.workers;
      g.cuts = t.cuts;
      g.least_pivot = least_pivot<kernels::part_of<T>>(g.length);
      for (; g.first_line < g.lines.count; g.first_line = g.end_line) {
        g.end_line = std::min(g.first_line + t.lines_at_once, g.lines.count);
        for (const core::launch& each : launches) each(g, args.stream);
      }
    };
  });
  return made;
}

template <bool Staged>
core::solver solver_named(std::string_view name) {
  using P = segment_parameters;
  return core::tuned_solver<problem, P, tiling>{.name = name,
                                                .parameters = {{"lines", &P::lines, 1, most_threads},
                                                               {"segments", &P::segments, 1, most_threads},
                                                               {"rows", &P::rows, 2, most_rows}},
                                                .propose = propose,
                                                .is_legal = is_legal,
                                                .shape = tiling_of<Staged>,
                                                .recipe = recipe_of};
}

}  // namespace

core::solver registers_solver() { return solver_named<false>("registers"); }
core::solver tiles_solver() { return solver_named<true>("tiles"); }

}  // namespace warpnest::ops::banded
