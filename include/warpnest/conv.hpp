/// 3x3 convolutions in FP32, as neural networks have them:
/// `y(n, k, i, j) = Σ w(k, c, r, s) x(n, c, i + r - padding, j + s - padding)`.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// From the least accurate on. A plan uses a more accurate one than it is allowed where that is faster.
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
  int padding = 0;  ///< Zeros round each image: 0 or 1.
  int stride = 1;   ///< No other is supported.
  conv_method method = conv_method::f4x4;
  std::size_t workspace_limit = default_conv_workspace;  ///< The batch goes in pieces that fit in this many bytes.
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but slower.
  int alignment = 16;
};

/// For the one-call form: what a plan's problem would say, and then `scaled_options`.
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

/// A packed copy of a filter.
struct kept_filter {
  constants values;
  layout shape;
};

kept_filter make_conv_filter(const context& where, any_view w);

/// `filter` is null where each run brings one.
std::shared_ptr<const core::plan_state> plan_conv(const context& where, const kept_filter* filter, conv_problem problem,
                                                  const plan_options& options);

void expect_filter(bool kept, bool given);

}  // namespace detail

/// A filter, copied when it is made and transformed only once. It is immutable and cheap to copy.
template <class T>
class conv_filter {
  static_assert(std::is_same_v<T, float>, "a convolution is of floats");

 public:
  /// `w` is (k, c, 3, 3), in host or device memory.
  conv_filter(const context& where, const view<const T>& w) : copy_(detail::make_conv_filter(where, w)) {}

  /// Of the copy, which is packed.
  [[nodiscard]] const warpnest::layout& layout() const noexcept { return copy_.shape; }
  [[nodiscard]] const detail::kept_filter& erased() const noexcept { return copy_; }

 private:
  detail::kept_filter copy_;
};

/// A convolution planned once, to run many times: `y = alpha * sum + beta * y`.
template <class T>
class conv_plan : public plan {
  static_assert(std::is_same_v<T, float>, "a convolution is of floats");

 public:
  /// For runs that each bring a filter.
  conv_plan(const context& where, const conv_problem& problem, const plan_options& options = {})
      : plan(detail::plan_conv(where, nullptr, problem, options)) {}
  /// For runs with this filter, which it keeps.
  conv_plan(const context& where, const conv_filter<T>& filter, const conv_problem& problem,
            const plan_options& options = {})
      : plan(detail::plan_conv(where, &filter.erased(), problem, options)), filter_(filter.erased().values) {}

  /// These enqueue the convolution. The views must have the planned layouts.
  void operator()(const view<const T>& x, const view<const T>& w, const view<T>& y,
                  const scaled_options<T>& options = {}) const {
    detail::expect_filter(filter_ != nullptr, true);
    run({x, w, y}, detail::erased(options));
  }
  void operator()(const view<const T>& x, const view<T>& y, const scaled_options<T>& options = {}) const {
    detail::expect_filter(filter_ != nullptr, false);
    run({x, y}, detail::erased(options, filter_.get()));
  }

 private:
  detail::constants filter_;
};

/// These enqueue a convolution. The first call with these layouts and options plans it, and the context keeps the plan.
void conv(const context& where, const view<const float>& x, const view<const float>& w, const view<float>& y,
          const conv_options<float>& options = {});
void conv(const context& where, const view<const float>& x, const conv_filter<float>& w, const view<float>& y,
          const conv_options<float>& options = {});

}  // namespace warpnest
