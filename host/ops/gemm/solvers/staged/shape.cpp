#include "host/ops/gemm/solvers/staged/shape.hpp"

#include <algorithm>
#include <limits>

#include "host/model/launch_model.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::box;
using kernels::gemm_place;
using kernels::gemm_shape;
using kernels::gemm_side;

constexpr int longest_box_axis = 1 << 14;

using warp_places = std::array<gemm_place, warp_lanes>;

warp_places first_warp(const gemm_shape& s) {
  warp_places places{};
  for (int lane = 0; lane < warp_lanes; ++lane) places[lane] = s.place(std::min(lane, s.workers() - 1));
  return places;
}

int read_cycles(const gemm_side& side, int gemm_place::* lane_of, int k_width, const warp_places& warp,
                int element_bytes) {
  std::array<int, warp_lanes> offsets{};
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const gemm_place& at = warp[lane];
    offsets[lane] = element_bytes * side.staged.offset(at.problem, at.*lane_of * side.row_width, at.lane_k * k_width);
  }
  return core::shared_access_cycles(offsets, element_bytes * side.width());
}

int write_cycles(const gemm_shape& s, const warp_places& warp, int element_bytes) {
  std::array<int, warp_lanes> offsets{};
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const gemm_place& at = warp[lane];
    offsets[lane] =
        element_bytes * (at.slice * s.c.footprint +
                         s.c.offset(at.problem, s.result_lane_m(at) * s.a.row_width, at.lane_n * s.b.row_width));
  }
  return core::shared_access_cycles(offsets, element_bytes * s.c_width);
}

/// Sets the widest reads that a side's pitches and tile allow.
void set_read_widths(gemm_side& side, int element_bytes) {
  const box& b = side.staged;
  const int fast = b.order[0];
  const int widest = std::min(core::aligned_width(b, element_bytes),
                              static_cast<int>(std::bit_ceil(static_cast<unsigned>(b.extent[fast]))));
  side.k_width = fast == 2 ? widest : 1;
  side.row_width = fast == 1 ? std::min(widest, side.tile & -side.tile) : 1;
}

int footprint(const box& b, int rows, int last_extent, int element_bytes) {
  return round_up(b.offset(b.extent[0] - 1, rows - 1, last_extent - 1) + 1, widest_access / element_bytes);
}

void lay_out_inputs(gemm_shape& s, bool pad, const warp_places& warp, int element_bytes) {
  for (gemm_side* side : {&s.a, &s.b}) {
    box& b = side->staged;
    if (pad) core::set_pitches(b, round_up(b.extent[b.order[0]], core::padding_unit(b, element_bytes)), 0);
    set_read_widths(*side, element_bytes);
    // A vector read along k is of no use if it would leave some slices without terms.
    while (side->k_width > 1 && side->k_width * s.lanes_k() >= 2 * s.chunk()) side->k_width /= 2;
  }
  for (const auto& [side, lane_of] : {std::pair{&s.a, &gemm_place::lane_m}, std::pair{&s.b, &gemm_place::lane_n}}) {
    box& b = side->staged;
    if (pad) {
      core::pad_against_conflicts(b, std::max(core::padding_unit(b, element_bytes), side->width()), element_bytes,
                                  [&, side = side, lane_of = lane_of] {
                                    return read_cycles(*side, lane_of, s.k_width(), warp, element_bytes);
                                  });
    }
    // Reads overrun to the end of the last tile and k step, and must not reach a stage that is being filled.
    b.footprint = footprint(b, side->lanes * side->tile, round_up(s.chunk(), s.k_width()), element_bytes);
  }
}

