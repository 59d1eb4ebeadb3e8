/// Line solves.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_line_operator {
  detail::line_operators set;
};

namespace {

void lines_entry(const request& call, const wn_line_sweep* first, int count, int axis, const wn_view& in,
                 const wn_view& out) {
  const signature takes{"lines", real_type("lines", out.type)};
  require_type("lines", in, takes.type);
  std::vector<line_sweep> sweeps;
  for (const wn_line_sweep& each : list_of(first, count, "sweeps"))
    sweeps.emplace_back(required(each.with, "lines: a sweep's operator").set, each.axis);
  const std::optional<int> variable_axis = axis == WN_NO_AXIS ? std::nullopt : std::optional(axis);
  const erased_views both(std::array{in, out});
  if (call.plans()) {
    const lines_problem problem{both.layouts[0], both.layouts[1], variable_axis, both.alignment()};
    return call.deliver(detail::plan_lines(call.where, takes.type, sweeps, problem, call.planning()), takes,
                        std::make_shared<const std::vector<line_sweep>>(sweeps));
  }
  const detail::any_options run = run_options_of(takes, call.options);
  detail::solve_lines(call.where, sweeps, both.views[0], both.views[1], {variable_axis, run.stream, run.workspace});
}

template <class T>
detail::line_operators operators_of(const context& where, std::span<const wn_line_system> given) {
  std::vector<line_system<T>> systems;
  for (const wn_line_system& each : given) {
    systems.push_back({typed<const T>("line operator", each.band),
                       is_given(each.gamma) ? std::optional(typed<const T>("line operator", each.gamma)) : std::nullopt,
                       each.positive_definite != 0 ? band_kind::positive_definite : band_kind::cholesky_factor});
  }
  return line_operator<T>(where, systems).erased();
}

}  // namespace

wn_status wn_create_line_operator(const wn_context* context, const wn_line_system* systems, int count,
                                  wn_line_operator** made) {
  return created(made, [&] {
    const std::span all = list_of(systems, count, "systems");
    return core::with_real_type(
        real_type("line operator", all.empty() ? WN_F64 : all.front().band.type),
        [&]<class T>(T) { return new wn_line_operator{operators_of<T>(context_of(context), all)}; });
  });
}

void wn_destroy_line_operator(wn_line_operator* line_operator) { delete line_operator; }

wn_status wn_solve_lines(const wn_context* context, const wn_line_sweep* sweeps, int count, int variable_axis,
                         wn_view in, wn_view out, const wn_options* options) {
  return enqueue(lines_entry, context, options, sweeps, count, variable_axis, in, out);
}

wn_status wn_plan_solve_lines(const wn_context* context, const wn_line_sweep* sweeps, int count, int variable_axis,
                              wn_view in, wn_view out, const wn_options* options, wn_plan** made) {
  return make_plan(lines_entry, context, options, made, sweeps, count, variable_axis, in, out);
}
