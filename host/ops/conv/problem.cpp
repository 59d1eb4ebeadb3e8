#include "host/ops/conv/problem.hpp"

#include <algorithm>
#include <limits>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::conv {
namespace {

using core::extents_text;

constexpr std::string_view supported = "only 3x3 filters are supported, with a stride of 1 and a padding of 0 or 1";

void check_filter(const layout& w) {
  if (w.rank() != 4) refuse("conv: w has rank {}, but must be (k, c, 3, 3)", w.rank());
  if (w.extent(2) != 3 || w.extent(3) != 3)
    refuse("conv: w is {}, so the filter is {}x{}, but {}", extents_text(w), w.extent(2), w.extent(3), supported);
}

void validate(const layout& x, const layout& w, const layout& y, index_t padding, index_t stride) {
  check_filter(w);
  if (stride != 1) refuse("conv: the stride is {}, but {}", stride, supported);
  if (padding != 0 && padding != 1) refuse("conv: the padding is {}, but {}", padding, supported);
  const std::string sizes =
      formatted(" (x is {}, w is {}, the padding is {})", extents_text(x), extents_text(w), padding);
  if (w.extent(1) != x.extent(1)) refuse("conv: w has {} channels, but x has {}{}", w.extent(1), x.extent(1), sizes);
  const auto result = [&](int axis) { return std::max<index_t>(0, x.extent(axis) - 2 + 2 * padding); };
  const layout wanted{{x.extent(0), w.extent(0), result(2), result(3)}, {0, 0, 0, 0}};
  if (!core::same_extents(y, wanted))
    refuse("conv: y is {}, but must be {}{}", extents_text(y), extents_text(wanted), sizes);
}

template <class T>
kernels::images<T> images_of(const layout& shape) {
  kernels::images<T> array{};
  std::ranges::copy(core::strides_of(shape), array.stride);
  return array;
}

form form_of(const core::specification& given, const layout& w) {
  const layout &x = given.operands.front().shape, &y = given.operands.back().shape;
  const auto [padding, stride, method, limit] =
      std::array{given.options[0].value, given.options[1].value, given.options[2].value, given.options[3].value};
  validate(x, w, y, padding, stride);
  return {{images_of<const float>(x), images_of<const float>(w), images_of<float>(y), x.extent(0), x.extent(1),
           w.extent(0), y.extent(2), y.extent(3), static_cast<int>(padding)},
          given.counts[1] == 0,
          static_cast<conv_method>(method),
          static_cast<std::size_t>(limit),
          given.alignment};
}

}  // namespace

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
                                    reach(g.x.stride + 1, g.channels + 16, g.rows + 64, g.columns + 64),
                                    reach(g.y.stride + 1, g.filters + 64, g.rows + 64, g.columns + 64),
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

problem::problem(core::specification given, const layout& w)
    : problem_with(std::move(given), [&](const core::specification& s) { return form_of(s, w); }), w_(w) {}

/// Counts the multiplications of the cheapest method that is allowed. Three FP16 products may replace each.
core::least_work problem::work() const {
  const double products = std::array{2.25, 4.0, 9.0}[static_cast<std::size_t>(form_.method)];
  return {form_.bytes(),
          2 * products * static_cast<double>(form_.outputs()) * static_cast<double>(form_.sizes.channels), dtype::f32,
          false, 1.5};
}

std::vector<core::constant_use> problem::sample_constants(const context& ctx) const {
  if (!form_.kept) return {};
  std::vector<std::byte> packed = core::host_storage("conv: w", w_.size(), dtype::f32);
  core::fill_with_samples(packed, dtype::f32);
  return {{std::make_shared<const kept_filter>(ctx, w_, std::move(packed))}};
}

}  // namespace warpnest::ops::conv

warpnest::detail::constant_use warpnest::detail::make_conv_filter(const context& ctx, any_view w) {
  ops::conv::check_filter(*w.shape);
  if (w.type != dtype::f32) core::refuse_type("conv: w", w.type, {dtype::f32});
  if (w.shape->size() > 0 && w.data == nullptr) core::refuse("conv: w is a null pointer");
  std::vector<std::byte> packed = core::host_storage("conv: w", w.shape->size(), w.type);
  core::pack_into(packed.data(), ctx, w);
  return {
      std::make_shared<const ops::conv::kept_filter>(ctx, row_major(core::extents_of(*w.shape)), std::move(packed))};
}
