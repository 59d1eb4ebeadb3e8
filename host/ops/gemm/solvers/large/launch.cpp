#include "host/ops/gemm/solvers/large/launch.hpp"

#include <cmath>

#include "host/model/launch_model.hpp"
#include "host/ops/gemm/solvers/large/nested.hpp"

namespace warpnest::ops::gemm {
namespace {

/// The factor by which a strided access inflates memory traffic. It is capped at two sectors for each element.
double gap_of(int stride, const form& f) { return std::clamp(std::abs(1.0 * stride), 1.0, 64.0 / f.element_bytes()); }

core::block_counts count_arithmetic(const form& f, const kernels::large_shape& s) {
  const double products = 1.0 * s.a.block() * s.b.block() * s.chunk;
  if (s.unit == kernels::fp64_matrices)
    return {.unit = core::arithmetic_unit::fp64_tensor,
            .products = products,
            .events = {{"gemm.large.mma_f64", products / (16 * 8 * 4)}}};
  if (s.unit != kernels::multiply_adds) {
    const bool is_split = s.unit == kernels::split_tf32_matrices;
    return {.unit = core::arithmetic_unit::tf32_tensor,
            .events = {{is_split ? "gemm.large.mma_tf32x3" : "gemm.large.mma_tf32", products / (16 * 8 * 8)}}};
  }
  // Reads along k cause register bank conflicts, and a long unrolled loop outgrows the instruction cache.
  const int sums = s.a.spread.tile * s.b.spread.tile, loop = sums * s.chunk;
  core::block_counts all{.unit = core::unit_of(f.type),
                         .products = products,
                         .events = {{"gemm.large.fma", products / warp_lanes},
                                    {"gemm.large.fma_loop", 1},
                                    {s.chunk > 8 ? "gemm.large.read_along_k" : "gemm.large.short_read_along_k",
                                     1.0 * s.a.along_k + s.b.along_k}}};
  if (sums >= 128) all.add("gemm.large.large_tile");
  if (loop >= 2048) all.add(loop >= 4096 ? "gemm.large.loop_of_4096" : "gemm.large.loop_of_2048");
  return all;
}

/// Narrow copies pass through the L1 cache, which is what the stages leave of an SM's memory.
bool waits_in_small_l1(const form& f, const kernels::large_shape& s, const kernels::large_side& side) {
  return side.copy_width * f.element_bytes() < widest_access &&
         s.min_blocks * s.stages * s.stage_elements() * f.element_bytes() > 192 << 10;
}

/// Vector copies bypass the L1 cache, so runs that start inside a sector fetch their sectors from L2 more than once.
bool copies_split_sectors(const form& f, const kernels::large_shape& s, const kernels::large_side& side) {
  const index_t pitch = side.copies_along_k != 0 ? side.row_stride : side.k_stride;
  return !s.is_nested() && side.is_small == 0 && side.copy_width * f.element_bytes() == widest_access &&
         std::fmod(pitch * f.element_bytes(), core::sector_bytes) != 0;
}

/// What the copies of a chunk cost beyond those of a strided input: decoding k, and touching more cache lines.
core::block_counts count_nested_copies(const form& f, const kernels::large_shape& s, const kernels::large_side& side,
                                       const kernels::matrix_map& map) {
  const double elements = 1.0 * side.block() * s.chunk, copies = elements / side.copy_width / warp_lanes;
  const double run_bytes = run_length(map, side.block(), s.chunk) * f.element_bytes();
  const double lines = copies * lines_of_copy(side, map, f.element_bytes());
  const double decodings =
      map.columns.is_additive_over(s.chunk) || side.copies_along_k != 0 ? 1.0 * s.threads() / warp_lanes : copies;
  return {
      .events = {{side.interleave != 0 ? "gemm.large.nested_interleaved_copy" : "gemm.large.nested_copy", copies},
                 {"gemm.large.nested_digit", decodings * (map.columns.loops - 1)},
                 {"gemm.large.nested_line", lines},
                 {"gemm.large.nested_line_in_small_l1", waits_in_small_l1(f, s, side) ? lines : 0},
                 {"gemm.large.nested_request", side.is_small != 0 ? 0 : lines},
                 {"gemm.large.nested_read_along_k", s.unit == kernels::multiply_adds ? 1.0 * side.along_k : 0},
                 {"gemm.large.nested_part_of_sector", run_bytes < 32 ? elements * f.element_bytes() / run_bytes : 0}}};
}

/// The same for the stores of `tiles` tiles, and the memory bandwidth that short runs of all three arrays lose.
core::block_counts count_nested_tiles(const form& f, const kernels::large_shape& s, double tiles) {
  const auto runs = [&](const kernels::matrix_map& map, index_t elements, int rows, int columns) {
    const double least = 32.0 / f.element_bytes();
    return static_cast<double>(f.batch * elements) / std::max(least, run_length(map, rows, columns));
  };
  const double outputs = tiles * s.a.block() * s.b.block();
  const double run_bytes = run_length(s.maps.c, s.a.block(), s.b.block()) * f.element_bytes();
  const int first_run = s.maps.c.rows.extent[0];
  return {.events = {
              {"gemm.large.nested_store_line", outputs / s.c_width / warp_lanes * lines_of_store(s, f.element_bytes())},
              {s.c_width > 1 ? "gemm.large.nested_vector_store" : "gemm.large.nested_scalar_store",
               outputs / s.c_width / warp_lanes},
              // With one block on an SM, nothing overlaps its epilogue.
              {"gemm.large.nested_word_of_lone_block", s.min_blocks == 1 ? outputs * f.element_bytes() / 4 : 0},
              {"gemm.large.nested_stored_part_of_sector", run_bytes < 32 ? outputs : 0},
              {"gemm.large.nested_unaligned_row",
               std::fmod(first_run * f.element_bytes(), core::sector_bytes) != 0 ? outputs / first_run : 0},
              {"gemm.large.nested_read_run",
               runs(s.maps.a, f.m * f.k, s.a.block(), s.k) + runs(s.maps.b, f.n * f.k, s.b.block(), s.k)},
              {"gemm.large.nested_written_run", runs(s.maps.c, f.m * f.n, s.a.block(), s.b.block())}}};
}

/// One block's work on a chunk of k.
core::block_counts count_chunk(const form& f, const kernels::large_shape& s) {
  const double warps = static_cast<double>(s.threads()) / warp_lanes, words = f.element_bytes() / 4.0;
  const bool matrices = s.unit != kernels::multiply_adds;
  // The FP64 tensor-core kernel has too few warps to hide its copies, its shared-memory reads and the barrier.
  const bool is_exposed = s.unit == kernels::fp64_matrices;
  core::block_counts all = count_arithmetic(f, s);
  all.add("gemm.large.warp_step", warps);
  if (is_exposed) all.add("gemm.large.exposed_barrier", warps);
  for (const kernels::large_side& side : {s.a, s.b}) {
    const double values = warps * side.spread.tile * s.chunk / (matrices ? 4 : 1);
    const double reads = values / (side.along_k != 0 ? side.depth : side.spread.group);
    const double copies = 1.0 * side.block() * s.chunk / side.copy_width / warp_lanes;
    const double gap = gap_of(side.copies_along_k != 0 ? side.k_stride : side.row_stride, f);
    const double read_cycles = std::max(reads, values * words / (matrices ? 1 : 2));
    const double copy_cycles =
        copies * std::max(side.turns() ? 4 : 1.5 * side.copy_width * words, gap > 1 ? gap * words : 0);
    // Adjacent lanes that copy less than a cache line still make a whole request to the L2 cache.
    const double run_bytes = side.copy_lanes * side.copy_width * f.element_bytes();
    const double short_requests =
        copies * warp_lanes / side.copy_lanes * std::max(0.0, 1 - run_bytes / kernels::line_bytes);
    all.add({.bytes = std::min(side.block(), side.extent) * s.chunk * f.element_bytes() * gap,
             .events = {{"gemm.large.read", reads},
                        {"gemm.large.read_cycle", read_cycles},
                        {side.ragged() ? "gemm.large.ragged_copy" : "gemm.large.copy", copies},
                        {"gemm.large.copy_cycle", copy_cycles},
                        {"gemm.large.short_request", s.is_nested() || side.is_small != 0 ? 0 : short_requests},
                        {"gemm.large.copy_of_split_sectors", copies_split_sectors(f, s, side) ? copies : 0},
                        {"gemm.large.copy_in_small_l1", !s.is_nested() && waits_in_small_l1(f, s, side) ? copies : 0},
                        {"gemm.large.widening", is_exposed && f.type == dtype::f32 ? values : 0},
                        {"gemm.large.tf32_conversion", s.unit > kernels::fp64_matrices ? values : 0},
                        {"gemm.large.exposed_access_cycle", is_exposed ? read_cycles + copy_cycles : 0},
                        {"gemm.large.exposed_narrow_copy", is_exposed && side.copy_width == 1 ? copies : 0}}});
  }
  // An odd count of 8x8 tiles leaves only a few adjacent lanes to each run of a copy.
  if (s.a.spread.tile % 2 != 0 && s.a.copies_along_k == 0)
    all.add("gemm.large.short_copy_run", 1.0 * s.a.block() * s.chunk / s.a.copy_width / s.a.copy_lanes);
  if (s.is_nested()) {
    all.add(count_nested_copies(f, s, s.a, s.maps.a));
    all.add(count_nested_copies(f, s, s.b, s.maps.b));
  }
  return all;
}

/// The work outside the main loop, for an SM that computes this many tiles.
core::block_counts count_tiles(const form& f, const kernels::large_shape& s, double tiles) {
  const double words = 1.0 * s.a.block() * s.b.block() * gap_of(s.c_row_stride, f) * f.element_bytes() / 4;
  core::block_counts all{.events = {{"gemm.large.start", 1},
                                    {"gemm.large.warp_epilogue", tiles * s.threads() / warp_lanes},
                                    {s.gathers()     ? "gemm.large.gathered_word"
                                     : s.c_width > 1 ? "gemm.large.vector_word"
                                                     : "gemm.large.scalar_word",
                                     tiles * words}}};
  if (s.is_nested()) all.add(count_nested_tiles(f, s, tiles));
  if (s.k % s.chunk != 0 && !s.is_nested())
    all.add("gemm.large.ragged_k_element", tiles * (s.a.block() + s.b.block()) * s.chunk);
  // Tiles are read in short contiguous runs, which lowers the memory bandwidth, most of all if not sector-aligned.
  if (s.is_nested()) {  // `count_nested_tiles` has counted its runs, which leaves only the FMA kernel's extra loss.
    if (s.unit == kernels::multiply_adds) all.add("gemm.large.nested_traffic");
  } else if (s.a.turns() && f.n < 4 * index_t{s.a.block()}) {
    all.add("gemm.large.turned_traffic");
  } else if (s.unit != kernels::multiply_adds) {
    all.add("gemm.large.tensor_traffic");
  }
  if (s.c_width * f.element_bytes() != widest_access && s.unit <= kernels::fp64_matrices && !s.is_nested())
    all.add("gemm.large.unaligned_byte", f.bytes());
  return all;
}

}  // namespace

core::launch_spec large_launch(const form& f, const core::device_info& device, const kernels::large_shape& s,
                               const schedule& plan) {
  const core::specialisation source{
      "cuda/gemm/large.cuh", "gemm_large",        f.type,
      "large_shape",         core::members_of(s), std::min(core::max_registers, registers_needed(s, f.type))};
  core::launch_spec spec{.source = source,
                         .threads = s.threads(),
                         .shared_bytes = s.stages * s.stage_elements() * f.element_bytes(),
                         .memory_bytes = f.bytes(),
                         .persistent = true,
                         .loop = {.step = count_chunk(f, s), .stages = s.stages}};
  reschedule(spec, f, device, s, plan);
  return spec;
}

void reschedule(core::launch_spec& spec, const form& f, const core::device_info& device, const kernels::large_shape& s,
                const schedule& plan) {
  const auto on_busiest = [&](index_t units) { return std::ceil(static_cast<double>(units) / device.sm_count); };
  const double whole = on_busiest(plan.whole), parts = on_busiest(plan.split * plan.splits);
  spec.pieces = plan.grid;
  spec.counts = count_tiles(f, s, whole + parts);
  // Parts that are left over for a second round run with fewer blocks on each SM.
  const double left_over = std::fmod(parts, s.min_blocks);
  if (parts > s.min_blocks && left_over > 0)
    spec.counts.add(
        "gemm.large.product_of_thin_round",
        ceil_div(s.chunks(), plan.splits) * (1 - left_over / s.min_blocks) * s.a.block() * s.b.block() * s.chunk);
  spec.loop.steps = whole * s.chunks() + parts * ceil_div(s.chunks(), plan.splits);
}

}  // namespace warpnest::ops::gemm