/// The box holds accumulators, but its pitches must suit vectors of the elements in global memory.
void lay_out_output(gemm_shape& s, bool pad, const warp_places& warp, int element_bytes, int sum_bytes) {
  box& c = s.c;
  const int line = c.extent[c.order[0]];
  const int unit = std::min(widest_access / element_bytes, line & -line);
  s.c_width = c.order[0] == 1 ? std::min({unit, s.a.row_width, widest_access / sum_bytes}) : 1;
  const auto cycles = [&] {
    c.footprint = footprint(c, c.extent[1], c.extent[2], element_bytes);
    // Without this padding, all slices would start in the same bank.
    if (s.slices > 1 && c.footprint * element_bytes % 32 == 0) c.footprint += widest_access / element_bytes;
    return write_cycles(s, warp, sum_bytes);
  };
  // Lines that are not whole 16-byte vectors get vector stores only in an unpadded box, so they stay unpadded.
  if (pad && unit * element_bytes == widest_access) core::pad_against_conflicts(c, unit, element_bytes, cycles);
  cycles();
}

}  // namespace

bool is_legal_staged(const form& f, const staged_parameters& p) {
  const auto cuts = [&](int length, index_t extent) {
    return length == 0 ? extent <= longest_box_axis : length < extent && length <= longest_box_axis;
  };
  return !f.is_trivial() && p.group < 2 * f.batch && cuts(p.block_m, f.m) && cuts(p.block_n, f.n) &&
         cuts(p.chunk, f.k) && (p.chunk == 0) == (p.stages == 1) &&
         (p.blocks_per_sm == 0 || (p.chunk > 0 && !f.by_pointers));
}

std::array<core::boxed_array, 3> boxed_operands(const form& f, const gemm_shape& shape) {
  const auto boxed = [&](const strides& extents, strides stride, const box& b, int element_bytes) {
    // The matrices of a pointer array are assumed aligned and far apart. The kernel checks their alignment at run time.
    if (f.by_pointers) stride[0] = index_t{1} << 60;
    return core::boxed_array{extents, stride, {b.extent[0], b.extent[1], b.extent[2]}, element_bytes, f.alignment};
  };
  return {boxed({f.batch, f.m, f.k}, f.a, shape.a.staged, f.element_bytes()),
          boxed({f.batch, f.n, f.k}, f.b, shape.b.staged, f.element_bytes()),
          boxed({f.batch, f.m, f.n}, f.c, shape.c, f.output_bytes())};
}

int registers_needed(const gemm_shape& s, dtype type) {
  const int sums = s.a.tile * s.b.tile * (s.tensor_cores != 0 ? 2 : 1) * s.rounds;
  // Where the batch is the fastest axis every read is scalar, and the compiler hoists the reads of several terms.
  const bool interleaved = s.group() > 1 && s.a.staged.pitch[0] == 1;
  const int fragments = (s.a.tile + s.b.tile) * (interleaved ? 4 : s.k_width()) / std::max(1, s.tensor_cores);
  // The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
  const int addresses = (s.stages > 1 ? 48 : 24) + 8 * s.by_pointers + (s.tensor_cores != 0 ? 16 : 0);
  const int words = core::registers_of(s.tensor_cores != 0 && type == dtype::f32 ? dtype::f64 : type);
  const int fewest = s.tensor_cores != 0 ? 64 : 40;  // ptxas refuses mma instructions with fewer.
  return round_up(std::max(fewest, (sums + fragments) * words + addresses), 8);
}

std::array<int, 3> bank_cycles(const form& f, const gemm_shape& s) {
  const int element_bytes = f.element_bytes();
  const warp_places warp = first_warp(s);
  return {read_cycles(s.a, &gemm_place::lane_m, s.k_width(), warp, element_bytes),
          read_cycles(s.b, &gemm_place::lane_n, s.k_width(), warp, element_bytes),
          write_cycles(s, warp, f.sum_bytes())};
}

