/// The entries of conv.hpp.
#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/conv/problem.hpp"

namespace warpnest {
namespace {

const core::constant_data& checked(const conv_filter& filter, const context& where) {
  return core::constant_values::checked("conv: the filter", filter.erased().get(), where, dtype::f32);
}

/// `filter` is null where w is among the views.
void one_call(const context& where, std::span<const detail::any_view> views, const layout& w,
              const core::constant_data* filter, const conv_options& options) {
  const std::array<index_t, 6> numbers{options.padding,
                                       options.stride,
                                       static_cast<index_t>(options.method),
                                       static_cast<index_t>(options.workspace_limit),
                                       filter != nullptr ? w.extent(0) : -1,
                                       filter != nullptr ? w.extent(1) : -1};
  const std::string variant = core::variant_of('w', numbers);
  where.state().run_kept(variant, views,
                         {options.alpha.erased(), options.beta.erased(), options.stream, options.workspace, filter},
                         [&](int alignment) {
                           return std::make_shared<const ops::conv::problem>(
                               conv_problem{*views.front().shape, w, *views.back().shape, options.padding,
                                            options.stride, options.method, options.workspace_limit, alignment},
                               filter != nullptr);
                         });
}

}  // namespace

conv_filter::conv_filter(const context& where, const view<const float>& w) {
  ops::conv::check_filter(w.layout());
  if (w.layout().size() > 0 && w.data() == nullptr) core::refuse("conv: w is a null pointer");
  layout_ = row_major(w.layout().extent(0), w.layout().extent(1), 3, 3);
  std::vector<std::byte> packed(core::checked_product(layout_.size(), sizeof(float)));
  if (where.kind() == context_kind::gpu) where.wait();  // Work on any stream may still be writing it.
  core::pack_into(packed.data(), w);
  values_ = std::make_shared<const core::constant_values>(where, dtype::f32, std::move(packed));
}

std::shared_ptr<const core::plan_state> detail::plan_conv(const context& where, const conv_filter* filter,
                                                          conv_problem problem, const plan_options& options) {
  if (filter == nullptr) return where.state().plan(std::make_shared<const ops::conv::problem>(problem, false), options);
  const core::constant_data& values = checked(*filter, where);
  problem.w = filter->layout();
  auto made = where.state().plan(std::make_shared<const ops::conv::problem>(problem, true), options);
  made->derive_from(values);
  return made;
}

conv_plan::conv_plan(const context& where, const conv_problem& problem, const plan_options& options)
    : plan(detail::plan_conv(where, nullptr, problem, options)) {}

conv_plan::conv_plan(const context& where, const conv_filter& filter, const conv_problem& problem,
                     const plan_options& options)
    : plan(detail::plan_conv(where, &filter, problem, options)), filter_(filter.erased()) {}

void conv_plan::operator()(const view<const float>& x, const view<const float>& w, const view<float>& y,
                           const scaled_options<float>& options) const {
  if (filter_) core::refuse("conv: w came, but the plan keeps a filter of its own");
  run({x, w, y}, detail::erased(options));
}

void conv_plan::operator()(const view<const float>& x, const view<float>& y,
                           const scaled_options<float>& options) const {
  if (!filter_) core::refuse("conv: no w came, and the plan was made without a filter");
  run({x, y}, {options.alpha.erased(), options.beta.erased(), options.stream, options.workspace, filter_.get()});
}

void conv(const context& where, const view<const float>& x, const view<const float>& w, const view<float>& y,
          const conv_options& options) {
  one_call(where, std::array<detail::any_view, 3>{x, w, y}, w.layout(), nullptr, options);
}

void conv(const context& where, const view<const float>& x, const conv_filter& w, const view<float>& y,
          const conv_options& options) {
  one_call(where, std::array<detail::any_view, 2>{x, y}, w.layout(), &checked(w, where), options);
}

}  // namespace warpnest
