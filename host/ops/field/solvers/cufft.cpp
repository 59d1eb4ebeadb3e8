/// The solver that calls cuFFT. It transforms one axis at a time, in a layout where the lines that are all zero
/// padding, or that the crop would drop, lie at the end of an array and can be left out of the batch.
#include <cmath>
#include <mutex>

#include "host/ops/field/solvers.hpp"
#include "host/ops/field/solvers/spectra.hpp"
#include "host/ops/field/transform.hpp"

namespace warpnest::ops::field {
namespace {

constexpr int threads = kernels::field_threads;

/// The first array is [row][layer][sample][component][column], real and then complex in place. If the layers are
/// transformed too, the FFT along the row axis transposes it into a second, [layer][sample][component][column][row].
struct arrays {
  explicit arrays(const fourier_form& f)
      : turned(f.length[layer_axis] > 1),
        kept(f.kept(column_axis)),
        sample(kept * f.grid.components()),
        layer(sample * f.grid.samples),
        row(layer * f.grid.cells[layer_axis]),
        turned_layer(layer * f.length[row_axis]),
        complex_bytes(index_t{2} * f.grid.element_bytes()),
        first_bytes(bytes_of(row * f.length[row_axis])),
        second_bytes(turned                  ? bytes_of(turned_layer * f.length[layer_axis])
                     : f.summed_layers() > 1 ? first_bytes
                                             : 0) {}

  [[nodiscard]] index_t bytes_of(index_t count) const { return core::aligned_bytes(count * complex_bytes); }

  bool turned;
  index_t kept, sample, layer, row, turned_layer;  ///< Strides, in complex numbers.
  index_t complex_bytes, first_bytes, second_bytes;
};

/// cuFFT's plans, which planning makes and the runs share.
class transforms {
 public:
  explicit transforms(const fourier_form& f) : f_(f), at_(f) {}

  std::size_t prepare() {
    using enum transform::kind;
    const dtype type = f_.grid.type;
    const index_t lines = f_.grid.cells[row_axis] * at_.row / at_.kept, rows = f_.length[row_axis];
    const transform::side real{1, 2 * at_.kept, 2 * at_.kept}, half{1, at_.kept, at_.kept};
    const transform::side strided{at_.row, 1, rows}, spectrum = at_.turned ? transform::side{1, rows, rows} : strided;
    std::size_t bytes = 0;
    const auto make = [&](std::optional<transform>& plan, transform::kind what, int axis, index_t batch,
                          transform::side in, transform::side out) {
      if (f_.length[axis] > 1)
        bytes = std::max(bytes, plan.emplace(type, what, std::vector{f_.length[axis]}, batch, in, out).work_bytes());
    };
    make(columns_, real_forward, column_axis, lines, real, half);
    make(columns_back_, real_inverse, column_axis, lines, half, real);
    make(rows_, complex, row_axis, at_.row, strided, spectrum);
    if (at_.turned) make(rows_back_, complex, row_axis, at_.row, spectrum, strided);
    const transform::side layered{at_.turned_layer, 1, f_.length[layer_axis]};
    make(layers_, complex, layer_axis, at_.turned_layer, layered, layered);
    return bytes;
  }

  /// Convolves the padded grid in the first array. Returns the array that holds the resulting field.
  void* convolve(std::byte* first, cudaStream_t stream, const std::function<void(const void*, void*)>& multiply) {
    std::byte* const second = first + at_.first_bytes;
    std::byte* const sources = at_.turned ? second : first;
    std::byte* const fields = at_.second_bytes > 0 ? second : first;
    std::byte* const result = at_.turned ? first : fields;
    const auto run = [&](const std::optional<transform>& plan, void* in, void* out, int direction) {
      if (plan) plan->enqueue(in, out, second + at_.second_bytes, stream, direction);
    };
    if (at_.turned) {
      const index_t filled = f_.grid.cells[layer_axis] * at_.turned_layer * at_.complex_bytes;
      core::check(cudaMemsetAsync(second + filled, 0, at_.second_bytes - filled, stream), "padding the layers");
    }
    const std::scoped_lock lock(mutex_);
    run(columns_, first, first, CUFFT_FORWARD);
    run(rows_, first, sources, CUFFT_FORWARD);
    run(layers_, sources, sources, CUFFT_FORWARD);
    multiply(sources, fields);
    run(layers_, fields, fields, CUFFT_INVERSE);
    run(at_.turned ? rows_back_ : rows_, fields, result, CUFFT_INVERSE);
    run(columns_back_, result, result, CUFFT_INVERSE);
    return result;
  }

