/// The path on our own transforms. Three kernels do a grid whose layers fit in a block or a cluster: rows, columns with
/// the product, rows. Any other has the transforms along columns by themselves, round the product or the third
/// transform.
#include <limits>

#include "host/core/launch_model.hpp"
#include "host/core/text.hpp"
#include "host/ops/field/fused_kernels.hpp"
#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::convolve_job;
using kernels::forward_job;
using kernels::inverse_job;

/// How far down each kernel's ranking the proposals go.
constexpr std::size_t row_choices = 5, column_choices = 8;

/// In a block that has whole groups of lines, in a kernel by itself, or in a cluster with a block for each component.
constexpr int in_block = 0, in_own_kernel = 1, in_cluster = 2;

struct fused_parameters {
  int columns, rows, layers;
  int apart;  ///< Where the product is done.
  blocking along_rows, along_columns;
};

/// The kernels count in ints.
bool fits(const fourier_form& f) {
  const index_t lines = f.grid.components() * std::max(f.grid.cells[layer_axis], f.length[layer_axis]);
  return (lines * f.length[row_axis] + core::max_block) * f.kept(column_axis) < std::numeric_limits<int>::max() / 2;
}

bool allows(const fourier_form& f, const core::device_info& device, int apart) {
  if (apart == in_block) return true;
  const int components = f.grid.components();
  return f.length[layer_axis] == 1 && (apart == in_own_kernel || (apart == in_cluster && components > 1 &&
                                                                  components <= device.most_cluster_blocks()));
}

/// The kernel that the last three parameters are for.
std::optional<core::launch_spec> middle_launch(const fourier_form& f, const core::device_info& device,
                                               const blocking& wanted, int apart, index_t pitch) {
  return columns_launch(f, device, wanted, apart == in_own_kernel ? inverse_job : convolve_job, pitch,
                        apart == in_cluster ? f.grid.components() : 1);
}

/// The legal blockings for a kernel, the launch model's favourite first.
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

std::vector<core::parameters> propose(const problem& task, const core::device_info& device) {
  std::vector<core::parameters> proposals;
  for (const core::parameters& lengths : propose_lengths(task.canonical())) {
    const std::optional<fourier_form> f = fourier_form::of(task.canonical(), lengths);
    if (!f || !fits(*f)) continue;
    const std::vector<blocking> rows =
        ranked(device, [&](const blocking& each) { return rows_launch(*f, device, each, true); });
    bool fits_block = false;
    for (const int apart : {in_block, in_own_kernel, in_cluster}) {
      if (!allows(*f, device, apart) || (apart == in_cluster && fits_block)) continue;
      const std::vector<blocking> columns = ranked_columns(*f, device, apart);
      if (apart == in_block) fits_block = !columns.empty();
      const auto add = [&](std::size_t row, std::size_t column) {
        if (row < rows.size() && column < columns.size())
          proposals.push_back(core::members_of(
              fused_parameters{lengths[0], lengths[1], lengths[2], apart, rows[row], columns[column]}));
      };
      for (std::size_t i = 0; i < row_choices; ++i) add(i, 0);
      for (std::size_t i = 0; i < (apart == in_block ? column_choices : column_choices / 2); ++i) add(0, i);
    }
  }
  return proposals;
}

/// The roots for each axis in turn, from the layers on.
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
  return {core::cat("roots ", core::join(f.length, "x"), ' ', core::join(largest, ",")),
          2 * sizeof(T) * (f.length[0] + f.length[1] + f.length[2]), fill};
}

/// Where each kernel finds its arrays. The workspace starts with the spectrum along rows.
struct schedule {
  fourier_form f;
  std::array<index_t, 3> roots;  ///< For each axis, in real numbers.
  bool has_column_passes;        ///< Whether kernels of their own go to and from a spectrum of padded columns.
  std::optional<multiply_step> product;
  index_t sources, fields;  ///< The bytes into the workspace of the product's input and its output.

