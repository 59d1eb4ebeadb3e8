/// The reference results: plain loops on the host, and exact sums on the GPU.
#include <cmath>

#include "host/arrays/host_numbers.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {
namespace {

template <class T>
void multiply(const kernels::gemm_args<T>& g) {
  const core::host_epilogue epilogue(g.alpha, g.beta, g.k > 0);
  for (index_t p = 0; p < g.batch; ++p) {
    for (index_t j = 0; j < g.n; ++j) {
      for (index_t i = 0; i < g.m; ++i) {
        core::precise<T> sum{};
        for (index_t l = 0; l < g.k && epilogue.reads_inputs(); ++l) {
          sum += core::read_precisely(g.at(g.a, p, i, l), g.conjugate_a) *
                 core::read_precisely(g.at(g.b, p, j, l), g.conjugate_b);
        }
        epilogue.store(g.at(g.c, p, i, j), sum);
      }
    }
  }
}

}  // namespace

/// k / 2 + 2 bounds the error for any data. With terms of mean 0 the errors cancel enough for a constant bound, which
/// still detects a dropped term in a long sum. Tensor cores truncate the sums of 16-bit products, so those errors are
/// twice as large and do not cancel.
double error_factor(dtype type, double k) {
  if (core::is_narrow(type)) return std::min(k + 2, 8 + std::sqrt(k));
  return std::min(core::parts_in(type) * k / 2 + 2, 8.0);
}

/// TF32 rounding adds 2^13 epsilons, and 3xTF32 at most 12.
double error_factor(const form& f) {
  const auto k = static_cast<double>(f.k);
  const double of_factors = std::array{0, 12, 8200}[static_cast<std::size_t>(f.precision)];
  return error_factor(f.type, k) + of_factors * std::min(1.0, 4 / std::sqrt(k));
}

void problem::run_reference(const core::call& args) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) { multiply(form_.bind<T>(args)); });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) {
    const core::launch expected =
        core::launch_over(kernels::gemm_instances<T>::expected(), form_.outputs(), kernels::gemm_simple_threads);
    expected(kernels::gemm_expected_args<T>{form_.bind<T>(args), outputs[0].value, outputs[0].tolerance,
                                            error_factor(form_) * core::sum_epsilon(form_.type)},
             args.stream);
  });
}

}  // namespace warpnest::ops::gemm
