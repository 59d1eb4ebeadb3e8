#include "host/ops/conv/problem.hpp"

#include <algorithm>
#include <limits>

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/conv/solvers.hpp"

namespace warpnest::ops::conv {
namespace {

using core::extents_text;
using core::refuse;

constexpr std::string_view supported = "only 3x3 filters are supported, with a stride of 1 and a padding of 0 or 1";

void validate(const conv_problem& given) {
  check_filter(given.w);
  if (given.method < conv_method::f4x4 || given.method > conv_method::direct)
    refuse("conv: the method is ", static_cast<int>(given.method), ", but must be f4x4, f2x2 or direct");
  if (given.stride != 1) refuse("conv: the stride is ", given.stride, ", but ", supported);
  if (given.padding != 0 && given.padding != 1) refuse("conv: the padding is ", given.padding, ", but ", supported);
  if (given.x.rank() != 4) refuse("conv: x has rank ", given.x.rank(), ", but must be (n, c, height, width)");
  const layout &x = given.x, &w = given.w;
  const std::string sizes =
      core::cat(" (x is ", extents_text(x), ", w is ", extents_text(w), ", the padding is ", given.padding, ')');
  if (w.extent(1) != x.extent(1)) refuse("conv: w has ", w.extent(1), " channels, but x has ", x.extent(1), sizes);
  const auto result = [&](int axis) { return std::max<index_t>(0, x.extent(axis) - 2 + index_t{2} * given.padding); };
  const layout wanted{{x.extent(0), w.extent(0), result(2), result(3)}, {0, 0, 0, 0}};
  if (!core::same_extents(given.y, wanted))
    refuse("conv: y is ", extents_text(given.y), ", but must be ", extents_text(wanted), sizes);
}

template <class T>
kernels::images<T> images_of(const layout& shape) {
  kernels::images<T> array{};
  std::ranges::copy(core::strides_of(shape), array.stride);
  return array;
}

}  // namespace

void check_filter(const layout& w) {
  if (w.rank() != 4) refuse("conv: w has rank ", w.rank(), ", but must be (k, c, 3, 3)");
  if (w.extent(2) != 3 || w.extent(3) != 3)
    refuse("conv: w is ", extents_text(w), ", so the filter is ", w.extent(2), 'x', w.extent(3), ", but ", supported);
}

index_t form::outputs() const {
  return std::min({sizes.batch, sizes.filters, sizes.rows, sizes.columns}) == 0
             ? 0
             : sizes.batch * sizes.filters * sizes.rows * sizes.columns;
}

bool form::has_int_offsets() const {
  const kernels::conv_args& g = sizes;
  const auto reach = [](const index_t* stride, index_t channels, index_t rows, index_t columns) {
    const auto along = [&](int axis, index_t extent) {
      return std::abs(static_cast<double>(stride[axis])) * static_cast<double>(extent);
    };
    return along(0, channels) + along(1, rows) + along(2, columns);
  };
  return !is_trivial() && std::max({static_cast<double>(g.rows * g.columns), static_cast<double>(g.channels),
                                    reach(g.x.stride + 1, g.channels + 16, g.rows + 8, g.columns + 8),
                                    reach(g.y.stride + 1, g.filters, g.rows + 8, g.columns + 8),
                                    reach(g.w.stride, g.filters, g.channels, 3) + reach(g.w.stride + 1, 0, 0, 3)}) <
                              std::numeric_limits<int>::max() / 2.0;
}

double form::input_bytes() const {
  const double border = 2 - 2 * sizes.padding;
  return 4.0 * static_cast<double>(sizes.batch) * static_cast<double>(sizes.channels) *
         (static_cast<double>(sizes.rows) + border) * (static_cast<double>(sizes.columns) + border);
}

double form::bytes() const {
  return input_bytes() + output_bytes() +
         36.0 * static_cast<double>(sizes.channels) * static_cast<double>(sizes.filters);
}

problem::problem(const conv_problem& given, bool kept)
    : core::problem({{"x", dtype::f32, given.x}, {"w", dtype::f32, given.w}, {"y", dtype::f32, given.y, true}}),
      given_(given) {
  validate(given);
  core::check_operands("conv", operands_);
  if (kept) operands_.erase(operands_.begin() + 1);
  form_ = {{images_of<const float>(given.x),
            images_of<const float>(given.w),
            images_of<float>(given.y),
            given.x.extent(0),
            given.x.extent(1),
            given.w.extent(0),
            given.y.extent(2),
            given.y.extent(3),
            given.padding,
            {},
            {}},
           kept,
           given.method,
           given.workspace_limit,
           core::checked_alignment("conv", given.alignment, dtype::f32)};
}

/// The products of the cheapest method that is allowed.
core::least_work problem::work() const {
  const double products = std::array{2.25, 4.0, 9.0}[static_cast<std::size_t>(form_.method)];
  return {form_.bytes(),
          2 * products * static_cast<double>(form_.outputs()) * static_cast<double>(form_.sizes.channels), dtype::f32};
}

std::shared_ptr<const void> problem::sample_constants(const context& where) const {
  if (!form_.kept) return {};
  std::vector<std::byte> packed = core::host_storage("conv: w", given_.w.size(), dtype::f32);
  core::fill_with_samples(packed, dtype::f32);
  return detail::constants(std::make_shared<const core::constant_values>(where, dtype::f32, std::move(packed)));
}

const core::operation& operation() {
  static const core::operation op{
      "conv",
      parse,
      {winograd_solver("winograd", "large"), winograd_solver("winograd_wide", "large_wide"),
       winograd_solver("winograd_staged", "staged"), winograd_solver("winograd_thin", "thin"), fused_solver(),
       direct_solver(), general_winograd_solver(), plain_solver()}};
  return op;
}

}  // namespace warpnest::ops::conv
