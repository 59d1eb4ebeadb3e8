#include "host/ops/field/solvers/spectra.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "host/ops/field/solvers.hpp"
#include "host/support/text.hpp"

namespace warpnest::ops::field {
namespace {

constexpr index_t longest_axis = 1 << 28;
constexpr index_t batch_bytes = 256 << 20;

/// The least zero-padded length. With even tables the two farthest offsets have one value, so they may share an entry.
index_t least_padded(const form& f, int axis) {
  return std::max<index_t>(1, 2 * f.cells[axis] - (f.symmetry.odd[axis] != 0 ? 1 : 2));
}

bool is_legal(const form& f, int axis, index_t length) {
  const index_t cells = f.cells[axis];
  if (axis == layer_axis && (length == 1 || f.symmetry.by_pair != 0)) return length == 1;
  if (length == cells && f.symmetry.periodic[axis] != 0) return true;
  return length >= least_padded(f, axis) && length < 4 * cells && (cells > 1 || length == 1);
}

index_t next_radix(index_t left) {
  index_t radix = left % 4 == 0 ? 4 : 2;
  while (left % radix != 0) ++radix;
  return radix;
}

/// The least `factor * 2^n` that is at least `least`.
index_t doubled_up_to(index_t factor, index_t least) {
  return factor * static_cast<index_t>(std::bit_ceil(static_cast<std::size_t>(ceil_div(least, factor))));
}

/// A power of two a little below the mean magnitude of the table entries in use, which leaves the FFT headroom.
template <class T>
T gain_of(const form& f, const core::constant_data& tables, cudaStream_t stream) {
  const index_t targets = f.symmetry.by_pair != 0 ? f.cells[layer_axis] : 1;
  const kernels::point_counter points =
      counter_of({f.symmetry.tables * targets, f.cells[layer_axis] * f.cells[row_axis], f.cells[column_axis]});
  const core::launch add_up =
      launch_over(kernels::field_instances<T>::magnitudes(), std::min<index_t>(points.count, 1 << 16));
  std::vector<kernels::table_magnitude> parts(std::size_t{add_up.grid} * add_up.threads);
  buffer<kernels::table_magnitude> on_device(tables.owner, parts.size());
  const kernels::table_view<T> given = f.tables<T>(tables);
  const void* const out = on_device.data();
  add_up.with_addresses({&given, &points, static_cast<const void*>(&out)}, stream);
  core::check(cudaStreamSynchronize(stream), "measuring field tables");
  core::copy_beside_captures(parts.data(), out, parts.size() * sizeof(parts[0]));

  long double sum = 0;
  for (const auto& [plain, reduced] : parts)
    sum += std::isfinite(plain) ? plain : static_cast<long double>(reduced) / kernels::table_magnitude::reduction;
  if (sum == 0) return std::numeric_limits<T>::min();
  const int exponent = std::ilogb(sum / static_cast<long double>(points.count)) - 2;
  return std::ldexp(T{1}, std::max(exponent, std::numeric_limits<T>::min_exponent - 1));
}

}  // namespace

int largest_factor(index_t length) {
  int largest = 1;
  for (const int prime : {2, 3, 5, 7}) {
    for (; length % prime == 0; length /= prime) largest = prime;
  }
  return length > 1 ? 11 : largest;
}

index_t fast_length(const form& f, int axis) {
  if (f.symmetry.periodic[axis] != 0 && largest_factor(f.cells[axis]) <= 7) return f.cells[axis];
  index_t length = least_padded(f, axis);
  while (length > 1 && (length % 2 != 0 || largest_factor(length) > 7)) ++length;
  return length;
}

std::vector<padded_lengths> propose_lengths(const form& f) {
  std::vector<padded_lengths> proposals;
  if (f.count() == 0 || std::ranges::max(f.cells) > longest_axis) return proposals;
  for (int rule = 0; rule < 3; ++rule) {
    std::vector<int> lengths;
    for (int axis = column_axis; axis >= 0; --axis) {
      const index_t least = least_padded(f, axis), fast = fast_length(f, axis);
      const std::array by_rule{fast,
                               std::min({doubled_up_to(1, least), doubled_up_to(3, least), doubled_up_to(5, least)}),
                               doubled_up_to(1, least)};
      lengths.push_back(static_cast<int>(fast == f.cells[axis] ? fast : by_rule[rule]));
    }
    if (f.symmetry.by_pair == 0) proposals.push_back({lengths[0], lengths[1], lengths[2]});
    proposals.push_back({lengths[0], lengths[1], 1});
  }
  std::ranges::sort(proposals);
  proposals.erase(std::unique(proposals.begin(), proposals.end()), proposals.end());
  return proposals;
}

std::optional<fourier_form> fourier_form::of(const form& f, const padded_lengths& lengths) {
  const fourier_form made{f, {lengths.layers, lengths.rows, lengths.columns}};
  if (f.count() == 0) return std::nullopt;
  auto points = static_cast<double>(f.samples * f.cells[layer_axis]) * static_cast<double>(made.summed_layers());
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_legal(f, axis, made.length[axis])) return std::nullopt;
    points *= static_cast<double>(made.length[axis]);
  }
  return points < 0x1p54 ? std::optional(made) : std::nullopt;  // No count of bytes can overflow.
}

std::string fourier_form::description() const {
  const std::string plane = formatted("FFT of {}x{}", length[column_axis], length[row_axis]);
  if (length[layer_axis] > 1) return formatted("{}x{}", plane, length[layer_axis]);
  return summed_layers() > 1 ? formatted("{}, with a sum over {} layers", plane, summed_layers()) : plane;
}

