#include "host/ops/field/solvers/fused/kernels.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/model/launch_model.hpp"
#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::fft_shape;

constexpr int largest_radix = 16;

/// The shape of a block's FFT along `axis`, or nothing if the blocking is illegal. `launch_of` sets `min_blocks`.
std::optional<fft_shape> fft_of(const fourier_form& f, const core::device_info& device, int axis,
                                const blocking& wanted, index_t members) {
  const int complex_bytes = 2 * f.grid.element_bytes();
  if (wanted.radix < 2 || wanted.radix > largest_radix || !std::has_single_bit(static_cast<unsigned>(wanted.groups)) ||
      wanted.threads < 1 || wanted.threads > core::max_block || wanted.threads % warp_lanes != 0 ||
      f.length[axis] * members > device.shared_bytes_per_block / complex_bytes / wanted.groups) {
    return std::nullopt;
  }
  const std::vector<int> radices = radices_of(f.length[axis], wanted.radix);
  if (radices.empty() || radices.size() > kernels::most_passes) return std::nullopt;
  fft_shape s{.length = static_cast<int>(f.length[axis]),
              .cells = static_cast<int>(f.grid.cells[axis]),
              .lines = static_cast<int>(members) * wanted.groups,
              .across = axis == layer_axis ? 1 : 0,
              .threads = wanted.threads};
  std::ranges::copy(radices, s.radix);
  // The line pitch is padded against bank conflicts where threads take adjacent lines and then adjacent parts.
  const int banks = kernels::line_bytes / complex_bytes;
  const int shift = axis == row_axis ? s.span(0) : std::max(1, banks / wanted.groups) * s.part_pitch();
  s.line_pitch = s.radix[0] * s.part_pitch();
  while (s.passes() > 1 && s.line_pitch % banks != shift % banks) ++s.line_pitch;
  if (s.passes() == 1) s.line_pitch |= 1;
  return s;
}

/// The counts for one FFT of a block's lines in shared memory.
core::block_counts fft_cost(const form& f, const fft_shape& s) {
  core::block_counts cost;
  for (int pass = 0; pass < s.passes(); ++pass) {
    const double radix = s.radix[pass], roots = s.span(pass) > 1 ? radix - 1 : 0;
    const double operations =
        radix * std::log2(radix) * (std::has_single_bit(static_cast<unsigned>(s.radix[pass])) ? 1.7 : 3.5) + 4 * roots;
    const int butterflies = s.lines * s.length / s.radix[pass];
    const double accesses = (pass == 0 ? 1 : 2) * radix + roots / 2;
    // The first radix decides the bank conflicts of every pass.
    const std::string_view access = s.radix[0] % 8 == 0   ? "field.fft.byte_of_radix_8"
                                    : s.radix[0] % 4 == 0 ? "field.fft.byte_of_radix_4"
                                                          : "field.fft.byte_of_other_radix";
    cost.add({.unit = core::unit_of(f.type),
              .products = operations * warp_lanes,
              .events = {{"field.fft.butterfly", 1},
                         {"field.fft.operation", operations},
                         {"field.fft.point", radix},
                         {"field.fft.root", roots},
                         {access, accesses * f.element_bytes()}}},
             ceil_div(butterflies, warp_lanes));
    cost.add({.events = {{"field.fft.serial_butterfly", 1},
                         {"field.fft.serial_operation_byte", operations * f.element_bytes()}}},
             ceil_div(butterflies, s.threads));
  }
  return cost;
}

/// Adds the counts for moving complex numbers between global and shared memory, in contiguous runs of `run` bytes.
void add_traffic(core::block_counts& cost, const form& f, const fft_shape& s, double numbers, double run,
                 double in_flight) {
  const double bytes = 2 * numbers * f.element_bytes();
  cost.add({.bytes = bytes,
            .events = {{"field.fft.run", bytes / run},
                       {"field.fft.number", numbers / warp_lanes},
                       {"field.fft.line_or_run", bytes / std::min<double>(run, kernels::line_bytes)},
                       {"field.fft.line", bytes / kernels::line_bytes}}});
  if (in_flight > 0) {
    cost.add("field.fft.serial_load", std::ceil(numbers / s.threads / in_flight));
  } else {
    cost.add("field.fft.serial_store", numbers / s.threads);
  }
}

template <class Shape>
std::optional<core::launch_spec> launch_of(const form& f, const core::device_info& device, Shape s,
                                           core::specialisation source, core::launch_spec spec) {
  const int words = f.element_bytes() / 4, radix = std::ranges::max(s.fft.radix);
  source.registers = round_up(std::max(source.registers, (2 * std::max(radix, 8) + 10) * words + 28), 8);
  spec.threads = s.fft.threads;
  spec.shared_bytes = s.fft.lines * s.fft.line_pitch * 2 * f.element_bytes();
  spec.dependent_launch = true;
  spec.counts.add("field.fft.block");
  s.fft.min_blocks = core::resident_blocks(device, {spec.threads, source.registers, 0, spec.shared_bytes});
  if (s.fft.min_blocks == 0) return std::nullopt;
  // A small grid needs little occupancy, so lower launch bounds leave each thread more registers.
  s.fft.min_blocks =
      static_cast<int>(std::min<index_t>(s.fft.min_blocks, 1 + ceil_div<index_t>(spec.pieces, device.sm_count)));
  source.constants = core::members_of(s);
  spec.source = std::move(source);
  return spec;
}

