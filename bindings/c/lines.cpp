/// Line solves.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_line_operator : core::constant_use {};

namespace {

std::vector<core::constant_use> sweeps_of(std::span<const wn_line_sweep> given) {
  std::vector<core::constant_use> sweeps;
  for (const wn_line_sweep& each : given)
    sweeps.push_back({required(each.with, "lines: a sweep's operator").data, each.axis});
  return sweeps;
}

}  // namespace

wn_status wn_create_line_operator(const wn_context* context, const wn_line_system* systems, int count,
                                  wn_line_operator** made) {
  return created(made, [&] {
    view_reader reader;
    std::vector<detail::any_line_system> all;
    for (const wn_line_system& each : list_of(systems, count, "systems")) {
      all.push_back({reader.read(each.band), is_given(each.gamma) ? reader.read(each.gamma) : detail::any_view(),
                     each.positive_definite != 0 ? band_kind::positive_definite : band_kind::cholesky_factor});
    }
    return new wn_line_operator{detail::make_line_operators(context_of(context), all)};
  });
}

void wn_destroy_line_operator(wn_line_operator* line_operator) { delete line_operator; }

WN_OPERATION(solve_lines, (const wn_line_sweep* sweeps, int count, int variable_axis, wn_view in, wn_view out),
             detail::lines_operation(), {in, out}, sweeps_of(list_of(sweeps, count, "sweeps")), {},
             {variable_axis == WN_NO_AXIS ? detail::option::unset : variable_axis})

WN_OPERATION(solve_banded, (const wn_view* diagonals, int count, int lower, wn_view b, wn_view x, int axis),
             .op = detail::banded_operation(), .operands = {list_of(diagonals, count, "diagonals"), b, x},
             .first_options = {axis, lower})
