/// The reference results: plain loops on the host, and exact sums on the GPU.
#include <algorithm>
#include <cmath>
#include <limits>

#include "host/ops/reduce/problem.hpp"
#include "host/support/text.hpp"
#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::ops::reduce {
namespace {

using kernels::offsets;
using kernels::reduce_family;

/// The terms of one result.
template <class T>
struct terms {
  const form& f;
  kernels::reduce_inputs inputs;
  const core::loops& nest;
  offsets origin;

  /// Calls `action` with the product of the inputs, computed as a `Number`, and with its index.
  template <class Number, class Action>
  void each(const Action& action) const {
    core::for_each_place(nest, [&](const offsets& at) {
      Number product = 1;
      for (int i = 0; i < f.inputs(); ++i) {
        product *= static_cast<Number>(static_cast<const T*>(inputs.data[i])[origin.of[1 + i] + at.of[1 + i]]);
      }
      action(product, at.of[0]);
    });
  }
};

template <class Reducer, class T>
T binned_sum(const terms<T>& all) {
  typename Reducer::running state = Reducer::start();
  all.template each<T>([&](T value, index_t) { Reducer::add(state, {static_cast<double>(value)}); });
  return Reducer::finish(state);
}

template <class T>
T sum_of(const terms<T>& all) {
  if constexpr (std::is_integral_v<T>) {
    kernels::wrapping<T> sum = 0;
    all.template each<kernels::wrapping<T>>([&](auto value, index_t) { sum += value; });
    return static_cast<T>(sum);
  } else {
    const bool norm = all.f.op == reduce_op::norm2;
    if (all.f.reproducible)
      return norm ? binned_sum<kernels::binned_reducer<T, true>>(all)
                  : binned_sum<kernels::binned_reducer<T, false>>(all);
    kernels::compensated<long double> sum{};  // Its range holds the square of any double.
    all.template each<long double>([&](long double value, index_t) { sum.add(norm ? value * value : value); });
    return static_cast<T>(norm ? std::sqrt(sum.sum) : sum.sum);
  }
}

template <class T>
std::pair<T, index_t> extremum_of(const terms<T>& all) {
  using limits = std::numeric_limits<T>;
  const kernels::extremum_mode mode = mode_of(all.f.op);
  const bool signed_zeros = !gives_index(all.f.op);
  const auto beats = [&](T x, T y) {
    if (std::isnan(x) || std::isnan(y)) return !std::isnan(y);
    if (mode.least != 0) std::swap(x, y);
    return x > y || (signed_zeros && x == y && std::signbit(y) && !std::signbit(x));
  };
  T best = mode.absolute != 0 ? 0 : mode.least != 0 ? limits::max() : limits::lowest();
  if constexpr (limits::has_infinity) best = mode.absolute != 0 ? 0 : best * limits::infinity();
  index_t position = -1;
  all.template each<T>([&](T value, index_t index) {
    if (mode.absolute != 0)
      value = !limits::has_infinity && value == limits::lowest() ? limits::max() : std::abs(value);
    if (position < 0 || beats(value, best) || (!beats(best, value) && index < position)) {
      best = value;
      position = index;
    }
  });
  return {std::isnan(best) ? limits::quiet_NaN() : best, position};
}

template <class T>
void store_result(const terms<T>& all, void* out, index_t offset) {
  const reduce_family family = family_of(all.f.op);
  if (family == reduce_family::arg_extremum) {
    static_cast<index_t*>(out)[offset] = extremum_of(all).second;
  } else {
    static_cast<T*>(out)[offset] = family == reduce_family::extremum ? extremum_of(all).first : sum_of(all);
  }
}

template <class T>
void reduce_on_host(const form& f, const core::call& args) {
  void* const out = args.data[f.out_operand()];
  if (!f.segments) {
    core::for_each_place(
        f.outer, [&](const offsets& at) { store_result<T>({f, f.bind_inputs(args), f.inner, at}, out, at.of[0]); });
    return;
  }
  const kernels::segment_geometry g = f.bind_segments(args);
  // The GPU kernels cannot check the offsets cheaply, so the reference context must catch bad ones.
  for (index_t s = 0; s < g.segments; ++s) {
    if (g.bound(s + 1) < g.bound(s))
      refuse("{}: the offsets must never decrease, but offset {} is below offset {}",
             op_names[static_cast<std::size_t>(f.op)], s + 1, s);
  }
  core::loops segment = f.inner;
  for (index_t s = 0; s < g.segments; ++s) {
    segment.front().extent = g.bound(s + 1) - g.bound(s);
    store_result<T>({f, f.bind_inputs(args), segment, offsets{}.plus(g.stride, g.bound(s))}, out, s * g.stride.of[0]);
  }
}

}  // namespace

void problem::run_reference(const core::call& args) const {
  if (!form_.custom) {
    core::number_types::dispatch(form_.type, [&]<class T>(T) { reduce_on_host<T>(form_, args); });
    return;
  }
  const detail::callers_objects& objects = *args.lambdas;
  if (objects.on_host == nullptr) {
    refuse("{}: the reference context needs lambdas that are __host__ __device__",
           form_.is_nest() ? "nest" : "transform_reduce");
  }
  objects.on_host(objects, form_.results(), form_.length(), args.data[0]);
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  const form& f = form_;
  if (f.results() == 0) return;
  const bool block_each = f.length() / (f.segments ? f.results() : 1) >= 2048;
  core::number_types::dispatch(f.type, [&]<class T>(T) {
    const core::launch expected{kernels::reduce_instances<T>::expected().function,
                                static_cast<unsigned>(block_each ? f.results() : ceil_div<index_t>(f.results(), 256)),
                                block_each ? 1024U : 256U, 0};
    expected(kernels::reduce_expected_args{core::collapse(f.outer), core::collapse(f.inner), f.bind_segments(args),
                                           f.bind_inputs(args), f.inputs(), family_of(f.op), mode_of(f.op),
                                           std::numeric_limits<T>::epsilon(),
                                           static_cast<double>(extremum_of<T>({f, {}, {{0, {}}}, {}}).first),
                                           outputs[0].value, outputs[0].tolerance},
             args.stream);
  });
}

}  // namespace warpnest::ops::reduce
