/// Convolutions.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_conv_filter {
  conv_filter<float> values;
};

namespace {

const signature takes{"conv", dtype::f32, scaling::alpha_and_beta};

conv_options<float> options_of(const request& call) {
  const scaled_options<float> run = call.scaled<float>(takes);
  return {call.options.padding,
          1,
          enumerator<conv_method>(call.options.method, 3, "conv: the method"),
          call.options.workspace_limit > 0 ? call.options.workspace_limit : default_conv_workspace,
          run.alpha,
          run.beta,
          run.stream,
          run.workspace};
}

conv_problem problem_of(const conv_options<float>& options, const layout& x, const layout& w, const layout& y,
                        int alignment) {
  return {x, w, y, options.padding, options.stride, options.method, options.workspace_limit, alignment};
}

void conv_entry(const request& call, const wn_view& x, const wn_view& w, const wn_view& y) {
  const auto input = typed<const float>("conv", x), filter = typed<const float>("conv", w);
  const auto output = typed<float>("conv", y);
  if (!call.plans()) return conv(call.where, input, filter, output, options_of(call));
  const conv_problem problem =
      problem_of(options_of(call), input.layout(), filter.layout(), output.layout(), alignment_of({x, w, y}));
  call.deliver(detail::plan_conv(call.where, nullptr, problem, call.planning()), takes);
}

void kept_filter_entry(const request& call, const wn_view& x, const wn_conv_filter* w, const wn_view& y) {
  const conv_filter<float>& filter = required(w, "conv: the filter").values;
  const auto input = typed<const float>("conv", x);
  const auto output = typed<float>("conv", y);
  if (!call.plans()) return conv(call.where, input, filter, output, options_of(call));
  const conv_problem problem = problem_of(options_of(call), input.layout(), {}, output.layout(), alignment_of({x, y}));
  call.deliver(detail::plan_conv(call.where, &filter.erased(), problem, call.planning()), takes,
               filter.erased().values);
}

}  // namespace

wn_status wn_create_conv_filter(const wn_context* context, wn_view w, wn_conv_filter** made) {
  return created(made, [&] { return new wn_conv_filter{{context_of(context), typed<const float>("conv", w)}}; });
}

void wn_destroy_conv_filter(wn_conv_filter* filter) { delete filter; }

wn_status wn_conv(const wn_context* context, wn_view x, wn_view w, wn_view y, const wn_options* options) {
  return enqueue(conv_entry, context, options, x, w, y);
}

wn_status wn_plan_conv(const wn_context* context, wn_view x, wn_view w, wn_view y, const wn_options* options,
                       wn_plan** made) {
  return make_plan(conv_entry, context, options, made, x, w, y);
}

wn_status wn_conv_with_filter(const wn_context* context, wn_view x, const wn_conv_filter* w, wn_view y,
                              const wn_options* options) {
  return enqueue(kept_filter_entry, context, options, x, w, y);
}

wn_status wn_plan_conv_with_filter(const wn_context* context, wn_view x, const wn_conv_filter* w, wn_view y,
                                   const wn_options* options, wn_plan** made) {
  return make_plan(kept_filter_entry, context, options, made, x, w, y);
}
