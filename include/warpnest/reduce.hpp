/// Reductions of whole views, of some of their axes, or of segments.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// `dot` takes two inputs and `weighted_dot` three. `argmin` and `argmax` give an `index_t`.
enum class reduce_op { sum, dot, weighted_dot, norm2, min, max, max_abs, argmin, argmax };

/// The axes to reduce, such as `{0, 2}`. Those that are left make the output, in their order.
class axis_set {
 public:
  /// All axes.
  axis_set() = default;
  axis_set(std::initializer_list<int> axes) : axis_set(std::vector<int>(axes)) {}
  /// An empty vector reduces no axis.
  axis_set(const std::vector<int>& axes);

  /// Whether it stands for all axes, however many there are.
  [[nodiscard]] bool is_all() const noexcept { return bits_ == all; }
  /// Whether that axis is reduced.
  [[nodiscard]] bool contains(int axis) const noexcept { return (bits_ >> axis & 1) != 0; }
  [[nodiscard]] detail::option erased() const noexcept { return is_all() ? detail::option::unset : bits_; }

 private:
  static constexpr index_t all = -1;
  index_t bits_ = all;
};

/// The bounds of the segments of a one-axis input: segment `s` is its elements from `offsets[s]` to before
/// `offsets[s + 1]`. They are 32- or 64-bit integers in the context's memory, and never decrease.
class segment_offsets {
 public:
  /// No segments.
  segment_offsets() = default;
  template <class Offset>
  segment_offsets(const view<Offset>& offsets)
      : data_(offsets.data()), type_(dtype_of<Offset>), layout_(offsets.layout()) {
    static_assert(std::is_integral_v<Offset>, "offsets must be integers");
  }

  [[nodiscard]] std::optional<detail::any_view> erased() const {
    return layout_ ? std::optional(detail::any_view(data_, type_, *layout_)) : std::nullopt;
  }

 private:
  const void* data_ = nullptr;
  dtype type_ = dtype::i64;
  std::optional<layout> layout_;
};

/// A reduction and its layouts.
struct reduce_problem {
  reduce_op op = reduce_op::sum;
  std::vector<layout> inputs{};  ///< All with the same extents.
  layout out{};                  ///< The axes that are left. Axes of extent 1 may be added or left out.
  axis_set axes{};
  std::optional<layout> segments{};  ///< The layout of the offsets, for a segmented reduction.
  dtype offset_type = dtype::i64;
  /// Makes results bitwise reproducible, whatever the order of the terms, the layout, the launch or the GPU.
  bool reproducible = false;
  /// The pointers' expected alignment in bytes. A run on less aligned pointers is correct, but may be slower.
  int alignment = 16;
  std::vector<int> conjugated{};    ///< The positions, from 0, of the inputs that the runs take `conjugated()`.
  std::optional<dtype> out_type{};  ///< `dtype::f32`, for 16-bit inputs whose results are to be FP32.
};

