#include "host/ops/gemm/solvers/staged/proposals.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace warpnest::ops::gemm {
namespace {

constexpr int kib = 1024;

struct rectangle {
  int rows, columns;

  [[nodiscard]] int area() const { return rows * columns; }
  bool operator==(const rectangle&) const = default;
};

int floor_power_of_two(index_t value) {
  return static_cast<int>(std::bit_floor(static_cast<std::size_t>(std::clamp<index_t>(value, 1, 1 << 20))));
}

/// A length of about `wanted` that cuts an axis into nearly equal parts.
int part_of(index_t extent, int wanted) {
  if (extent <= wanted) return static_cast<int>(extent);
  return static_cast<int>(round_up<index_t>(ceil_div(extent, ceil_div<index_t>(extent, wanted)), 8));
}

/// Block tiles to try: whole matrices if they are small and numerous, or else tiles that are as square as possible.
std::vector<rectangle> blocks_for(const form& f, const core::device_info& device) {
  const bool plentiful = f.batch >= 2 * index_t{device.sm_count};
  if (f.m * f.n <= (plentiful ? 64 * 64 : 16 * 16) && std::max(f.m, f.n) <= 128) {
    const rectangle whole{static_cast<int>(f.m), static_cast<int>(f.n)};
    // Complex sums take so much shared memory and so many registers that halves or quarters may fill an SM better.
    if (!core::is_complex(f.type) || whole.area() * f.sum_bytes() <= 24 * kib) return {whole};
    const rectangle quarter{part_of(f.m, ceil_div(whole.rows, 2)), part_of(f.n, ceil_div(whole.columns, 2))};
    return {whole, {whole.rows, quarter.columns}, quarter};
  }
  const index_t outputs_per_sm = f.outputs() / device.sm_count;
  const int largest = std::clamp(2 * floor_power_of_two(outputs_per_sm), 1024, 64 * kib / f.sum_bytes());
  std::vector<rectangle> blocks;
  for (int area = largest; area >= largest / 4; area /= 2) {
    const int side = 1 << std::countr_zero(static_cast<unsigned>(area)) / 2;
    const int longest = area / 16;  // A skinnier tile would reuse its inputs too little.
    int columns = part_of(f.n, side);
    const int rows = part_of(f.m, std::clamp(area / columns, side, std::max(side, longest)));
    if (rows == f.m) columns = part_of(f.n, std::clamp(area / rows, side, std::max(side, longest)));
    const rectangle block{static_cast<int>(std::min<index_t>(rows, f.m)),
                          static_cast<int>(std::min<index_t>(columns, f.n))};
    if (std::ranges::find(blocks, block) == blocks.end()) blocks.push_back(block);
  }
  // Up to twice that size, a whole matrix or a strip of it is still read in long contiguous runs, with little padding.
  if (plentiful && f.type == dtype::f32 && std::max(f.m, f.n) <= 128) {
    const rectangle whole{static_cast<int>(f.m), static_cast<int>(f.n)};
    for (const rectangle block : {whole, rectangle{part_of(f.m, 64), whole.columns},
                                  rectangle{whole.rows, part_of(f.n, 64)}, rectangle{whole.rows, part_of(f.n, 32)}}) {
      if (std::ranges::find(blocks, block) == blocks.end()) blocks.push_back(block);
    }
  }
  return blocks;
}

/// For each of a few register budgets, the register tile that covers `block` with the least work.
std::vector<rectangle> tiles_for(rectangle block, const form& f, bool tensor_cores) {
  const int vector = widest_access / f.element_bytes();
  // Reads along a row are vectorised only if the tile is a multiple of the vector width.
  const auto reads = [&](int tile, const strides& input) {
    const bool along_rows = std::abs(input[1]) == 1;
    return tile * (1.0 + 1.0 / (along_rows ? std::min(vector, tile & -tile) : vector));
  };
  const int words = core::registers_of(f.type);
  std::vector<int> budgets = tensor_cores ? std::vector{1, 2, 4, 6, 9, 16}
                             : words == 1 ? std::vector{1, 4, 9, 16, 30, 42, 64}
                                          : std::vector{1, 4, 9, 16, 32};
  if (words == 4) budgets.pop_back();
  if (words == 1 && tensor_cores) budgets.push_back(f.type == dtype::f32 ? 28 : 32);
  // A large matrix does not share its warps with other matrices, so its leftover lanes are idle.
  const int granule = tensor_cores ? 1 : floor_power_of_two(std::min(block.area() / 64, warp_lanes));
  std::vector<rectangle> tiles;
  for (const int budget : budgets) {
    rectangle best{1, 1};
    double least = std::numeric_limits<double>::max();
    for (int rows = 1; rows <= std::min(8, block.rows + 1); ++rows) {
      for (int columns = 1; columns <= std::min({8, block.columns + 1, budget / rows}); ++columns) {
        const double products = core::products_in(f.type) * rows * (tensor_cores ? round_up(columns, 2) : columns);
        const int workers = ceil_div(block.rows, rows) * ceil_div(block.columns, columns);
        const double work = round_up(workers, granule) * (products + 2 * (reads(rows, f.a) + reads(columns, f.b)));
        if (work < least) {
          least = work;
          best = {rows, columns};
        }
      }
    }
    if (std::ranges::find(tiles, best) == tiles.end()) tiles.push_back(best);
  }
  return tiles;
}

struct pipeline {
  int chunk, stages, blocks_per_sm;
};

/// Pipelines to try: all of k at once if it fits, chunks if k is large, and split-K if there are too few blocks.
std::vector<pipeline> pipelines_for(rectangle block, index_t blocks, const form& f, const core::device_info& device) {
  const int term_bytes = (block.rows + block.columns) * f.element_bytes();
  const double bytes = static_cast<double>(f.k) * term_bytes;
  std::vector<pipeline> pipelines;
  if (bytes <= device.shared_bytes_per_sm / 2.1 && (bytes <= 16 * kib || blocks >= device.sm_count / 2 || f.k <= 256)) {
    pipelines.push_back({0, 1, 0});
  }
  if (bytes <= 16 * kib) return pipelines;
  const int shortest = 32 / f.element_bytes();
  for (const int stage_bytes : {8 * kib, 16 * kib}) {
    const int chunk = std::max(shortest, floor_power_of_two(stage_bytes / term_bytes));
    if (chunk >= f.k) continue;
    const index_t chunks = ceil_div<index_t>(f.k, chunk);
    const int stages = chunks <= 3 ? 2 : 3;
    pipelines.push_back({chunk, stages, 0});
    for (const int blocks_per_sm : {2, 4}) {
      if (chunks >= 4 && 2 * blocks <= index_t{blocks_per_sm} * device.sm_count)
        pipelines.push_back({chunk, stages, blocks_per_sm});
    }
  }
  return pipelines;
}

/// Proposes a few block sizes, filled with more matrices as shared memory and the batch allow, then with slices of k.
void add_block_sizes(std::vector<staged_parameters>& proposals, staged_parameters p, rectangle block, index_t blocks,
                     const form& f, const core::device_info& device, bool tensor_cores) {
  const int unit = tensor_cores ? 8 : 1;
  const int per_problem = ceil_div(block.rows, unit * p.tile_m) * ceil_div(block.columns, unit * p.tile_n) *
                          (tensor_cores ? warp_lanes : 1);
  const index_t chunk = p.chunk != 0 ? p.chunk : f.k;
  const index_t bytes =
      std::max<index_t>((block.rows + block.columns) * chunk * f.element_bytes(), block.area() * f.sum_bytes());
  const index_t most_problems = p.chunk != 0 ? 1 : std::min({f.batch, 40 * kib / bytes, blocks / device.sm_count});
  const index_t most_slices = chunk / (!tensor_cores ? 8 : core::is_narrow(f.type) ? 32 : 16);

  // Many threads with little to do pay off only when there are too few blocks to hide latency.
  if (per_problem > 1 && bytes < 16 * per_problem && blocks > 32 * index_t{device.sm_count}) return;

  const auto add = [&](index_t problems, int threads) {
    p.group = floor_power_of_two(std::min(most_problems, problems));
    p.slices = floor_power_of_two(std::min<index_t>(most_slices, threads / (per_problem * p.group)));
    for (p.pad = 0; p.pad < 2; ++p.pad) proposals.push_back(p);
  };
  for (const int threads : {96, 192, 384}) {
    if (per_problem <= threads) add(threads / per_problem, threads);
  }
  if (per_problem > 384 && per_problem <= 512) add(1, per_problem);
  // The very smallest problems keep too few bytes in flight unless a thread takes several.
  if (per_problem == 1 && bytes <= (core::is_narrow(f.type) ? 64 : 32)) add(8 * kib / bytes, 0);
}

}  // namespace