 private:
  fourier_form f_;
  arrays at_;
  std::mutex mutex_;
  std::optional<transform> columns_, columns_back_, rows_, rows_back_, layers_;
};

/// The forward and inverse FFTs along every axis.
std::vector<core::vendor_kernel> count_transforms(const fourier_form& f, const arrays& at,
                                                  const core::device_info& device) {
  const std::array<index_t, 3> numbers{at.turned_layer * f.length[layer_axis], at.row * f.length[row_axis],
                                       at.row * f.grid.cells[row_axis]};
  std::vector<core::vendor_kernel> all;
  for (int axis = 0; axis < 3; ++axis) {
    if (f.length[axis] == 1) continue;
    const int factor = largest_factor(f.length[axis]);
    const auto count = static_cast<double>(numbers[axis]);
    const bool is_strided = axis != column_axis;
    // A radix-2 butterfly takes six fused multiply-adds for its two numbers.
    core::block_counts one{.unit = core::unit_of(f.grid.type),
                           .products = 3 * count * std::log2(static_cast<double>(f.length[axis])) / device.sm_count,
                           .events = {{is_strided ? "cufft.strided_traffic" : "cufft.contiguous_traffic", 1}}};
    if (factor > 7) one.add(is_strided ? "cufft.strided_large_prime" : "cufft.contiguous_large_prime");
    if (factor > 2 && factor <= 7) one.add(is_strided ? "cufft.strided_mixed_radix" : "cufft.contiguous_mixed_radix");
    all.insert(all.end(), 2, {one, 2 * count * static_cast<double>(at.complex_bytes)});
  }
  return all;
}

core::launch_spec pass_over(const form& f, const kernels::instance& kernel, index_t points_of_sample) {
  const index_t points = f.samples * points_of_sample;
  const double bytes = static_cast<double>(points) * f.components() * f.element_bytes() + f.array_bytes() / 2;
  const index_t pieces = ceil_div<index_t>(points, threads);
  return {kernel, threads, 0,
          pieces, true,    {.bytes = bytes / static_cast<double>(pieces), .events = {{"field.pass.block", 1}}},
          bytes};
}

core::recipe recipe_of(const form& /*grid*/, const core::device_info& device, const fourier_form& f) {
  const arrays at(f);
  const index_t rows = f.length[row_axis];
  const multiply_step product =
      at.turned ? multiply_step(f, device, {at.turned_layer, 1, rows}, at.kept * rows, at.sample * rows, true)
                : multiply_step(f, device, {at.layer, at.row, 1}, at.kept, at.sample, false);
  const auto plans = std::make_shared<transforms>(f);
  const kernels::point_counter points = counter_of({f.grid.cells[layer_axis], rows, 2 * at.kept});
  const kernels::padded_samples samples = f.grid.padded_samples(2 * at.sample);
  return core::real_types::dispatch(f.grid.type, [&]<class T>(T) {
    const auto enqueue = [f, at, product, plans, points, samples](std::span<const core::launch> launches,
                                                                  const core::call& args) {
      const kernels::field_args<T> g = f.grid.bind<T>(args);
      kernels::padded_grid<T> padded{{static_cast<T*>(args.workspace), {2 * at.layer, 2 * at.row, 1}},
                                     2 * at.kept,
                                     points,
                                     f.gain_in<T>(args.derived[0])};
      launches[0].with_addresses({&g, &padded, &samples}, args.stream);
      padded.first.data = static_cast<T*>(plans->convolve(
          static_cast<std::byte*>(args.workspace), args.stream,
          [&](const void* in, void* out) { launches[1](product.bind<T>(args.derived[0], in, out), args.stream); }));
      launches[2].with_addresses({&g, &padded, &samples}, args.stream);
    };
    return core::recipe{
        .launches = {pass_over(f.grid, kernels::field_instances<T>::pad(false, f.grid.is_batch()), points.count),
                     product.spec,
                     pass_over(f.grid, kernels::field_instances<T>::crop(f.grid.is_batch()), f.grid.count())},
        .enqueue = enqueue,
        .workspace_bytes = static_cast<std::size_t>(at.first_bytes + at.second_bytes),
        .vendor_kernels = count_transforms(f, at, device),
        .prepare = [plans] { return plans->prepare(); },
        .order = f.description(),
        .derived = {folded_spectra(f, at.turned)}};
  });
}

}  // namespace

core::solver cufft_solver() {
  using P = padded_lengths;
  return core::tuned_solver<problem, P, fourier_form>{
      .name = "cufft",
      .sort = kernel_sort::general,
      .parameters = {{"columns", &P::columns}, {"rows", &P::rows}, {"layers", &P::layers}},
      .propose = [](auto& f, auto& /*device*/) { return propose_lengths(f); },
      .shape = [](auto& f, auto& /*device*/, auto& lengths) { return fourier_form::of(f, lengths); },
      .recipe = recipe_of};
}

}  // namespace warpnest::ops::field
