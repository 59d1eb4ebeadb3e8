#include "host/ops/update/problem.hpp"

#include "cuda/update/args.hpp"

namespace warpnest::ops::update {
namespace {

template <class T>
void axpby_on_host(const core::loops& nest, const core::call& args) {
  const long double alpha = core::typed<T>(args.alpha).get();
  const long double beta = core::typed<T>(args.beta).get();
  core::for_each_place(nest, [&](const kernels::offsets& at) {
    T& y = static_cast<T*>(args.data[1])[at.of[0]];
    y = static_cast<T>((alpha != 0 ? alpha * static_cast<const T*>(args.data[0])[at.of[1]] : 0) +
                       (beta != 0 ? beta * y : 0));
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
  const double elements = core::distinct_elements(nest_, 0) + (is_fill() ? 0 : core::distinct_elements(nest_, 1));
  return {elements * core::size_of(type()), 0, type()};
}

bool problem::reads_inputs(const core::call& args) const { return !core::is_host_zero(type(), args.alpha); }

void problem::run_reference(const core::call& args) const {
  if (!is_fill()) {
    core::real_types::dispatch(type(), [&]<class T>(T) { axpby_on_host<T>(nest_, args); });
    return;
  }
  core::number_types::dispatch(type(), [&]<class T>(T) {
    const T value = core::typed<T>(args.alpha).get();
    core::for_each_place(nest_, [&](const kernels::offsets& at) { static_cast<T*>(args.data[0])[at.of[0]] = value; });
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::number_types::dispatch(type(), [&]<class T>(T) {
    const core::launch expected =
        core::launch_over(kernels::update_instances<T>::expected(), core::count_of(nest_), kernels::update_threads);
    const T* x = is_fill() ? nullptr : static_cast<const T*>(args.data[0]);
    expected(kernels::update_expected_args<T>{core::collapse(nest_), x, outputs[0].value, outputs[0].tolerance},
             args.stream);
  });
}

}  // namespace warpnest::ops::update
