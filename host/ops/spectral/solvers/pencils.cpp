/// The solver that launches `spectral_pencils`, whose threads hold whole lines of points (pencils) in registers.
#include <algorithm>
#include <cmath>

#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

using kernels::pencil_shape;

constexpr int least_points = 7, most_points = 40;
constexpr int most_pencils = 4;

struct pencil_parameters {
  int pencils, warps, splits;
};

/// The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
int registers_needed(const form& f, const core::device_info& device, int pencils) {
  const int values = pencils * f.n + 12, words = core::registers_of(f.type);
  // A Laplacian's pass over the geometric factors needs this many, however short the pencils are.
  const int least = f.op == spectral_op::laplacian ? 30 * words + device.can().extra_registers : 0;
  return round_up(std::max(values * words, least) + (pencils == 1 ? 44 : 28 + 4 * pencils), 8);
}

/// With an odd pitch, the pencils along i start in different banks.
void set_pitches(pencil_shape& s, const form& f) {
  s.line_pitch = std::max(f.n, f.q) | 1;
  s.plane_pitch = std::max(f.n, f.q) * s.line_pitch;
  s.matrix_pitch = round_up(f.n, widest_access / f.element_bytes());
  s.cubes_at = (f.op == spectral_op::laplacian ? 2 : 1) * f.q * s.matrix_pitch;
}

int shared_bytes(const pencil_shape& s, const form& f) {
  const int planes = f.n + (f.op == spectral_op::laplacian ? 2 * ceil_div(f.n, s.passes) : 0);
  return (s.cubes_at + planes * s.plane_pitch) * f.element_bytes();
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const pencil_shape& s) {
  const bool is_laplacian = f.op == spectral_op::laplacian;
  const double n = f.n, q = f.q, words = f.element_bytes() / 4.0, points = n * n * n / warp_lanes;
  const int warps = s.threads / warp_lanes, group = ceil_div(f.n, s.passes);
  const auto loads = [&](int pencils) { return ceil_div(pencils, s.pencils * warp_lanes); };
  // A load is one warp's set of pencils. `all` counts the block's loads, and `turns` those that run in sequence.
  const double all = is_laplacian ? 2 * loads(f.n * f.n) + 4 * s.passes * loads(group * f.n)
                                  : loads(f.n * f.n) + loads(f.n * f.q) + loads(f.q * f.q);
  const double turns =
      is_laplacian ? 2 * ceil_div(loads(f.n * f.n), warps) + 2 * s.passes * ceil_div(2 * loads(group * f.n), warps)
                   : 3 * ceil_div(loads(f.q * f.q), warps);
  const double products = s.pencils * n * q, packs = q * s.matrix_pitch * words / 4;
  const double batches_of_factors =
      s.passes * std::ceil(group * n * n / s.threads / std::max(3, s.pencils * f.n / kernels::factor_count));
  const double fields_again = is_laplacian ? 2 + 2.0 * (s.passes - 1) / s.passes : 0,
               values = all * s.pencils * (n + q);
  core::block_counts counts{
      .bytes = f.bytes_of_an_element(),
      .unit = core::unit_of(f.type),
      .products = all * products * warp_lanes,
      .events = {{"spectral.pencils.block", 1},
                 {"spectral.pencils.warp", 1.0 * warps},
                 {"spectral.pencils.byte", f.bytes_of_an_element()},
                 {"spectral.pencils.byte_again", fields_again * n * n * n * f.element_bytes()},
                 {"spectral.pencils.fma", all * products},
                 {"spectral.pencils.matrix_read", all * packs},
                 {"spectral.pencils.pencil_value", values},
                 {"spectral.pencils.pencil_word", values * words},
                 {is_laplacian ? "spectral.pencils.laplacian_point" : "spectral.pencils.point", points},
                 {is_laplacian ? "spectral.pencils.laplacian_word" : "spectral.pencils.word", points * words},
                 {"spectral.pencils.field_cycle", points * field_cycles(f, words)},
                 {"spectral.pencils.serial_word", turns * products * words}}};
  if (is_laplacian) {
    counts.add("spectral.pencils.factor_batch", batches_of_factors);
    counts.add("spectral.pencils.laplacian_pass", s.passes);
  } else {
    counts.add(f.op == spectral_op::sum ? "spectral.pencils.sum_turn" : "spectral.pencils.turn", turns);
  }
  if (f.op == spectral_op::gradient) {
    counts.add("spectral.pencils.gradient_traffic");
    counts.add("spectral.pencils.unaligned_line",
               std::fmod(n * f.element_bytes(), core::sector_bytes) != 0 ? n * n : 0);
  }
  return counts;
}

/// Groups of fewer than six planes leave most threads idle, so they are used only to fit an element in shared memory.
int most_splits(const form& f, const core::device_info& device) {
  if (f.op != spectral_op::laplacian) return 1;
  pencil_shape s{.passes = f.n / 6};
  set_pitches(s, f);
  return shared_bytes(s, f) <= device.shared_bytes_per_block ? s.passes : f.n / 4;
}

std::vector<pencil_parameters> propose(const form& f, const core::device_info& device) {
  std::vector<pencil_parameters> proposals;
  const int points = std::max(f.n, f.q);
  if (points < least_points || points > most_points) return proposals;
  for (int pencils = 1; pencils <= most_pencils; ++pencils) {
    const int warps = ceil_div(points * points, pencils * warp_lanes);
    for (int splits = 1; splits <= most_splits(f, device); ++splits) {
      proposals.push_back({pencils, warps, splits});
      if (warps > 4) proposals.push_back({pencils, ceil_div(warps, 2), splits});
      if (f.op == spectral_op::laplacian && splits == 1) proposals.push_back({pencils, 2 * warps, splits});
    }
  }
  return proposals;
}

bool is_legal(const form& f, const core::device_info& /*device*/, const pencil_parameters& p) {
  return fits_shape(f, most_points) && p.splits <= (f.op == spectral_op::laplacian ? f.n : 1) &&
         p.splits == ceil_div(f.n, ceil_div(f.n, p.splits));
}

std::optional<pencil_shape> shape_of(const form& f, const core::device_info& device, const pencil_parameters& p) {
  pencil_shape s{
      .form = operator_shape_of(f), .threads = p.warps * warp_lanes, .pencils = p.pencils, .passes = p.splits};
  set_pitches(s, f);
  const int registers = registers_needed(f, device, p.pencils);
  if (registers > core::max_registers) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads, registers, 0, shared_bytes(s, f)});
  if (f.op == spectral_op::laplacian || f.op == spectral_op::gradient) s.wave = s.min_blocks * device.sm_count;
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::recipe recipe_of(const form& f, const core::device_info& device, const pencil_shape& s) {
  return shaped_launch(f,
                       {"cuda/spectral/pencils.cuh", "spectral_pencils", f.type, "pencil_shape", core::members_of(s),
                        registers_needed(f, device, s.pencils)},
                       s.threads, shared_bytes(s, f), f.elements);
}

}  // namespace

core::solver pencils_solver() {
  using P = pencil_parameters;
  return core::tuned_solver<problem, P, pencil_shape>{
      .name = "pencils",
      .parameters = {{"pencils", &P::pencils, 1, most_pencils},
                     {"warps", &P::warps, 1, core::max_block / warp_lanes},
                     {"splits", &P::splits, 1}},
      .propose = propose,
      .is_legal = is_legal,
      .shape = shape_of,
      .recipe = recipe_of,
      .counts = counts_of};
}

}  // namespace warpnest::ops::spectral
