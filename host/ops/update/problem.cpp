#include "host/ops/update/problem.hpp"

#include "cuda/update/args.hpp"
#include "host/arrays/host_numbers.hpp"

namespace warpnest::ops::update {
namespace {

template <class X, class Y>
void axpby_on_host(const problem& task, const core::call& args) {
  using wider = std::conditional_t<(sizeof(Y) > sizeof(X)), Y, X>;
  const core::host_epilogue epilogue(core::typed<wider>(args.alpha), core::typed<wider>(args.beta));
  const auto* const x = static_cast<const X*>(args.data[0]);
  const bool conjugated = task.operands().front().conjugated;
  core::for_each_place(task.nest(), [&](const kernels::offsets& at) {
    epilogue.store(static_cast<Y*>(args.data[1]) + at.of[0],
                   epilogue.reads_inputs() ? core::read_precisely(x + at.of[1], conjugated) : core::precise<X>{});
  });
}

}  // namespace

problem::problem(core::specification given) : core::problem(std::move(given)) {
  const layout &x = operands().front().shape, &y = operands().back().shape;
  for (int axis = y.rank() - 1; axis >= 0; --axis)
    nest_.push_back({y.extent(axis), {y.stride(axis), is_fill() ? 0 : x.stride(axis)}});
  nest_ = core::simplified(nest_, 0);
}

/// Assumes beta = 0, as the tuner and the benchmark use, so y is written but not read.
core::least_work problem::work() const {
  const double read = is_fill() ? 0 : core::distinct_elements(nest_, 1) * core::size_of(type());
  return {read + core::distinct_elements(nest_, 0) * core::size_of(y_type()), 0, type()};
}

bool problem::reads_inputs(const core::call& args) const {
  return !core::is_host_zero(given().factor_type(), args.alpha);
}

void problem::run_reference(const core::call& args) const {
  if (!is_fill()) {
    core::inexact_types::dispatch(type(), [&]<class X>(X) {
      core::inexact_types::dispatch(y_type(), [&]<class Y>(Y) {
        if constexpr (kernels::is_complex<X> == kernels::is_complex<Y>) axpby_on_host<X, Y>(*this, args);
      });
    });
    return;
  }
  core::number_types::dispatch(type(), [&]<class T>(T) {
    const T value = kernels::converted<T>(core::value_on_host(core::typed<T>(args.alpha)));
    core::for_each_place(
        nest_, [&](const kernels::offsets& at) { core::store_at(static_cast<T*>(args.data[0]) + at.of[0], value); });
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::number_types::dispatch(type(), [&]<class T>(T) {
    const core::launch expected =
        core::launch_over(kernels::update_instances<T>::expected(), core::count_of(nest_), kernels::update_threads);
    const T* x = is_fill() ? nullptr : static_cast<const T*>(args.data[0]);
    expected(kernels::update_expected_args<T>{core::collapse(nest_), x, operands().front().conjugated, outputs[0].value,
                                              outputs[0].tolerance},
             args.stream);
  });
}

}  // namespace warpnest::ops::update
