/// The reference results: plain loops on the host, and exact sums on the GPU.
#include <algorithm>
#include <cmath>
#include <limits>

#include "host/arrays/host_numbers.hpp"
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
      const auto factor = [&](int i) {
        const T stored = core::stored_at<T>(static_cast<const T*>(inputs.data[i]) + origin.of[1 + i] + at.of[1 + i]);
        return kernels::conjugate_if((f.conjugated >> i & 1U) != 0, kernels::converted<Number>(stored));
      };
      Number product = factor(0);
      for (int i = 1; i < f.inputs(); ++i) product = kernels::unfused_product(product, factor(i));
      action(product, at.of[0]);
    });
  }
};

/// The real and the imaginary part, or the number alone.
template <class T>
auto parts_of(T value) {
  if constexpr (kernels::is_complex<T>) {
    return std::array{value.re, value.im};
  } else {
    return std::array{value};
  }
}

/// The totals of the terms' parts, or in the first place the root of the sum of all their squares.
template <bool Squares, class T>
std::array<long double, 2> totals_of(const terms<T>& all) {
  using sum_type = kernels::accumulator<T>;
  if (all.f.reproducible) {
    using reducer = kernels::binned_reducer<kernels::part_of<sum_type>, Squares>;
    std::array states{reducer::start(), reducer::start()};
    all.template each<sum_type>([&](sum_type value, index_t) {
      for (std::size_t i = 0; const double part : parts_of(value)) reducer::add(states[Squares ? 0 : i++], {part});
    });
    return {reducer::finish(states[0]), reducer::finish(states[1])};
  }
  std::array<kernels::compensated<long double>, 2> sums{};  // Their range holds the square of any double.
  all.template each<core::precise<T>>([&](const core::precise<T>& value, index_t) {
    for (std::size_t i = 0; const long double part : parts_of(value))
      sums[Squares ? 0 : i++].add(Squares ? part * part : part);
  });
  return {Squares ? std::sqrt(sums[0].sum) : sums[0].sum, sums[1].sum};
}

/// The type in which elements are compared. Complex ones are compared by their absolute values.
template <class T>
using compared = kernels::part_of<kernels::accumulator<T>>;

template <class T>
T comparable(T value) {
  return value;
}
template <class T>
T comparable(kernels::complex<T> z) {
  return std::isnan(z.re) || std::isnan(z.im) ? std::numeric_limits<T>::quiet_NaN() : std::hypot(z.re, z.im);
}

template <class Stored, class T = compared<Stored>>
std::pair<T, index_t> extremum_of(const terms<Stored>& all) {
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
  all.template each<kernels::accumulator<Stored>>([&](auto element, index_t index) {
    T value = comparable(element);
    if (mode.absolute != 0)
      value = !limits::has_infinity && value == limits::lowest() ? limits::max() : std::abs(value);
    if (position < 0 || beats(value, best) || (!beats(best, value) && index < position)) {
      best = value;
      position = index;
    }
  });
  return {std::isnan(best) ? limits::quiet_NaN() : best, position};
}

/// The parts of one result. A long double holds any 64-bit integer.
template <class T>
std::array<long double, 2> result_of(const terms<T>& all) {
  const reduce_family family = family_of(all.f.op);
  if (family == reduce_family::arg_extremum) return {static_cast<long double>(extremum_of(all).second)};
  if (family == reduce_family::extremum) return {static_cast<long double>(extremum_of(all).first)};
  if constexpr (std::is_integral_v<T>) {
    kernels::wrapping<T> sum = 0;
    all.template each<kernels::wrapping<T>>([&](auto value, index_t) { sum += value; });
    return {static_cast<long double>(static_cast<T>(sum))};
  } else {
    return family == reduce_family::norm ? totals_of<true>(all) : totals_of<false>(all);
  }
}

template <class T>
void store_result(const terms<T>& all, void* out, index_t offset) {
  const std::array<long double, 2> result = result_of(all);
  const int parts = core::parts_in(all.f.out_type);
  core::ordered_types::dispatch(core::part_of(all.f.out_type), [&]<class Part>(Part) {
    for (int i = 0; i < parts; ++i) static_cast<Part*>(out)[parts * offset + i] = kernels::converted<Part>(result[i]);
  });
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
    const core::launch expected{kernels::reduce_checker<T>::expected().function,
                                static_cast<unsigned>(block_each ? f.results() : ceil_div<index_t>(f.results(), 256)),
                                block_each ? unsigned{kernels::reduce_expected_threads} : 256U, 0};
    expected(kernels::reduce_expected_args{core::collapse(f.outer), core::collapse(f.inner), f.bind_segments(args),
                                           f.bind_inputs(args), f.inputs(), family_of(f.op), mode_of(f.op),
                                           core::sum_epsilon(f.type),
                                           static_cast<double>(extremum_of<T>({f, {}, {{0, {}}}, {}}).first),
                                           outputs[0].value, outputs[0].tolerance},
             args.stream);
  });
}

}  // namespace warpnest::ops::reduce