  template <class T>
  void enqueue(std::span<const core::launch> launches, const core::call& args) const {
    const auto at = [&](index_t bytes) {
      return reinterpret_cast<T*>(static_cast<std::byte*>(args.workspace) + bytes);
    };
    const auto roots_of = [&](int axis) { return static_cast<const T*>(args.derived[1]) + roots[axis]; };
    const auto* const spectra = static_cast<const T*>(args.derived[0]);
    kernels::rows_args<T> rows{f.grid.arrays<T>(args), roots_of(column_axis), f.gain_in<T>(spectra), at(0)};
    auto next = launches.begin();
    const auto run = [&](const auto& arguments) { (*next++)(arguments, args.stream); };
    run(rows);
    if (has_column_passes) run(kernels::columns_args<T>{roots_of(row_axis), nullptr, at(0), at(sources)});
    if (product) {
      run(product->bind<T>(spectra, at(sources), at(fields)));
    } else {
      run(kernels::columns_args<T>{roots_of(has_column_passes ? layer_axis : row_axis), spectra, at(sources), nullptr});
    }
    if (has_column_passes) run(kernels::columns_args<T>{roots_of(row_axis), nullptr, at(0), at(fields)});
    if (!has_column_passes) rows.spectrum = at(fields);
    run(rows);
  }
};

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const auto p = core::from_members<fused_parameters>(values);
  const std::optional<fourier_form> legal = fourier_form::of(task.canonical(), values);
  if (!legal || !fits(*legal) || !allows(*legal, device, p.apart)) return std::nullopt;
  const fourier_form& f = *legal;
  const bool has_product = p.apart == in_own_kernel;
  std::vector launches{rows_launch(f, device, p.along_rows, false)};
  if (!launches.front()) return std::nullopt;

  schedule plan{f, {0, 2 * f.length[0], 2 * (f.length[0] + f.length[1])}, p.layers > 1 || (has_product && p.rows > 1)};
  const std::vector<blocking> passes =
      p.layers > 1 ? ranked_columns(f, device, in_own_kernel) : std::vector{p.along_columns};
  if (passes.empty()) return std::nullopt;
  const index_t pitch = padded_rows(f.grid, p.along_rows), layer = f.grid.components() * f.length[row_axis];
  const index_t column = plan.has_column_passes ? layer * f.grid.cells[layer_axis] : pitch;
  const auto bytes_of = [&](index_t stride) {
    return kernels::round_up<index_t>(2 * stride * f.kept(column_axis) * f.grid.element_bytes(),
                                      core::workspace_alignment);
  };
  plan.sources = plan.has_column_passes ? bytes_of(pitch) : 0;
  plan.fields = plan.sources + (has_product && f.summed_layers() > 1 ? bytes_of(column) : 0);
  if (has_product) plan.product.emplace(f, device, triple{layer, 1, column}, f.length[row_axis], true);

  if (plan.has_column_passes) launches.push_back(columns_launch(f, device, passes.front(), forward_job, pitch));
  launches.push_back(plan.product ? plan.product->spec : middle_launch(f, device, p.along_columns, p.apart, pitch));
  if (plan.has_column_passes) launches.push_back(columns_launch(f, device, passes.front(), inverse_job, pitch));
  launches.push_back(rows_launch(f, device, p.along_rows, true));
  core::recipe made{.workspace_bytes = static_cast<std::size_t>(plan.fields + bytes_of(column)),
                    .order = f.description()};
  for (std::optional<core::launch_spec>& each : launches) {
    if (!each) return std::nullopt;
    made.launches.push_back(std::move(*each));
  }
  core::with_real_type(f.grid.type, [&]<class T>(T) {
    made.derived = {folded_spectra(f, true),
                    roots_for<T>(f, {p.along_columns.radix, passes.front().radix, p.along_rows.radix})};
    made.enqueue = [plan](std::span<const core::launch> all, const core::call& args) { plan.enqueue<T>(all, args); };
  });
  return made;
}

}  // namespace

core::solver fused_solver() {
  return {"fused",
          1,
          kernel_sort::specialised,
          {"columns", "rows", "layers", "apart", "row_radix", "row_pairs", "row_threads", "radix", "groups", "threads"},
          core::downcasting(propose),
          core::downcasting(design)};
}

}  // namespace warpnest::ops::field
