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

 private:
  static constexpr int all = -1;
  int bits_ = all;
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
  std::optional<layout> segments{};  ///< Of the offsets, for runs that bring them.
  dtype offset_type = dtype::i64;
  /// Makes the bits of a result depend on its terms alone: not on their order, the layout, the launch or the GPU.
  bool reproducible = false;
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but may be slower.
  int alignment = 16;
};

/// For a plan's run.
struct reduce_run_options {
  segment_offsets segments{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the one-call forms: what a plan's problem would say, and then `run_options`.
struct reduce_options {
  axis_set axes{};
  segment_offsets segments{};
  bool reproducible = false;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the forms that wait, which reduce a whole view.
struct wait_options {
  bool reproducible = false;
  stream_ref stream = nullptr;
};

namespace detail {
/// The inputs, the offsets if there are any, then the output.
class reduce_operands {
 public:
  template <class Inputs>
  reduce_operands(const Inputs& inputs, const segment_offsets& segments, any_view out) {
    if (inputs.size() > 3) throw error(errc::invalid_argument, "reduce: no reduction takes more than 3 inputs");
    for (const auto& input : inputs) views_[count_++] = input;
    if (const auto offsets = segments.erased()) views_[count_++] = *offsets;
    views_[count_++] = out;
  }

  [[nodiscard]] const any_view* data() const noexcept { return views_; }
  [[nodiscard]] std::size_t size() const noexcept { return count_; }

 private:
  any_view views_[5];
  std::size_t count_ = 0;
};

std::shared_ptr<const core::plan_state> plan_reduce(const context& where, dtype type, const reduce_problem& problem,
                                                    const plan_options& options);
void reduce(const context& where, reduce_op op, const any_view* first, std::size_t count, any_view out,
            const reduce_options& options);
inline void reduce(const context& where, reduce_op op, std::initializer_list<any_view> inputs, any_view out,
                   const reduce_options& options) {
  reduce(where, op, inputs.begin(), inputs.size(), out, options);
}

/// Lends `enqueue` the context's memory for a result, waits for the stream, and copies the result to the host.
void wait_for_result(const context& where, cudaStream_t stream, void* result, std::size_t bytes,
                     const std::function<void(void*)>& enqueue);

template <class Result>
Result reduce_and_wait(const context& where, reduce_op op, std::initializer_list<any_view> inputs,
                       const wait_options& options) {
  Result result{};
  reduce_options whole;
  whole.reproducible = options.reproducible;
  whole.stream = options.stream;
  wait_for_result(where, options.stream, &result, sizeof result, [&](void* out) {
    reduce(where, op, inputs, view<Result>(static_cast<Result*>(out), layout()), whole);
  });
  return result;
}

}  // namespace detail

/// A reduction of inputs of type `T`, planned once to run many times.
template <class T>
class reduce_plan : public plan {
 public:
  reduce_plan(const context& where, const reduce_problem& problem, const plan_options& options = {})
      : plan(detail::plan_reduce(where, dtype_of<T>, problem, options)) {}

  /// Enqueues the reduction. The views must have the planned layouts.
  template <class Out>
  void operator()(std::initializer_list<view<const T>> inputs, const Out& out,
                  const reduce_run_options& options = {}) const {
    const view typed_out(out);
    const detail::reduce_operands operands(inputs, options.segments, detail::output(typed_out));
    run(operands.data(), operands.size(), {{}, {}, options.stream, options.workspace});
  }
};

// Each reduction has two forms, which take views or mdspans. The first enqueues the work and leaves the result in
// `out`. The second waits for the stream and returns the result.

/// The sum of x. Integers wrap round.
template <class X, class Out>
void sum(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::sum, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto sum_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::sum, {view(x)}, options);
}

/// The sum of x y.
template <class X, class Y, class Out>
void dot(const context& where, const X& x, const Y& y, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::dot, {view(x), view(y)}, detail::output(view(out)), options);
}
template <class X, class Y>
auto dot_and_wait(const context& where, const X& x, const Y& y, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::dot, {view(x), view(y)}, options);
}

/// The sum of x y w.
template <class X, class Y, class W, class Out>
void weighted_dot(const context& where, const X& x, const Y& y, const W& w, const Out& out,
                  const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::weighted_dot, {view(x), view(y), view(w)}, detail::output(view(out)), options);
}
template <class X, class Y, class W>
auto weighted_dot_and_wait(const context& where, const X& x, const Y& y, const W& w, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::weighted_dot, {view(x), view(y), view(w)},
                                                        options);
}

/// The root of the sum of squares. It overflows or underflows only if the result does.
template <class X, class Out>
void norm2(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::norm2, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto norm2_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::norm2, {view(x)}, options);
}

/// The least value, or NaN if there is one.
template <class X, class Out>
void min(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::min, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto min_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::min, {view(x)}, options);
}

/// The greatest value, or NaN if there is one.
template <class X, class Out>
void max(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::max, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto max_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::max, {view(x)}, options);
}

/// The greatest absolute value, or NaN if there is one.
template <class X, class Out>
void max_abs(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::max_abs, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto max_abs_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<detail::element_of<X>>(where, reduce_op::max_abs, {view(x)}, options);
}

/// The lowest index of the least value, or of NaN. It counts through the reduced axes with the last one fastest.
template <class X, class Out>
void argmin(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::argmin, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto argmin_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<index_t>(where, reduce_op::argmin, {view(x)}, options);
}

/// The lowest index of the greatest value, or of NaN, counted likewise.
template <class X, class Out>
void argmax(const context& where, const X& x, const Out& out, const reduce_options& options = {}) {
  detail::reduce(where, reduce_op::argmax, {view(x)}, detail::output(view(out)), options);
}
template <class X>
auto argmax_and_wait(const context& where, const X& x, const wait_options& options = {}) {
  return detail::reduce_and_wait<index_t>(where, reduce_op::argmax, {view(x)}, options);
}

}  // namespace warpnest
