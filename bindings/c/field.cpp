/// Field sums.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_field_tables {
  detail::constants set;
};

namespace {

void field_entry(const request& call, const wn_field_tables* handle, const wn_view* m, const wn_view* h,
                 int components) {
  const detail::constants& tables = required(handle, "field: the set of tables").set;
  const std::span sources = list_of(m, components, "m"), targets = list_of(h, components, "h");
  const signature takes{"field", tables->type, scaling::alpha_and_beta, &wn_options::scale, targets.size()};
  core::with_real_type(takes.type, [&]<class T>(T) {
    const scaled_options<T> run = call.scaled<T>(takes);
    const wn_view& scale = call.options.scale;
    const field_options<T> options{is_given(scale) ? std::optional(typed<const T>("field", scale)) : std::nullopt,
                                   run.alpha, run.beta, run.stream, run.workspace};
    const std::vector inputs = typed<const T>("field", sources);
    const std::vector outputs = typed<T>("field", targets);
    if (!call.plans()) return detail::field_sum(call.where, {tables, inputs, outputs, options});
    const field_problem problem{erased_views(sources).layouts, erased_views(targets).layouts,
                                options.scale ? std::optional(options.scale->layout()) : std::nullopt};
    call.deliver(detail::plan_field(call.where, takes.type, tables, problem, call.planning()), takes, tables);
  });
}

field_table_options symmetry_of(std::size_t tables, const int* odd, const int* periodic) {
  field_table_options symmetry;
  if (odd != nullptr) symmetry.parities.resize(tables);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    symmetry.periodic[axis] = periodic != nullptr && periodic[axis] != 0;
    for (std::size_t table = 0; odd != nullptr && table < tables; ++table)
      symmetry.parities[table][axis] = odd[3 * table + axis] != 0 ? parity::odd : parity::even;
  }
  return symmetry;
}

}  // namespace

wn_status wn_create_field_tables(const wn_context* context, const wn_view* tables, int count, const int* odd,
                                 const int* periodic, wn_field_tables** made) {
  return created(made, [&] {
    const std::span all = list_of(tables, count, "tables");
    for (const wn_view& each : all) require_type("field tables", each, real_type("field tables", all.front().type));
    return new wn_field_tables{detail::make_field_tables(context_of(context), erased_views(all).views,
                                                         symmetry_of(all.size(), odd, periodic))};
  });
}

wn_status wn_create_demag_tables(const wn_context* context, int type, const int64_t* cells, const double* cell,
                                 wn_field_tables** made) {
  return created(made, [&] {
    const std::array counts{required(cells, "cells"), cells[1], cells[2]};
    const std::array sides{required(cell, "cell"), cell[1], cell[2]};
    return core::with_real_type(real_type("field tables", type), [&]<class T>(T) {
      return new wn_field_tables{demag_tables<T>(context_of(context), counts, sides).erased()};
    });
  });
}

void wn_destroy_field_tables(wn_field_tables* tables) { delete tables; }

wn_status wn_field_sum(const wn_context* context, const wn_field_tables* tables, const wn_view* m, const wn_view* h,
                       int components, const wn_options* options) {
  return enqueue(field_entry, context, options, tables, m, h, components);
}

wn_status wn_plan_field_sum(const wn_context* context, const wn_field_tables* tables, const wn_view* m,
                            const wn_view* h, int components, const wn_options* options, wn_plan** made) {
  return make_plan(field_entry, context, options, made, tables, m, h, components);
}
