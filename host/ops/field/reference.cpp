/// The reference results: the direct sum on the host, and exact sums or `usual_pipeline` on the GPU.
#include <cmath>
#include <limits>

#include "host/arrays/loops.hpp"
#include "host/ops/field/solvers.hpp"
#include "host/ops/field/usual_pipeline.hpp"

namespace warpnest::ops::field {
namespace {

/// Above `most_exact_cells`, about `sampled_cells` cells are summed exactly, and the rest are checked by FP64 FFTs.
/// In a batch that holds for each sample, once all of them have as many terms as one grid of that size.
constexpr index_t most_exact_cells = 1 << 14, sampled_cells = 251;

template <class Action>
void for_each_cell(const triple& cells, const Action& action) {
  core::for_each_place({{cells[2], {0, 0, 1}}, {cells[1], {0, 1, 0}}, {cells[0], {1, 0, 0}}},
                       [&](const kernels::offsets& at) { action(triple{at.of[0], at.of[1], at.of[2]}); });
}

/// Written from the definition, and sharing no index maths with the kernels.
template <class T>
long double weight(const kernels::table_view<T>& tables, int table, const triple& target, const triple& source) {
  const kernels::table_symmetry& symmetry = tables.symmetry;
  index_t at = table * tables.table_stride;
  int sign = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const index_t cells = tables.cells[axis], offset = target[axis] - source[axis];
    index_t distance = std::abs(offset);
    int direction = offset == 0 ? 0 : offset > 0 ? 1 : -1;
    if (symmetry.periodic[axis] != 0 && 2 * distance >= cells) {
      direction = 2 * distance == cells ? 0 : -direction;
      distance = cells - distance;
    }
    if ((symmetry.odd[axis] >> table & 1) != 0) sign *= direction;
    const bool paired = axis == layer_axis && symmetry.by_pair != 0;
    at += paired ? target[axis] * tables.target_stride + source[axis] * tables.stride[axis]
                 : distance * tables.stride[axis];
  }
  return sign == 0 ? 0 : sign * static_cast<long double>(tables.values[at]);
}

template <class T>
void sum_on_host(const form& f, const kernels::field_args<T>& g) {
  const long double alpha = g.arrays.alpha.get(), beta = g.arrays.beta.get();
  for (int p = 0; p < f.components(); ++p) {
    for_each_cell(f.cells, [&](const triple& target) {
      long double sum = 0;
      for (int q = 0; q < f.components() && alpha != 0; ++q) {
        for_each_cell(f.cells, [&](const triple& source) {
          const auto [layer, row, column] = source;
          sum += weight(g.tables, f.symmetry.table_of(p, q), target, source) * g.arrays.scale_at(layer, row, column) *
                 *g.arrays.m[q].at(layer, row, column);
        });
      }
      T& out = *g.arrays.h[p].at(target[0], target[1], target[2]);
      out = static_cast<T>(beta != 0 ? alpha * sum + beta * out : alpha * sum);
    });
  }
}

/// For random-sign terms of size at most 1. The error grows with the passes of an FFT, or the length of a direct sum.
double allowed_error(const form& f, double epsilon) {
  const auto cells = static_cast<double>(f.count()), columns = static_cast<double>(f.cells[column_axis]);
  const double chain = f.components() * columns + cells / columns;
  return epsilon * std::sqrt(f.components() * cells) * (2 * std::log2(4 * cells) + 0.5 * std::sqrt(chain));
}

/// One cell in this many is summed exactly.
index_t exact_interval(const form& f) {
  const double cells = std::sqrt(static_cast<double>(f.samples)) * static_cast<double>(f.count());
  return cells > most_exact_cells ? std::max<index_t>(1, f.count() / sampled_cells) : 1;
}

}  // namespace

void problem::run_reference(const core::call& args) const {
  core::real_types::dispatch(as_given_.type, [&]<class T>(T) {
    for (index_t sample = 0; sample < as_given_.samples && as_given_.count() > 0; ++sample)
      sum_on_host(as_given_, as_given_.bind<T>(as_given_.sample_of(args, sample)));
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  const form& f = form_;
  if (f.count() == 0) return;
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    using instances = kernels::field_instances<T>;
    kernels::field_expectation out{.allowed = allowed_error(f, std::numeric_limits<T>::epsilon()),
                                   .every = exact_interval(f)};
    std::ranges::copy(outputs, out.of);
    if (out.every > 1) {
      const kernels::field_args<T> g = f.bind<T>(args);
      usual_pipeline pipeline(f, dtype::f64, args);
      pipeline.enqueue_transforms();
      const kernels::padded_grid<double> result = pipeline.result<double>();
      launch_over(instances::crop_expected(), f.samples * f.count())
          .with_addresses({&g, &result, &pipeline.samples(), &out}, args.stream);
      core::check(cudaStreamSynchronize(args.stream), "working out the right field");
    }
    const core::launch exact =
        launch_over(instances::expected(f.components()), f.count() / out.every * kernels::field_threads);
    const kernels::sample_strides strides = f.sample_strides();
    for (index_t sample = 0; sample < f.samples; ++sample) {
      const kernels::field_args<T> g = f.bind<T>(f.sample_of(args, sample));
      for (int p = 0; p < f.components(); ++p)
        out.of[p] = {outputs[p].value + sample * strides.h[p], outputs[p].tolerance + sample * strides.h[p]};
      exact.with_addresses({&g, &out}, args.stream);
    }
  });
}

}  // namespace warpnest::ops::field
