/// The reference results: plain loops in double precision, on the host and on the GPU.
#include <limits>

#include "host/arrays/loops.hpp"
#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

void problem::run_reference(const core::call& args) const {
  const kernels::conv_args g = form_.bind(args);
  const double alpha = g.alpha.get(), beta = g.beta.get();
  const index_t height = operands()[0].shape.extent(2), width = operands()[0].shape.extent(3);
  const core::loops outputs{
      {g.columns, {0, 0, 0, 1}}, {g.rows, {0, 0, 1, 0}}, {g.filters, {0, 1, 0, 0}}, {g.batch, {1, 0, 0, 0}}};
  core::for_each_place(outputs, [&](const kernels::offsets& at) {
    const auto [n, k, row, column] = at.of;
    double sum = 0;
    for (index_t term = 0; term < 9 * g.channels && alpha != 0; ++term) {
      const index_t c = term / 9, i = row + term / 3 % 3 - g.padding, j = column + term % 3 - g.padding;
      sum += static_cast<double>(*g.w.at(k, c, term / 3 % 3, term % 3)) *
             (i >= 0 && i < height && j >= 0 && j < width ? *g.x.at(n, c, i, j) : 0);
    }
    float& out = *g.y.at(n, k, row, column);
    out = static_cast<float>(beta != 0 ? alpha * sum + beta * out : alpha * sum);
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  const kernels::conv_args g = form_.bind(args);
  const kernels::conv_expectation expected{outputs[0].value, outputs[0].tolerance,
                                           error_factor(form_.method) * std::numeric_limits<float>::epsilon()};
  core::launch_over(kernels::conv_instances::expected(), form_.outputs(), kernels::conv_threads)
      .with_addresses({&g, &expected}, args.stream);
}

}  // namespace warpnest::ops::conv
