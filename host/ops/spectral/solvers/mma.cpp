/// The solver that launches `spectral_mma`, which applies the operators on FP64 tensor cores.
#include <algorithm>
#include <cmath>

#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

using kernels::mma_shape;

struct mma_parameters {
  int warps;
};

/// A gradient holds more matrices in registers than the other operators, so its limit is lower.
int most_points(const form& f) { return f.op == spectral_op::gradient ? 24 : 32; }

/// The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
int registers_needed(const form& f, int warps) {
  const bool is_laplacian = f.op == spectral_op::laplacian;
  const int blocks = ceil_div(std::max(f.n, f.q), 8);
  const int matrices = is_laplacian ? 3 : f.op == spectral_op::gradient ? 5 : 4;
  const int factors = is_laplacian ? 12 * std::min(4, ceil_div(f.n * f.n, warp_lanes)) : 0;
  const bool odd_costs_more = is_laplacian ? f.n > 10 && warps < f.n : f.n > 12 && f.op != spectral_op::interpolate;
  const int others = f.n % 2 == 1 && odd_costs_more ? 56 : 32;
  return std::clamp(round_up(4 * blocks * blocks * matrices + factors + others, 8), 64, core::max_registers);
}

/// Large planes mean low occupancy, with too few loads in flight to saturate memory, so prefetching into L2 helps. But
/// geometric factors that fill more than a third of the L2 cache are evicted before they are used.
bool prefetches(const form& f, const core::device_info& device, const mma_shape& s) {
  const int warps = s.threads / warp_lanes, plane_bytes = kernels::factor_count * f.n * f.n * f.element_bytes();
  if (f.op == spectral_op::gradient) return f.n > 16;
  return f.op == spectral_op::laplacian && f.n > 12 && warps < f.n &&
         s.min_blocks * device.sm_count * warps * plane_bytes < device.l2_bytes / 3;
}

/// With pitches of twice an odd number, a plane can be read by rows or by columns with few bank conflicts.
void set_pitches(mma_shape& s) {
  const auto padded = [](int length) { return round_up(length, 2) | 2; };
  s.line_pitch = padded(s.form.q);
  s.plane_pitch = padded(s.form.q * s.line_pitch);
  s.cube_pitch = std::max(s.form.n, s.form.q) * s.plane_pitch;
}

/// A bit for each field that can use two-element vector accesses. The geometric factors never do.
int paired_fields(const form& f) {
  int fields = 0;
  for (int field = 0; field < std::ssize(f.fields) && f.alignment == widest_access; ++field) {
    const bool is_factor = f.op == spectral_op::laplacian && field >= 1 && field < kernels::mass_field;
    const auto [e, k, j, i] = f.fields[field];
    if (!is_factor && i == 1 && (e | k | j | f.points_along(field)) % 2 == 0) fields |= 1 << field;
  }
  return fields;
}

/// Whether any output is stored through shared memory.
bool stages_output(const form& f, const mma_shape& s) {
  return (~s.paired & ((1 << f.fields.size()) - 1)) >> f.first_output() != 0;
}

int shared_elements(const form& f, const mma_shape& s) {
  const int scratch = s.threads / warp_lanes * s.plane_pitch;
  if (f.op == spectral_op::gradient) return stages_output(f, s) ? s.cube_pitch + scratch : 0;
  if (s.one_cube != 0) return s.cube_pitch + 2 * scratch;
  return f.op == spectral_op::laplacian ? 2 * s.cube_pitch + scratch : s.cube_pitch;
}