/// Tries every way to write `left` as factors of at most `largest`, the largest first.
void search(index_t left, int largest, int limit, std::vector<int>& factors, std::vector<int>& best) {
  const auto rank = [](const std::vector<int>& list) {
    return std::pair(list.size(), std::reduce(list.begin(), list.end()));
  };
  if (left == 1 && (best.empty() || rank(factors) < rank(best))) best = factors;
  if (!best.empty() && factors.size() >= best.size()) return;
  for (int factor = largest; factor > 1; --factor) {
    if (left % factor != 0 || (factor > limit && largest_factor(factor) != factor) || largest_factor(factor) > 7)
      continue;
    factors.push_back(factor);
    search(left / factor, factor, limit, factors, best);
    factors.pop_back();
  }
}

}  // namespace

std::vector<int> radices_of(index_t length, int largest) {
  if (length == 1) return {1};
  std::vector<int> factors, best;
  if (largest_factor(length) <= 7) search(length, std::max(largest, 7), largest, factors, best);
  // The largest power of two goes first, since the later passes stride across its parts with the fewest bank conflicts.
  std::ranges::stable_sort(best, {}, [](int radix) { return -(radix & -radix); });
  return best;
}

std::vector<long double> roots_of(const std::vector<int>& radices) {
  const std::size_t length = std::reduce(radices.begin(), radices.end(), 1, std::multiplies());
  std::vector<long double> roots;
  int size = static_cast<int>(length);
  for (const int radix : radices) {
    for (int output = 1; output < radix; ++output) {
      for (int offset = 0; offset < size / radix; ++offset) {
        const long double angle = 2 * std::numbers::pi_v<long double> * output * offset / size;
        roots.insert(roots.end(), {std::cos(angle), std::sin(angle)});
      }
    }
    size /= radix;
  }
  roots.resize(2 * length);
  return roots;
}

index_t padded_rows(const form& f, const blocking& rows) {
  return round_up(f.cells[layer_axis] * f.components() * f.cells[row_axis], index_t{2} * rows.groups);
}

index_t column_groups(const fourier_form& f, kernels::line_job job) {
  if (job != kernels::convolve_job) return f.kept(column_axis) * f.grid.components() * f.grid.cells[layer_axis];
  return f.kept(column_axis) * (f.length[layer_axis] > 1 ? f.length[row_axis] : 1);
}

std::optional<core::launch_spec> rows_launch(const fourier_form& f, const core::device_info& device,
                                             const blocking& wanted, bool inverse) {
  const form& grid = f.grid;
  const std::optional<fft_shape> fft = fft_of(f, device, column_axis, wanted, 1);
  if (!fft) return std::nullopt;
  const kernels::rows_shape s{*fft,
                              grid.components(),
                              static_cast<int>(grid.cells[layer_axis]),
                              static_cast<int>(grid.cells[row_axis]),
                              grid.scaled && !inverse ? 1 : 0,
                              static_cast<int>(padded_rows(grid, wanted)),
                              grid.is_batch() ? 1 : 0};
  const bool is_contiguous = std::abs(grid.strides[inverse ? grid.strides.size() - 1 : 0][column_axis]) == 1;
  const double spectrum = 2.0 * fft->lines * static_cast<double>(f.kept(column_axis));
  core::block_counts cost = fft_cost(grid, *fft);
  add_traffic(cost, grid, *fft, (1.0 + s.scaled) * fft->lines * fft->cells,
              is_contiguous ? fft->span(0) * grid.element_bytes() : 32,
              inverse ? 0 : (1.0 + s.scaled) * fft->radix[0] / 2);
  add_traffic(cost, grid, *fft, spectrum, 4.0 * fft->lines * grid.element_bytes(), inverse ? 18 : 0);
  const index_t pieces = grid.samples * (s.pitch / (2 * fft->lines));
  return launch_of(
      grid, device, s,
      {"cuda/field/rows.cuh",
       inverse ? "field_rows_inverse" : "field_rows_forward",
       grid.type,
       "rows_shape",
       {},
       inverse ? 9 * grid.element_bytes() + 24 : 0},
      {.pieces = pieces,
       .counts = cost,
       .memory_bytes = grid.array_bytes() / 2 + 2 * spectrum * grid.element_bytes() * static_cast<double>(pieces)});
}

