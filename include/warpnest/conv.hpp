/// 3x3 convolutions in FP32, as neural networks have them:
/// `y(n, k, i, j) = Σ w(k, c, r, s) x(n, c, i + r - padding, j + s - padding)`.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include <algorithm>
#include <limits>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The least accurate algorithm that a plan may use. It uses a more accurate one where that is faster.
enum class conv_method {
  f4x4,    ///< Winograd's F(4x4, 3x3).
  f2x2,    ///< Winograd's F(2x2, 3x3).
  direct,  ///< The sum as it is written.
};

/// In bytes.
inline constexpr std::size_t default_conv_workspace = std::size_t{1} << 30U;

/// The axes are in this order whatever the strides, so NHWC is a permuted view.
struct conv_problem {
  layout x{};       ///< (n, c, height, width).
  layout w{};       ///< (k, c, 3, 3). A plan with a `conv_filter` takes it from there.
  layout y{};       ///< (n, k, height - 2 + 2 padding, width - 2 + 2 padding).
  int padding = 0;  ///< Zero padding around each image: 0 or 1.
  int stride = 1;   ///< No other is supported.
  conv_method method = conv_method::f4x4;
  std::size_t workspace_limit = default_conv_workspace;  ///< The batch is split to fit in this many bytes.
  /// The pointers' expected alignment in bytes. A run on less aligned pointers is correct, but slower.
  int alignment = 16;
};

/// For the one-call form: the options of `conv_problem`, then those of `scaled_options`.
template <class T>
struct conv_options {
  int padding = 0;
  int stride = 1;
  conv_method method = conv_method::f4x4;
  std::size_t workspace_limit = default_conv_workspace;
  scalar<T> alpha = 1;
  scalar<T> beta = 0;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {

const core::operation& conv_operation();
constant_use make_conv_filter(const context& ctx, any_view w);

/// For a `conv_problem` or `conv_options`. The filter is the second operand, or else constant data.
template <class Options>
request conv_request(const operand_list& operands, const Options& given, std::vector<constant_use> filter = {}) {
  const std::size_t limit = std::min<std::size_t>(given.workspace_limit, std::numeric_limits<index_t>::max());
  return {conv_operation(), operands, {given.padding, given.stride, given.method, limit}, std::move(filter)};
}

}  // namespace detail

/// A filter, copied when it is made and transformed only once. It is immutable and cheap to copy.
template <class T>
class conv_filter {
  static_assert(std::is_same_v<T, float>, "a convolution is of floats");

 public:
  /// `w` is (k, c, 3, 3), in host or device memory.
  conv_filter(const context& ctx, const view<const T>& w)
      : copy_(detail::make_conv_filter(ctx, w)), layout_(row_major(w.layout().extent(0), w.layout().extent(1), 3, 3)) {}

  /// The layout of the copy, which is contiguous.
  [[nodiscard]] const warpnest::layout& layout() const noexcept { return layout_; }
  [[nodiscard]] const detail::constant_use& erased() const noexcept { return copy_; }

 private:
  detail::constant_use copy_;
  warpnest::layout layout_;
};

/// A convolution planned once, to run many times: `y = alpha * sum + beta * y`.
template <class T>
class conv_plan : public plan {
  static_assert(std::is_same_v<T, float>, "a convolution is of floats");

 public:
  /// For a filter that is passed to each run.
  conv_plan(const context& ctx, const conv_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::conv_request({problem.x, problem.w, problem.y}, problem), {dtype_of<T>, problem.alignment},
             options) {}
  /// For runs with this filter, which it keeps.
  conv_plan(const context& ctx, const conv_filter<T>& filter, const conv_problem& problem,
            const plan_options& options = {})
      : plan(ctx, detail::conv_request({problem.x, std::nullopt, problem.y}, problem, {filter.erased()}),
             {dtype_of<T>, problem.alignment}, options) {}

  /// These enqueue the convolution. The views must have the planned layouts.
  void operator()(const view<const T>& x, const view<const T>& w, const view<T>& y,
                  const scaled_options<T>& options = {}) const {
    run(detail::operand_list(x, w, y), detail::erased(options));
  }
  void operator()(const view<const T>& x, const view<T>& y, const scaled_options<T>& options = {}) const {
    run(detail::operand_list(x, std::nullopt, y), detail::erased(options));
  }
};

/// These enqueue a convolution. The first call with these layouts and options plans it, and the context keeps the plan.
inline void conv(const context& ctx, const view<const float>& x, const view<const float>& w, const view<float>& y,
                 const conv_options<float>& options = {}) {
  detail::run(ctx, detail::conv_request({x, w, y}, options), detail::erased(options));
}
inline void conv(const context& ctx, const view<const float>& x, const conv_filter<float>& w, const view<float>& y,
                 const conv_options<float>& options = {}) {
  detail::run(ctx, detail::conv_request({x, std::nullopt, y}, options, {w.erased()}), detail::erased(options));
}

}  // namespace warpnest
