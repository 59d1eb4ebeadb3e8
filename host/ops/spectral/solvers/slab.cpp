/// The solver that launches `spectral_slab`, whose threads cover a plane and each hold a column along k in registers.
#include "host/ops/spectral/solvers/slab.hpp"

#include <algorithm>
#include <cmath>

#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

using kernels::slab_shape;

/// The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
int registers_needed(const form& f, int rows) {
  const int values =
      f.op == spectral_op::laplacian ? f.n * (1 + 3 * rows) + 12 * rows : f.n * (1 + 2 * rows) + 4 * rows;
  return std::min(core::max_registers, round_up(values * core::registers_of(f.type) + 28 + 8 * rows, 8));
}

/// Whether a gradient stores through shared memory. Short planes that end inside a sector would waste write bandwidth.
bool gathers(const form& f, int splits) {
  return f.op == spectral_op::gradient && splits == 1 && f.n < 7 && f.n * f.n * f.element_bytes() % 32 != 0;
}

int cubes_of(const form& f, const slab_shape& s) {
  return s.gathers != 0 ? 4 : f.op == spectral_op::laplacian ? 3 : f.op == spectral_op::sum ? 2 : 1;
}

void set_pitches(slab_shape& s, const form& f) {
  const int row = kernels::line_bytes / f.element_bytes();
  s.line_pitch = f.n == 2 ? 2 : round_up(f.n, widest_access / f.element_bytes());
  // Lines that all start in one bank would conflict.
  if (s.line_pitch % row == 0 && f.n % 16 != 0) s.line_pitch += widest_access / f.element_bytes();
  s.plane_pitch = f.n * s.line_pitch;
  s.cube_pitch = ceil_div(f.n, s.plane_groups) * s.plane_pitch;
  // Against bank conflicts, the same plane of the next element starts in the bank after this one's end.
  s.element_pitch = s.plane_pitch + round_up(cubes_of(f, s) * s.cube_pitch - s.plane_pitch, row);
}

/// The cycles of shared memory for a warp's read along its lines, and for one across them.
std::pair<double, double> read_cycles(const slab_shape& s, int element_bytes, int width) {
  const int lines = ceil_div(s.form.n, s.rows);
  std::array<int, warp_lanes> along{}, across{};
  for (int lane = 0; lane < warp_lanes; ++lane) {
    const int element = lane / (s.form.n * lines) % s.elements * s.element_pitch;
    along[lane] = (element + lane / s.form.n % lines * s.line_pitch) * element_bytes;
    across[lane] = (element + lane % s.form.n) * element_bytes;
  }
  return {core::shared_access_cycles(along, width * element_bytes), core::shared_access_cycles(across, element_bytes)};
}

std::vector<slab_parameters> propose(const form& f, const core::device_info& device) {
  std::vector<slab_parameters> proposals;
  if (f.n > most_slab_points) return proposals;
  for (const int rows : {1, 2}) {
    const int slab = f.n * ceil_div(f.n, rows);
    for (const int threads : {32, 64, 128, 256}) {
      const auto elements = static_cast<int>(std::min<index_t>(std::max(1, threads / slab), f.elements));
      for (const int splits : {1, 2, 4, ceil_div(f.n, 2), f.n}) {
        const bool pays = f.elements * splits <= index_t{4} * device.sm_count * elements || (splits == 2 && f.n >= 12);
        if (splits == 1 || pays) proposals.push_back({elements, rows, splits});
      }
    }
  }
  return proposals;
}

bool is_legal(const form& f, const core::device_info& /*device*/, const slab_parameters& p) {
  return fits_shape(f, most_slab_points) && f.op != spectral_op::interpolate && p.rows <= f.n &&
         p.splits <= (f.op == spectral_op::laplacian ? 1 : f.n) && p.splits == ceil_div(f.n, ceil_div(f.n, p.splits));
}