core::block_counts counts_of(const form& f, const core::device_info& device, const mma_shape& s) {
  const bool is_laplacian = f.op == spectral_op::laplacian;
  const int points = std::max(f.n, f.q), blocks = ceil_div(points, 8), warps = s.threads / warp_lanes;
  const double products = 3.0 * points * (is_laplacian ? 2 : 1), turns = ceil_div(points, warps);
  const int steps_of_a_sum = 2 * (f.n / 8) + std::min(f.n % 8, 2);
  const double steps = products * steps_of_a_sum * blocks;
  const double passes = (is_laplacian                    ? 16
                         : f.op == spectral_op::gradient ? 0
                                                         : 2) +
                        (stages_output(f, s) ? 2.0 * (static_cast<double>(f.fields.size()) - f.first_output())
                                             : 0);  // Through shared memory.
  const double pairs = 1.0 * points * blocks * blocks;
  // A large Laplacian's geometric factors no longer arrive behind the other waits, which adds three fifths.
  const double waits = is_laplacian ? (5 + s.one_cube) * (points > 11 ? 1.6 : 1) : f.op == spectral_op::sum ? 2 : 1;
  const double bytes = f.bytes_of_an_element();
  core::block_counts all{.bytes = bytes,
                         .unit = core::arithmetic_unit::fp64_tensor,
                         .products = steps * round_up(blocks, device.can().fp64_mma_tiles) * 8 * 8 * 4,
                         .events = {{"spectral.mma.block", 1},
                                    {"spectral.mma.warp", 1.0 * warps},
                                    {"spectral.mma.byte", bytes},
                                    {"spectral.mma.line_edge_byte", bytes / points},
                                    {"spectral.mma.one_cube_byte", bytes * s.one_cube},
                                    {"spectral.mma.prefetched_byte", bytes * s.prefetches},
                                    {"spectral.mma.step", steps},
                                    {"spectral.mma.plane_product", products},
                                    {"spectral.mma.shared_pass", pairs * passes},
                                    {"spectral.mma.field_access", pairs * static_cast<double>(f.fields.size())},
                                    {"spectral.mma.field_cycle", pairs * field_cycles(f, 8)},
                                    {blocks > 3   ? "spectral.mma.wait_of_4_tiles"
                                     : blocks > 2 ? "spectral.mma.wait_of_3_tiles"
                                                  : "spectral.mma.wait",
                                     turns * waits},
                                    {"spectral.mma.turn_byte", f.bytes() * ceil_div(f.n, warps)},
                                    {"spectral.mma.one_cube_traffic", f.bytes() * s.one_cube}}};
  if (f.op == spectral_op::interpolate) all.add("spectral.mma.interpolation_turn", turns);
  if (f.op == spectral_op::gradient) {
    all.add(blocks > 2 ? "spectral.mma.wide_gradient_turn" : "spectral.mma.gradient_turn", turns);
    all.add("spectral.mma.gradient_byte", bytes);
  }
  if (stages_output(f, s)) {
    all.add("spectral.mma.staged_output");
    all.add("spectral.mma.staged_byte", bytes);
  }
  return all;
}

std::vector<mma_parameters> propose(const form& f, const core::device_info& /*device*/) {
  std::vector<mma_parameters> proposals;
  const int points = std::max(f.n, f.q);
  if (points < 5) return proposals;
  for (const int turns : {1, 2, 3, 4, 5, 6}) proposals.push_back({ceil_div(points, turns)});
  return proposals;
}

bool is_legal(const form& f, const core::device_info& device, const mma_parameters& p) {
  return fits_shape(f, most_points(f)) && f.type == dtype::f64 && device.has(core::arithmetic_unit::fp64_tensor) &&
         p.warps <= std::max(f.n, f.q);
}

std::optional<mma_shape> shape_of(const form& f, const core::device_info& device, const mma_parameters& p) {
  mma_shape s{.form = operator_shape_of(f), .threads = p.warps * warp_lanes, .paired = paired_fields(f)};
  set_pitches(s);
  const int registers = registers_needed(f, p.warps);
  const auto resident = [&](int one_cube) {
    mma_shape tried = s;
    tried.one_cube = one_cube;
    return core::resident_blocks(device, {s.threads, registers, 0, shared_elements(f, tried) * f.element_bytes()});
  };
  // Keeping the partial sums in the output, by way of the L2 cache, pays only where it raises occupancy.
  s.one_cube = f.op == spectral_op::laplacian && f.n > 12 && resident(1) > resident(0) ? 1 : 0;
  s.min_blocks = resident(s.one_cube);
  if (s.min_blocks == 0) return std::nullopt;
  if (f.op == spectral_op::laplacian && f.n > 8 && s.one_cube == 0) s.wave = s.min_blocks * device.sm_count;
  s.prefetches = prefetches(f, device, s) ? 1 : 0;
  return s;
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const mma_shape& s) {
  const int warps = s.threads / warp_lanes;
  core::recipe made = shaped_launch(
      f,
      {"cuda/spectral/mma.cuh", "spectral_mma", f.type, "mma_shape", core::members_of(s), registers_needed(f, warps)},
      s.threads, shared_elements(f, s) * f.element_bytes(), f.elements);
  made.alignment = s.paired != 0 ? widest_access : 1;
  made.aligned_operands = s.paired << 1;  // The matrix is operand 0.
  return made;
}

}  // namespace

core::solver mma_solver() {
  return core::tuned_solver<problem, mma_parameters, mma_shape>{.name = "mma",
                                                                .parameters = {{"warps", &mma_parameters::warps, 1}},
                                                                .propose = propose,
                                                                .is_legal = is_legal,
                                                                .shape = shape_of,
                                                                .recipe = recipe_of,
                                                                .counts = counts_of};
}

}  // namespace warpnest::ops::spectral
