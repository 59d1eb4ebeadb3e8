/// The solver with the library's own FFTs. If a grid's layers fit in a block or a cluster, three kernels run: row FFTs,
/// column FFTs fused with the product, and inverse row FFTs. Otherwise the column FFTs get their own kernels, before
/// and after the product or the FFT along layers. Each launch takes all samples of a batch.
#include <limits>

#include "host/ops/field/solvers.hpp"
#include "host/ops/field/solvers/fused/kernels.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::convolve_job;
using kernels::forward_job;
using kernels::inverse_job;

/// How many of the launch model's best blockings are proposed for each kernel.
constexpr std::size_t row_choices = 5, column_choices = 8;

/// Where the product with the tables runs: in the column kernel's blocks, in its own kernel, or across a cluster.
constexpr int in_block = 0, in_own_kernel = 1, in_cluster = 2;

struct fused_parameters : padded_lengths {
  int apart;  ///< Where the product is done.
  int row_radix, row_pairs, row_threads, radix, groups, threads;

  [[nodiscard]] blocking along_rows() const { return {row_radix, row_pairs, row_threads}; }
  [[nodiscard]] blocking along_columns() const { return {radix, groups, threads}; }
};

/// Whether the indices fit the ints that the kernels use: the offsets in one sample, and the groups of all of them.
bool fits(const fourier_form& f) {
  constexpr index_t limit = std::numeric_limits<int>::max() / 2;
  const index_t lines = f.grid.components() * std::max(f.grid.cells[layer_axis], f.length[layer_axis]);
  return (lines * f.length[row_axis] + core::max_block) * f.kept(column_axis) < limit &&
         f.grid.samples * std::max(column_groups(f, forward_job), column_groups(f, convolve_job)) < limit;
}

bool allows(const fourier_form& f, const core::device_info& device, int apart) {
  if (apart == in_block) return true;
  const int components = f.grid.components();
  return f.length[layer_axis] == 1 && (apart == in_own_kernel || (apart == in_cluster && components > 1 &&
                                                                  components <= device.most_cluster_blocks()));
}

/// The launch that the parameters `radix`, `groups` and `threads` tune.
std::optional<core::launch_spec> middle_launch(const fourier_form& f, const core::device_info& device,
                                               const blocking& wanted, int apart, index_t pitch) {
  return columns_launch(f, device, wanted, apart == in_own_kernel ? inverse_job : convolve_job, pitch,
                        apart == in_cluster ? f.grid.components() : 1);
}