std::optional<gemm_shape> staged_shape(const form& f, const core::device_info& device, const staged_parameters& p,
                                       bool tensor_cores) {
  const int element_bytes = f.element_bytes();
  const int rows = p.block_m != 0 ? p.block_m : static_cast<int>(f.m);
  const int columns = p.block_n != 0 ? p.block_n : static_cast<int>(f.n);
  const int chunk = p.chunk != 0 ? p.chunk : static_cast<int>(f.k);
  const auto group_of = [&](const strides& input) { return input[0] == 0 && !f.by_pointers ? 1 : p.group; };
  const index_t inputs = (index_t{rows} * group_of(f.a) + index_t{columns} * group_of(f.b)) * chunk * p.stages;
  const index_t sums = index_t{rows} * columns * p.group * p.slices;
  if (std::max(inputs * element_bytes, sums * f.sum_bytes()) > device.shared_bytes_per_block) return std::nullopt;

  const int unit = tensor_cores ? 8 : 1;
  gemm_shape s{};
  s.a = {.staged = {.extent = {group_of(f.a), rows, chunk}},
         .lanes = unit * ceil_div(rows, unit * p.tile_m),
         .tile = p.tile_m};
  s.b = {.staged = {.extent = {group_of(f.b), columns, chunk}},
         .lanes = unit * ceil_div(columns, unit * p.tile_n),
         .tile = p.tile_n};
  s.c = {.extent = {p.group, rows, columns}};
  s.slices = p.slices;
  s.stages = p.stages;
  s.by_pointers = f.by_pointers ? 1 : 0;
  s.tensor_cores = !tensor_cores ? 0 : core::is_narrow(f.type) ? 2 : 1;
  s.cut_m = p.block_m != 0 ? 1 : 0;
  s.cut_n = p.block_n != 0 ? 1 : 0;
  s.cut_k = p.blocks_per_sm != 0 ? 1 : 0;
  s.rounds = s.slice_threads() * p.slices == 1 && p.group % 256 == 0 ? p.group / 256 : 1;
  s.threads = round_up(s.workers(), warp_lanes);
  if (s.threads > core::max_block || p.slices > chunk) return std::nullopt;

  const auto arrays = boxed_operands(f, s);
  const std::array boxes{&s.a.staged, &s.b.staged, &s.c};
  for (std::size_t i = 0; i < boxes.size(); ++i) *boxes[i] = core::dense_box(arrays[i]);
  const warp_places warp = first_warp(s);
  lay_out_inputs(s, p.pad != 0, warp, element_bytes);
  lay_out_output(s, p.pad != 0, warp, f.output_bytes(), f.sum_bytes());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const int line = kernels::line_bytes / arrays[i].element_bytes;
    core::set_widths(*boxes[i], arrays[i]);
    if (!f.by_pointers && (s.stages == 1 || boxes[i] == &s.c))
      core::shift_if_useful(*boxes[i], arrays[i], used_widths(s)[i]);
    if (boxes[i]->shifted != 0) boxes[i]->footprint += line;
    // Copies are slower when a box does not start on a 128-byte boundary of shared memory.
    if (boxes[i] != &s.c) boxes[i]->footprint = round_up(boxes[i]->footprint, line);
    const auto overhangs = [&](int axis) {
      // The batch count is ignored here, so that one compiled kernel serves every batch count.
      return axis == 0 ? boxes[i]->extent[0] > 1 : arrays[i].extent[axis] % boxes[i]->extent[axis] != 0;
    };
    if (!overhangs(0) && !overhangs(1) && !overhangs(2)) boxes[i]->edge_width = 0;
    if (f.by_pointers && boxes[i]->width > 1) boxes[i]->edge_width = 1;
    if (f.by_pointers && p.group > 1 && core::contiguous_run(*boxes[i], arrays[i]) * p.group == boxes[i]->volume())
      boxes[i]->packed = kernels::packed_slices;
  }

  const int registers = registers_needed(s, f.type);
  if (registers > core::max_registers) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads, registers, 0, s.shared_bytes(element_bytes, f.sum_bytes())});
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

}  // namespace warpnest::ops::gemm
