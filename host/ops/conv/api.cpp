/// The entries of conv.hpp.
#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/conv/problem.hpp"

namespace warpnest {
namespace {

const core::constant_data& checked(const detail::kept_filter& filter, const context& where) {
  return core::constant_values::checked("conv: the filter", filter.values.get(), where, dtype::f32);
}

/// `filter` is null where w is among the views.
void one_call(const context& where, std::span<const detail::any_view> views, const layout& w,
              const core::constant_data* filter, const conv_options<float>& options) {
  const std::array<index_t, 6> numbers{options.padding,
                                       options.stride,
                                       static_cast<index_t>(options.method),
                                       static_cast<index_t>(options.workspace_limit),
                                       filter != nullptr ? w.extent(0) : -1,
                                       filter != nullptr ? w.extent(1) : -1};
  const std::string variant = core::variant_of('w', numbers);
  where.state().run_kept(variant, views, detail::erased(options, filter), [&](int alignment) {
    return std::make_shared<const ops::conv::problem>(
        conv_problem{*views.front().shape, w, *views.back().shape, options.padding, options.stride, options.method,
                     options.workspace_limit, alignment},
        filter != nullptr);
  });
}

}  // namespace

detail::kept_filter detail::make_conv_filter(const context& where, any_view w) {
  ops::conv::check_filter(*w.shape);
  if (w.shape->size() > 0 && w.data == nullptr) core::refuse("conv: w is a null pointer");
  std::vector<std::byte> packed = core::host_storage("conv: w", w.shape->size(), w.type);
  core::pack_into(packed.data(), where, w);
  return {std::make_shared<const core::constant_values>(where, w.type, std::move(packed)),
          row_major(w.shape->extent(0), w.shape->extent(1), 3, 3)};
}

std::shared_ptr<const core::plan_state> detail::plan_conv(const context& where, const kept_filter* filter,
                                                          conv_problem problem, const plan_options& options) {
  if (filter == nullptr) return where.state().plan(std::make_shared<const ops::conv::problem>(problem, false), options);
  const core::constant_data& values = checked(*filter, where);
  problem.w = filter->shape;
  auto made = where.state().plan(std::make_shared<const ops::conv::problem>(problem, true), options);
  made->derive_from(values);
  return made;
}

void detail::expect_filter(bool kept, bool given) {
  if (kept == given)
    core::refuse(given ? "conv: w came, but the plan keeps a filter of its own"
                       : "conv: no w came, and the plan was made without a filter");
}

void conv(const context& where, const view<const float>& x, const view<const float>& w, const view<float>& y,
          const conv_options<float>& options) {
  one_call(where, std::array<detail::any_view, 3>{x, w, y}, w.layout(), nullptr, options);
}

void conv(const context& where, const view<const float>& x, const conv_filter<float>& w, const view<float>& y,
          const conv_options<float>& options) {
  one_call(where, std::array<detail::any_view, 2>{x, y}, w.layout(), &checked(w.erased(), where), options);
}

}  // namespace warpnest