/// The legal blockings for a kernel, fastest first by the launch model.
template <class Launch>
std::vector<blocking> ranked(const core::device_info& device, const Launch& launch_with) {
  std::vector<std::pair<double, blocking>> found;
  std::vector<std::vector<int>> seen;
  for (const int radix : {4, 8, 16}) {
    for (int groups = 1; groups <= 128; groups *= 2) {
      for (const int threads : {32, 64, 96, 128, 192, 256, 384, 512, 768}) {
        const std::optional<core::launch_spec> spec = launch_with(blocking{radix, groups, threads});
        if (!spec) continue;
        const std::vector<int>& constants = std::get<core::specialisation>(spec->source).constants;
        if (std::ranges::count(seen, constants) > 0) continue;
        seen.push_back(constants);
        found.emplace_back(core::estimate_microseconds(device, *spec), blocking{radix, groups, threads});
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first; });
  std::vector<blocking> all;
  for (const auto& each : found) all.push_back(each.second);
  return all;
}

std::vector<blocking> ranked_columns(const fourier_form& f, const core::device_info& device, int apart) {
  return ranked(device, [&](const blocking& each) { return middle_launch(f, device, each, apart, 0); });
}

std::vector<fused_parameters> propose(const form& grid, const core::device_info& device) {
  std::vector<fused_parameters> proposals;
  for (const padded_lengths& lengths : propose_lengths(grid)) {
    const std::optional<fourier_form> f = fourier_form::of(grid, lengths);
    if (!f || !fits(*f)) continue;
    const std::vector<blocking> rows =
        ranked(device, [&](const blocking& each) { return rows_launch(*f, device, each, true); });
    bool fits_block = false;
    for (const int apart : {in_block, in_own_kernel, in_cluster}) {
      if (!allows(*f, device, apart) || (apart == in_cluster && fits_block)) continue;
      const std::vector<blocking> columns = ranked_columns(*f, device, apart);
      if (apart == in_block) fits_block = !columns.empty();
      const auto add = [&](std::size_t row, std::size_t column) {
        if (row >= rows.size() || column >= columns.size()) return;
        const blocking &r = rows[row], &c = columns[column];
        proposals.push_back({lengths, apart, r.radix, r.groups, r.threads, c.radix, c.groups, c.threads});
      };
      for (std::size_t i = 0; i < row_choices; ++i) add(i, 0);
      for (std::size_t i = 0; i < (apart == in_block ? column_choices : column_choices / 2); ++i) add(0, i);
    }
  }
  return proposals;
}

/// The twiddle factors of the layer, row and column axes, in that order.
template <class T>
core::derived_array roots_for(const fourier_form& f, const std::array<int, 3>& largest) {
  const auto fill = [length = f.length, largest](const core::constant_data& /*from*/, void* memory,
                                                 cudaStream_t stream) {
    std::vector<T> all;
    for (int axis = 0; axis < 3; ++axis) {
      for (const long double part : roots_of(radices_of(length[axis], largest[axis])))
        all.push_back(static_cast<T>(part));
    }
    core::check(cudaMemcpyAsync(memory, all.data(), all.size() * sizeof(T), cudaMemcpyDefault, stream),
                "copying roots");
    core::check(cudaStreamSynchronize(stream), "copying roots");
  };
  return {formatted("roots {} {}", core::join(f.length, "x"), core::join(largest, ",")),
          2 * sizeof(T) * (f.length[0] + f.length[1] + f.length[2]), fill};
}

/// Where each kernel finds its arrays. The workspace starts with the output of the row FFTs.
struct schedule {
  fourier_form f;
  std::array<index_t, 3> roots;  ///< The offset of each axis's twiddle factors, in real numbers.
  bool has_column_passes;        ///< Whether the forward and inverse column FFTs are separate kernels.
  std::optional<multiply_step> product;
  index_t sources, fields;  ///< The byte offsets in the workspace of the product's input and output.

  template <class T>
  void enqueue(std::span<const core::launch> launches, const core::call& args) const {
    const auto at = [&](index_t bytes) {
      return reinterpret_cast<T*>(static_cast<std::byte*>(args.workspace) + bytes);
    };
    const auto roots_of = [&](int axis) { return static_cast<const T*>(args.derived[1]) + roots[axis]; };
    const auto* const spectra = static_cast<const T*>(args.derived[0]);
    kernels::rows_args<T> rows{f.grid.arrays<T>(args), roots_of(column_axis), f.gain_in<T>(spectra), at(0),
                               f.grid.sample_strides()};
    auto next = launches.begin();
    const auto run = [&](const auto& arguments) { (*next++)(arguments, args.stream); };
    const auto run_columns = [&](kernels::line_job job, int axis, T* cells, T* frequencies) {
      const auto groups = static_cast<unsigned>(f.grid.samples * column_groups(f, job));
      run(kernels::columns_args<T>{roots_of(axis), spectra, cells, frequencies, groups});
    };
    run(rows);
    if (has_column_passes) run_columns(forward_job, row_axis, at(0), at(sources));
    if (product) {
      run(product->bind<T>(spectra, at(sources), at(fields)));
    } else {
      run_columns(convolve_job, has_column_passes ? layer_axis : row_axis, at(sources), nullptr);
    }
    if (has_column_passes) run_columns(inverse_job, row_axis, at(0), at(fields));
    if (!has_column_passes) rows.spectrum = at(fields);
    run(rows);
  }
};

bool is_legal(const form& grid, const core::device_info& device, const fused_parameters& p) {
  const std::optional<fourier_form> f = fourier_form::of(grid, p);
  return f && fits(*f) && allows(*f, device, p.apart);
}

/// Each of its kernels has a shape and counts of its own, from `rows_launch` and `columns_launch`.
std::optional<core::recipe> recipe_of(const form& grid, const core::device_info& device, const fused_parameters& p) {
  const fourier_form f{grid, {p.layers, p.rows, p.columns}};
  const bool has_product = p.apart == in_own_kernel;
  std::vector launches{rows_launch(f, device, p.along_rows(), false)};
  if (!launches.front()) return std::nullopt;

  schedule plan{f, {0, 2 * f.length[0], 2 * (f.length[0] + f.length[1])}, p.layers > 1 || (has_product && p.rows > 1)};
  const std::vector<blocking> passes =
      p.layers > 1 ? ranked_columns(f, device, in_own_kernel) : std::vector{p.along_columns()};
  if (passes.empty()) return std::nullopt;
  const index_t pitch = padded_rows(f.grid, p.along_rows()), layer = f.grid.components() * f.length[row_axis];
  const index_t column = plan.has_column_passes ? layer * f.grid.cells[layer_axis] : pitch;
  const auto bytes_of = [&](index_t stride) {
    const index_t of_sample = 2 * stride * f.kept(column_axis) * grid.element_bytes();
    return core::aligned_bytes(grid.samples * of_sample);
  };
  plan.sources = plan.has_column_passes ? bytes_of(pitch) : 0;
  plan.fields = plan.sources + (has_product && f.summed_layers() > 1 ? bytes_of(column) : 0);
  if (has_product)
    plan.product.emplace(f, device, triple{layer, 1, column}, f.length[row_axis], column * f.kept(column_axis), true);

  if (plan.has_column_passes) launches.push_back(columns_launch(f, device, passes.front(), forward_job, pitch));
  launches.push_back(plan.product ? plan.product->spec : middle_launch(f, device, p.along_columns(), p.apart, pitch));
  if (plan.has_column_passes) launches.push_back(columns_launch(f, device, passes.front(), inverse_job, pitch));
  launches.push_back(rows_launch(f, device, p.along_rows(), true));
  core::recipe made{.workspace_bytes = static_cast<std::size_t>(plan.fields + bytes_of(column)),
                    .order = f.description()};
  for (std::optional<core::launch_spec>& each : launches) {
    if (!each) return std::nullopt;
    made.launches.push_back(std::move(*each));
  }
  core::real_types::dispatch(f.grid.type, [&]<class T>(T) {
    made.derived = {folded_spectra(f, true),
                    roots_for<T>(f, {p.along_columns().radix, passes.front().radix, p.along_rows().radix})};
    made.enqueue = [plan](std::span<const core::launch> all, const core::call& args) { plan.enqueue<T>(all, args); };
  });
  return made;
}

}  // namespace

core::solver fused_solver() {
  using P = fused_parameters;
  return core::tuned_solver<problem, P>{.name = "fused",
                                        .parameters = {{"columns", &P::columns},
                                                       {"rows", &P::rows},
                                                       {"layers", &P::layers},
                                                       {"apart", &P::apart, in_block, in_cluster},
                                                       {"row_radix", &P::row_radix},
                                                       {"row_pairs", &P::row_pairs},
                                                       {"row_threads", &P::row_threads},
                                                       {"radix", &P::radix},
                                                       {"groups", &P::groups},
                                                       {"threads", &P::threads}},
                                        .propose = propose,
                                        .is_legal = is_legal,
                                        .recipe = recipe_of};
}

}  // namespace warpnest::ops::field
