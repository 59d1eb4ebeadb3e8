/// Field sums.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_field_tables : core::constant_use {};

namespace {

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
    return new wn_field_tables{detail::make_field_tables(context_of(context), view_reader().read(all),
                                                         symmetry_of(all.size(), odd, periodic))};
  });
}

wn_status wn_create_demag_tables(const wn_context* context, int type, const int64_t* cells, const double* cell,
                                 wn_field_tables** made) {
  return created(made, [&] {
    const std::array counts{required(cells, "cells"), cells[1], cells[2]};
    const std::array sides{required(cell, "cell"), cell[1], cell[2]};
    return core::real_types::dispatch(type_of(type), [&]<class T>(T) {
      return new wn_field_tables{demag_tables<T>(context_of(context), counts, sides).erased()};
    });
  });
}

void wn_destroy_field_tables(wn_field_tables* tables) { delete tables; }

WN_OPERATION(field_sum, (const wn_field_tables* tables, const wn_view* m, const wn_view* h, int components),
             detail::field_operation(), {list_of(m, components, "m"), list_of(h, components, "h")},
             {required(tables, "field: the set of tables")})