/// For a plan's run.
struct reduce_run_options {
  segment_offsets segments{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the one-call forms: the options of `reduce_problem`, then those of `run_options`.
struct reduce_options {
  axis_set axes{};
  segment_offsets segments{};
  bool reproducible = false;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the `_and_wait` functions, which reduce a whole view.
struct wait_options {
  bool reproducible = false;
  stream_ref stream = nullptr;
};

namespace detail {
const core::operation& reduce_operation(reduce_op op);

inline request request_for(const reduce_problem& p) {
  const auto offsets = p.segments ? std::optional(any_view(nullptr, p.offset_type, *p.segments)) : std::nullopt;
  const any_view out(nullptr, p.out_type.value_or(dtype::byte), p.out);
  return conjugating({reduce_operation(p.op), {p.inputs, offsets, out}, {p.axes.erased(), p.reproducible}},
                     p.conjugated);
}

inline void reduce(const context& ctx, reduce_op op, std::initializer_list<any_view> inputs, any_view out,
                   const reduce_options& options) {
  run(ctx,
      {reduce_operation(op), {inputs, options.segments.erased(), out}, {options.axes.erased(), options.reproducible}},
      {{}, {}, options.stream, options.workspace});
}

/// Calls `enqueue` with temporary memory for a result, synchronises the stream, and copies the result to the host.
void wait_for_result(const context& ctx, cudaStream_t stream, void* result, std::size_t bytes,
                     const std::function<void(void*)>& enqueue);

template <class X>
using total_of = sum_type<element_of<X>>;
template <class X>
using magnitude_of = real_type<element_of<X>>;

template <class Result>
Result reduce_and_wait(const context& ctx, reduce_op op, std::initializer_list<any_view> inputs,
                       const wait_options& options) {
  Result result{};
  reduce_options whole;
  whole.reproducible = options.reproducible;
  whole.stream = options.stream;
  wait_for_result(ctx, options.stream, &result, sizeof result, [&](void* out) {
    reduce(ctx, op, inputs, view<Result>(static_cast<Result*>(out), layout()), whole);
  });
  return result;
}

}  // namespace detail

/// A reduction of inputs of type `T`, planned once to run many times.
template <class T>
class reduce_plan : public plan {
 public:
  reduce_plan(const context& ctx, const reduce_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::request_for(problem), {dtype_of<T>, problem.alignment}, options) {}

  /// Enqueues the reduction. The views must have the planned layouts.
  template <class Out>
  void operator()(std::initializer_list<view<const T>> inputs, const Out& out,
                  const reduce_run_options& options = {}) const {
    run(detail::operand_list(inputs, options.segments.erased(), detail::output(view(out))),
        {{}, {}, options.stream, options.workspace});
  }
};

// Each reduction has two forms, which take views or mdspans. The first enqueues the work and leaves the result in
// `out`. The second waits for the stream and returns the result. For 16-bit inputs, `out` has their type or is a
// `float`, and a returned result is a `float`.

/// The sum of x. Integer overflow wraps around.
template <class X, class Out>
void sum(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::sum, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `sum`.
template <class X>
auto sum_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::total_of<X>>(ctx, reduce_op::sum, {view(x)}, options);
}

/// The sum of conj(x) y, as in `cublasZdotc` and `numpy.vdot`. For the sum of x y, pass `x.conjugated()`.
template <class X, class Y, class Out>
void dot(const context& ctx, const X& x, const Y& y, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::dot, {view(x), view(y)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `dot`.
template <class X, class Y>
auto dot_and_wait(const context& ctx, const X& x, const Y& y, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::total_of<X>>(ctx, reduce_op::dot, {view(x), view(y)}, options);
}

/// The sum of conj(x) y w.
template <class X, class Y, class W, class Out>
void weighted_dot(const context& ctx, const X& x, const Y& y, const W& w, const Out& out,
                  const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::weighted_dot, {view(x), view(y), view(w)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `weighted_dot`.
template <class X, class Y, class W>
auto weighted_dot_and_wait(const context& ctx, const X& x, const Y& y, const W& w, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::total_of<X>>(ctx, reduce_op::weighted_dot, {view(x), view(y), view(w)},
                                                      options);
}

/// The Euclidean norm, which is real. It overflows or underflows only if the result does.
template <class X, class Out>
void norm2(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::norm2, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `norm2`.
template <class X>
auto norm2_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::magnitude_of<X>>(ctx, reduce_op::norm2, {view(x)}, options);
}

/// The minimum, or NaN if any element is NaN.
template <class X, class Out>
void min(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::min, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `min`.
template <class X>
auto min_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::total_of<X>>(ctx, reduce_op::min, {view(x)}, options);
}

/// The maximum, or NaN if any element is NaN.
template <class X, class Out>
void max(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::max, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `max`.
template <class X>
auto max_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::total_of<X>>(ctx, reduce_op::max, {view(x)}, options);
}

/// The maximum absolute value, which is real, or NaN if any element is NaN. It is the one extremum for complex inputs.
template <class X, class Out>
void max_abs(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::max_abs, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `max_abs`.
template <class X>
auto max_abs_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::magnitude_of<X>>(ctx, reduce_op::max_abs, {view(x)}, options);
}

/// The index of the first minimum, or of the first NaN. It is a row-major index over the reduced axes.
template <class X, class Out>
void argmin(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::argmin, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `argmin`.
template <class X>
auto argmin_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<index_t>(ctx, reduce_op::argmin, {view(x)}, options);
}

/// The index of the first maximum, or of the first NaN, counted likewise.
template <class X, class Out>
void argmax(const context& ctx, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(ctx, reduce_op::argmax, {view(x)}, detail::output(view(out)), options);
}
/// Waits for the stream, and returns the result of `argmax`.
template <class X>
auto argmax_and_wait(const context& ctx, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<index_t>(ctx, reduce_op::argmax, {view(x)}, options);
}

}  // namespace warpnest
