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

template <class T>
std::array<T, 3> triple_at(const T* first, std::string_view name) {
  return {required(first, name), first[1], first[2]};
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
  return wn_create_demag_tables_with(context, type, cells, cell, nullptr, nullptr, nullptr, made);
}

wn_status wn_create_demag_tables_with(const wn_context* context, int type, const int64_t* cells, const double* cell,
                                      const int* periodic, const int64_t* images, const double* layers,
                                      wn_field_tables** made) {
  return created(made, [&] {
    const std::array counts = triple_at(cells, "cells");
    demag_options options;
    for (std::size_t axis = 0; axis < 3 && periodic != nullptr; ++axis) options.periodic[axis] = periodic[axis] != 0;
    if (images != nullptr) options.images = triple_at(images, "images");
    for (index_t i = 0; i < counts[2] && layers != nullptr; ++i)
      options.layers.push_back({layers[2 * i], layers[2 * i + 1]});
    return new wn_field_tables{
        detail::make_demag_tables(context_of(context), type_of(type), counts, triple_at(cell, "cell"), options)};
  });
}

wn_status wn_newell_tensor(const int64_t* offset, const double* cell, double* tensor) {
  return guarded([&] {
    const auto [xx, xy, xz, yy, yz, zz] = newell_tensor(triple_at(offset, "offset"), triple_at(cell, "cell"));
    std::ranges::copy(std::array{xx, xy, xz, yy, yz, zz}, &required(tensor, "tensor"));
  });
}

void wn_destroy_field_tables(wn_field_tables* tables) { delete tables; }

WN_OPERATION(field_sum, (const wn_field_tables* tables, const wn_view* m, const wn_view* h, int components),
             detail::field_operation(), {list_of(m, components, "m"), list_of(h, components, "h")},
             {required(tables, "field: the set of tables")})
