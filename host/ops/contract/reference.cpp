/// The reference results on the host, as one plain loop.
#include "host/arrays/host_numbers.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::contract {
namespace {

template <class T>
void contract_on_host(const kernels::contract_args<T>& g) {
  const core::host_epilogue epilogue(g.alpha, g.beta, g.terms > 0);
  const auto read = [](const T* element) { return core::read_precisely(element); };
  for (index_t output = 0; output < g.outputs; ++output) {
    const kernels::contract_place origin = g.place_of(output);
    core::precise<T> sum{};
    g.for_each_term(origin, 0, epilogue.reads_inputs() ? g.terms : 0, [&](const kernels::contract_place& at) {
      sum += g.inputs == 1 ? g.factor(1, at, read) : g.factor(1, at, read) * g.cofactor(at, read);
    });
    epilogue.store(g.data[0] + origin.of[0], sum);
  }
}

}  // namespace

double error_factor(const form& f) {
  double repeats = 1;  // A term that is broadcast rounds the same way each time, so those errors do not cancel.
  for (const loop& one : f.loops) repeats *= one.stride == decltype(one.stride){} ? static_cast<double>(one.extent) : 1;
  const double of_sums = core::parts_in(f.type) * (std::min(f.terms() / 2, 6 * repeats) + f.inputs);
  return f.inputs == 2 && core::is_narrow(f.type) ? std::max(of_sums, gemm::error_factor(f.type, f.terms())) : of_sums;
}

void problem::run_reference(const core::call& args) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) { contract_on_host(form_.bind<T>(args)); });
}

}  // namespace warpnest::ops::contract