void transform_tables(const fourier_form& f, const core::constant_data& tables, double factor, cudaStream_t stream,
                      const std::function<void(const kernels::circular_tables&)>& keep) {
  const kernels::point_counter points = counter_of(f.length);
  const index_t arrays = f.planes() * f.grid.symmetry.tables;
  const index_t batch = std::clamp<index_t>(batch_bytes / 16 / points.count, 1, arrays);
  buffer<double> one(tables.owner, 2 * batch * points.count), other(tables.owner, one.size());
  core::real_types::dispatch(f.grid.type, [&]<class T>(T) {
    using instances = kernels::field_instances<T>;
    const kernels::table_view<T> given = f.grid.tables<T>(tables);
    for (index_t first = 0; first < arrays; first += batch) {
      kernels::circular_tables part{one.data(), points, f.length[layer_axis], first, std::min(batch, arrays - first),
                                    factor};
      const index_t count = part.count * points.count;
      launch_over(instances::circular(), count).with_addresses({&given, &part}, stream);
      double* spare = other.data();
      index_t stride = points.count;
      for (const index_t length : f.length) {
        stride /= length;
        for (index_t done = 1; done < length;) {
          const index_t radix = next_radix(length / done);
          launch_over(instances::transform_pass(), count)(
              kernels::table_pass{part.values, spare, count, stride, length, done, radix}, stream);
          std::swap(part.values, spare);
          done *= radix;
        }
      }
      keep(part);
    }
  });
  core::check(cudaStreamSynchronize(stream), "transforming field tables");
}

core::derived_array folded_spectra(const fourier_form& f, bool rows_fastest) {
  const auto fill = [f, rows_fastest](const core::constant_data& from, void* memory, cudaStream_t stream) {
    triple kept{f.kept(0), f.kept(1), f.kept(2)};
    if (rows_fastest) std::swap(kept[1], kept[2]);
    const kernels::folded_order order{counter_of(kept), rows_fastest};
    const kernels::instance fold =
        core::real_types::dispatch(f.grid.type, []<class T>(T) { return kernels::field_instances<T>::fold(); });
    const double gain = core::real_types::dispatch(f.grid.type, [&]<class T>(T) -> double {
      const T value = gain_of<T>(f.grid, from, stream);
      core::copy_beside_captures(const_cast<T*>(f.gain_in<T>(memory)), &value, sizeof value);
      return value;
    });
    transform_tables(f, from, 1 / gain, stream, [&](const kernels::circular_tables& part) {
      launch_over(fold, part.count * order.points.count)
          .with_addresses({&part, &f.grid.symmetry, &order, static_cast<const void*>(&memory)}, stream);
    });
  };
  return {formatted("{}{}{}", f.grid.grid_key(), core::join(f.length, "x"), rows_fastest ? " by rows" : " by columns"),
          f.spectra_bytes() + f.grid.element_bytes(), fill};
}

multiply_step::multiply_step(const fourier_form& f, const core::device_info& device, const triple& stride,
                             index_t component_stride, index_t sample_stride, bool rows_fastest) {
  constexpr int warps = kernels::field_threads / warp_lanes;
  triple visited{f.grid.samples * f.length[layer_axis], f.kept(1), f.kept(2)};
  if (rows_fastest) std::swap(visited[1], visited[2]);
  const kernels::point_counter points = counter_of(visited);
  const index_t layers = f.summed_layers(), tasks = ceil_div<index_t>(points.count, warp_lanes) * layers;
  int split = 1;
  while (split < warps && 2 * split <= layers && tasks * split < index_t{24} * device.sm_count) split *= 2;
  args = {nullptr,
          nullptr,
          nullptr,
          {stride[0], stride[1], stride[2]},
          component_stride,
          f.grid.symmetry,
          {points, rows_fastest},
          f.length[layer_axis],
          f.length[row_axis],
          f.frequencies_kept(),
          kernels::divisor::of(layers),
          split,
          kernels::divisor::of(f.length[layer_axis]),
          sample_stride};

  const double components = f.grid.components(), element = f.grid.element_bytes();
  const auto steps = static_cast<double>(ceil_div<index_t>(layers, split));
  const double numbers = f.grid.symmetry.tables + 4 * components;  // What a thread reads in one step.
  const double spectrum_bytes = 4 * components * element * static_cast<double>(points.count * layers);
  const index_t pieces = ceil_div<index_t>(tasks * split, warps);
  const double read_by_neighbours = std::min(static_cast<double>(layers), static_cast<double>(warps) / split);
  spec = {
      .source = core::real_types::dispatch(
          f.grid.type,
          [&]<class T>(T) { return kernels::field_instances<T>::multiply(f.grid.components(), f.grid.is_batch()); }),
      .threads = kernels::field_threads,
      .pieces = pieces,
      .counts = {.unit = core::unit_of(f.grid.type),
                 .products = kernels::field_threads * steps * 8 * components * components,
                 .events = {{"field.multiply.block", 1},
                            {"field.multiply.serial_step", steps},
                            {"field.multiply.byte",
                             kernels::field_threads * element *
                                 (steps * (f.grid.symmetry.tables + 4 * components / read_by_neighbours) +
                                  4 * components / split)},
                            {"field.multiply.warp", 1.0 * warps},
                            {"field.multiply.term", warps * steps * components * components},
                            {"field.multiply.load_byte", warps * steps * numbers * element}}},
      .memory_bytes = static_cast<double>(f.spectra_bytes()) + 2 * spectrum_bytes,
      .dependent_launch = true};
}

}  // namespace warpnest::ops::field