std::optional<slab_shape> shape_of(const form& f, const core::device_info& device, const slab_parameters& p) {
  slab_shape s = slab_layout(f, p, gathers(f, p.splits));
  const int registers = registers_needed(f, p.rows);
  if (s.threads > core::max_block || (registers == core::max_registers && p.rows > 1)) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads, registers, 0, slab_shared_bytes(s, f)});
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const slab_shape& s) {
  return shaped_launch(f,
                       {"cuda/spectral/slab.cuh", "spectral_slab", f.type, "slab_shape", core::members_of(s),
                        registers_needed(f, s.rows)},
                       s.threads, slab_shared_bytes(s, f), ceil_div<index_t>(f.elements, s.elements) * s.plane_groups);
}

}  // namespace

slab_shape slab_layout(const form& f, const slab_parameters& p, bool gathers) {
  slab_shape s{.form = operator_shape_of(f),
               .threads = round_up(p.elements * f.n * ceil_div(f.n, p.rows), warp_lanes),
               .elements = p.elements,
               .rows = p.rows,
               .plane_groups = p.splits,
               .gathers = gathers ? 1 : 0};
  set_pitches(s, f);
  return s;
}

int slab_shared_bytes(const slab_shape& s, const form& f) {
  return 2 * round_up(f.n * s.line_pitch * f.element_bytes(), kernels::line_bytes) +
         s.elements * s.element_pitch * f.element_bytes();
}

core::block_counts count_slab(const form& f, const core::device_info& /*device*/, const slab_shape& s) {
  const double elements =
      static_cast<double>(f.elements) / static_cast<double>(ceil_div<index_t>(f.elements, s.elements));
  const bool is_laplacian = f.op == spectral_op::laplacian;
  const int width = std::min(s.line_pitch & -s.line_pitch, widest_access / f.element_bytes());
  const auto [along, across] = read_cycles(s, f.element_bytes(), width);
  const double n = f.n, planes = ceil_div(f.n, s.plane_groups), packs = ceil_div(f.n, width),
               words = f.element_bytes() / 4.0;
  const double warps = std::ceil(elements * n * ceil_div(f.n, s.rows) / warp_lanes);
  const double sweeps = planes * (is_laplacian ? 2 : 1);
  const double products = sweeps * s.rows * (3 * n + (is_laplacian ? 5 : 1));
  const double fields = static_cast<double>(f.fields.size());
  const double run_bytes = n * ceil_div(f.n, s.rows) * f.element_bytes();
  const double column_again = (n - planes * (f.op == spectral_op::sum ? 1 : 0)) * n * n * f.element_bytes();
  const double bytes = elements * (f.bytes_of_an_element() * planes / n + (s.plane_groups > 1 ? column_again : 0));

  core::block_counts all{
      .bytes = bytes,
      .events = {{"spectral.slab.block", 1},
                 {"spectral.slab.run", bytes / run_bytes},
                 {"spectral.slab.input_byte", elements * planes * n * n * f.element_bytes() * f.first_output()},
                 {"spectral.slab.laplacian_wait", is_laplacian ? n : 0},
                 {"spectral.slab.gathered_output", 1.0 * s.gathers},
                 {"spectral.slab.plane", planes}}};
  all.add(
      {.unit = core::unit_of(f.type),
       .products = products * warp_lanes,
       .events = {{"spectral.slab.warp", 1},
                  {f.type == dtype::f64 ? "spectral.slab.fma_f64" : "spectral.slab.fma_f32", products},
                  {"spectral.slab.read", sweeps * (n + packs * (1 + s.rows))},
                  {"spectral.slab.global_access", s.rows * (n + planes * fields)},
                  {"spectral.slab.read_cycle",
                   sweeps * (packs * (s.rows * along + 2) + n * across) + n * (1 + s.rows) * words},
                  {"spectral.slab.access_cycle",
                   s.rows * (planes * (field_cycles(f, words + 1) + cubes_of(f, s) * words) + (n - planes) * words)}}},
      warps);
  return all;
}

core::solver slab_solver() {
  using P = slab_parameters;
  return core::tuned_solver<problem, P, slab_shape>{.name = "slab",
                                                    .parameters = {{"elements", &P::elements, 1, core::max_block},
                                                                   {"rows", &P::rows, 1, 2},
                                                                   {"splits", &P::splits, 1}},
                                                    .propose = propose,
                                                    .is_legal = is_legal,
                                                    .shape = shape_of,
                                                    .recipe = recipe_of,
                                                    .counts = count_slab};
}

}  // namespace warpnest::ops::spectral
