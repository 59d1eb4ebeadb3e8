/// The reference results: plain loops on the host, and exact sums on the GPU.
#include <cmath>
#include <limits>

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {
namespace {

template <class T>
void multiply(const kernels::gemm_args<T>& g) {
  const long double alpha = g.alpha.get();
  const long double beta = g.beta.get();
  for (index_t p = 0; p < g.batch; ++p) {
    for (index_t j = 0; j < g.n; ++j) {
      for (index_t i = 0; i < g.m; ++i) {
        long double sum = 0;
        if (alpha != 0 && g.k > 0) {
          for (index_t l = 0; l < g.k; ++l) sum += static_cast<long double>(*g.at(g.a, p, i, l)) * *g.at(g.b, p, j, l);
          sum *= alpha;
        }
        T& out = *g.at(g.c, p, i, j);
        out = static_cast<T>(beta != 0 ? sum + beta * out : sum);
      }
    }
  }
}

}  // namespace

/// k / 2 + 2 bounds the error for any data. With terms of mean 0 the errors cancel enough for a constant bound, which
/// still detects a dropped term in a long sum. TF32 rounding adds 2^13 epsilons, and 3xTF32 at most 12.
double error_factor(const form& f) {
  const double of_factors = std::array{0, 12, 8200}[static_cast<std::size_t>(f.precision)];
  return std::min(static_cast<double>(f.k) / 2 + 2, 8.0) +
         of_factors * std::min(1.0, 4 / std::sqrt(static_cast<double>(f.k)));
}

void problem::run_reference(const core::call& args) const {
  core::real_types::dispatch(form_.type, [&]<class T>(T) { multiply(form_.bind<T>(args)); });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::real_types::dispatch(form_.type, [&]<class T>(T) {
    const core::launch expected =
        core::launch_over(kernels::gemm_instances<T>::expected(), form_.outputs(), kernels::gemm_simple_threads);
    expected(kernels::gemm_expected_args<T>{form_.bind<T>(args), outputs[0].value, outputs[0].tolerance,
                                            error_factor(form_) * std::numeric_limits<T>::epsilon()},
             args.stream);
  });
}

}  // namespace warpnest::ops::gemm