std::optional<core::launch_spec> columns_launch(const fourier_form& f, const core::device_info& device,
                                                const blocking& wanted, kernels::line_job job, index_t pitch,
                                                int blocks) {
  const form& grid = f.grid;
  const bool convolves = job == kernels::convolve_job;
  const int axis = convolves && f.length[layer_axis] > 1 ? layer_axis : row_axis, components = grid.components();
  const std::optional<fft_shape> fft =
      fft_of(f, device, axis, wanted, convolves ? components / blocks * f.summed_layers() : 1);
  if (!fft || (convolves && wanted.threads < f.summed_layers())) return std::nullopt;
  const int groups = static_cast<int>(column_groups(f, job)),
            lines = components * static_cast<int>(grid.cells[layer_axis]);
  const int rows = static_cast<int>(grid.cells[row_axis]), length = static_cast<int>(f.length[row_axis]),
            outer = static_cast<int>(pitch);
  kernels::columns_shape s = !convolves ? kernels::columns_shape{*fft, job, groups, 1, lines, outer, rows, 0, 1}
                             : axis == row_axis
                                 ? kernels::columns_shape{*fft, job, groups, lines, 1, outer, 0, rows, 1}
                                 : kernels::columns_shape{*fft,           job, groups, components,         length,
                                                          lines * length, 1,   length, components * length};
  s.members /= blocks;
  s.blocks = blocks;
  s.batched = grid.is_batch() ? 1 : 0;
  const index_t pieces = index_t{blocks} * ceil_div<index_t>(grid.samples * groups, wanted.groups);
  const double cells = 1.0 * fft->lines * fft->cells, points = 1.0 * fft->lines * fft->length;
  const double run = 2.0 * grid.element_bytes() * (fft->across != 0 ? wanted.groups : fft->span(0));
  core::block_counts cost;
  cost.add(fft_cost(grid, *fft), convolves ? 2 : 1);
  if (job != kernels::inverse_job) add_traffic(cost, grid, *fft, cells, run, fft->radix[0] / 2.0);
  if (job != kernels::forward_job) add_traffic(cost, grid, *fft, cells, run, 0);
  if (!convolves) add_traffic(cost, grid, *fft, points, kernels::line_bytes, job == kernels::inverse_job ? 9 : 0);
  double memory_bytes = 2 * (cells + (convolves ? cells : points)) * grid.element_bytes() * static_cast<double>(pieces);
  int registers = 0;
  if (convolves) {
    s.symmetry = grid.symmetry;
    s.axis = axis;
    s.table_stride = static_cast<int>(f.frequencies_kept());
    const int layers = static_cast<int>(f.summed_layers()), unrolled = std::clamp(layers, 2, 4);
    const double items = wanted.groups * static_cast<double>(f.kept(axis)) / blocks, terms = components * components;
    const int at_once = wanted.threads / layers;
    const double rounds = std::ceil(items / at_once);
    const double steps = layers * std::ceil(items * layers / warp_lanes), words = steps * grid.element_bytes() / 4;
    cost.add({.bytes = static_cast<double>(f.planes()) * items * grid.symmetry.tables *
                       std::max<double>(grid.element_bytes(), 32 / std::min<double>(items, at_once)),
              .unit = core::unit_of(grid.type),
              .products = steps * 4 * terms * warp_lanes,
              .events = {{"field.convolve.term", steps * terms},
                         {"field.convolve.component", steps * components},
                         {"field.convolve.item", steps / layers},
                         {"field.convolve.table_word", words * grid.symmetry.tables},
                         {"field.convolve.component_word", words * components},
                         {"field.convolve.item_word", words * components / layers}}});
    if (layers == 1) {
      cost.add("field.convolve.serial_pair", std::ceil(rounds / 2));
    } else {
      cost.add({.events = {{"field.convolve.serial_round", 1},
                           {"field.convolve.serial_layers", 1.0 * ceil_div(layers, unrolled)},
                           {"field.convolve.serial_term", layers * terms}}},
               rounds);
    }
    if (blocks > 1)
      cost.add(layers == 1 ? "field.convolve.remote_access" : "field.convolve.remote_access_in_layers",
               items * layers * (layers + 1) * (components - 1));
    // Short runs of the spectra waste sectors of memory too.
    const auto spectra_bytes = static_cast<double>(f.spectra_bytes());
    memory_bytes += spectra_bytes;
    cost.add("field.convolve.wasted_spectra_byte",
             spectra_bytes * std::max(0.0, 31 / (items * grid.element_bytes()) - 1));
    registers = (4 * components + 4 + unrolled * grid.symmetry.tables) * grid.element_bytes() / 4 + 24;
  }
  return launch_of(grid, device, s,
                   {"cuda/field/columns.cuh", "field_columns", grid.type, "columns_shape", {}, registers},
                   {.pieces = pieces, .counts = cost, .memory_bytes = memory_bytes, .cluster_blocks = blocks});
}

}  // namespace warpnest::ops::field