std::vector<staged_parameters> staged_proposals(const form& f, const core::device_info& device, bool tensor_cores) {
  std::vector<staged_parameters> proposals;
  if (f.is_trivial() || (tensor_cores && std::min(f.m, f.n) < (f.type == dtype::f32 ? 48 : 4))) return proposals;
  for (const rectangle block : blocks_for(f, device)) {
    const index_t blocks = f.batch * ceil_div<index_t>(f.m, block.rows) * ceil_div<index_t>(f.n, block.columns);
    const rectangle covered = tensor_cores ? rectangle{ceil_div(block.rows, 8), ceil_div(block.columns, 8)} : block;
    const std::vector<rectangle> tiles = tiles_for(covered, f, tensor_cores);
    for (const pipeline& line : pipelines_for(block, blocks, f, device)) {
      for (const rectangle tile : tiles) {
        // A long k loop is bound by shared-memory bandwidth unless the register tile is large.
        if (line.chunk != 0 && 4 * tile.area() < tiles.back().area()) continue;
        const staged_parameters p{.group = 1,
                                  .tile_m = tile.rows,
                                  .tile_n = tile.columns,
                                  .slices = 1,
                                  .pad = 0,
                                  .block_m = block.rows < f.m ? block.rows : 0,
                                  .block_n = block.columns < f.n ? block.columns : 0,
                                  .chunk = line.chunk,
                                  .stages = line.stages,
                                  .blocks_per_sm = line.blocks_per_sm};
        add_block_sizes(proposals, p, block, blocks, f, device, tensor_cores);
      }
    }
  }
  return proposals;
}

}  // namespace warpnest::ops::gemm
