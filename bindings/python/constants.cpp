/// Makes constant data from Python's arrays, and has the helpers that run on the host.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/module.hpp"
#include "host/ops/contract/subscripts.hpp"
#include "host/ops/field/table_set.hpp"
#include "warpnest/warpnest.hpp"

namespace warpnest::python {
namespace {

using flags = std::array<bool, 3>;

/// Runs `make` without the GIL, on the given context or else on the GPU of the arrays. Those may be the host's.
constant make_constant(const core::operation& op, const context* given, const array_reader& arrays, const auto& make) {
  const context& ctx = given != nullptr ? *given : default_context(arrays.empty() ? host : arrays.first().device);
  const nb::gil_scoped_release released;
  return {&op, make(ctx)};
}

constant field_tables_of(const context* given, const nb::tuple& tables, const std::vector<flags>& odd, flags periodic) {
  array_reader arrays("field tables");
  std::vector<detail::any_view> views;
  for (const nb::handle table : tables)
    views.push_back(arrays.read(table, {"tables", static_cast<int>(views.size())}).view());
  field_table_options options{.periodic = periodic};
  for (const flags& axes : odd) {
    std::ranges::transform(axes, options.parities.emplace_back().begin(),
                           [](bool is_odd) { return is_odd ? parity::odd : parity::even; });
  }
  return make_constant(detail::field_operation(), given, arrays,
                       [&](const context& ctx) { return detail::make_field_tables(ctx, views, options); });
}

constant demag_tables_of(const context* given, bool single, std::array<index_t, 3> cells, std::array<double, 3> cell,
                         flags periodic, std::array<index_t, 3> images,
                         const std::vector<std::array<double, 2>>& layers) {
  demag_options options{periodic, images};
  for (const auto& [bottom, thickness] : layers) options.layers.push_back({bottom, thickness});
  return make_constant(detail::field_operation(), given, array_reader(""), [&](const context& ctx) {
    return detail::make_demag_tables(ctx, single ? dtype::f32 : dtype::f64, cells, cell, options);
  });
}

constant line_operator_of(const context* given, const nb::tuple& bands, const nb::tuple& gammas,
                          bool positive_definite) {
  array_reader arrays("line operator");
  std::vector<detail::any_line_system> systems;
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const int member = bands.size() > 1 ? static_cast<int>(i) : -1;
    systems.push_back({arrays.read(bands[i], {"band", member}).view(),
                       gammas[i].is_none() ? detail::any_view() : arrays.read(gammas[i], {"gamma", member}).view(),
                       positive_definite ? band_kind::positive_definite : band_kind::cholesky_factor});
  }
  return make_constant(detail::lines_operation(), given, arrays,
                       [&](const context& ctx) { return detail::make_line_operators(ctx, systems); });
}

constant conv_filter_of(const context* given, nb::handle w) {
  array_reader arrays("conv");
  const detail::any_view view = arrays.read(w, {"w"}).view();
  return make_constant(detail::conv_operation(), given, arrays,
                       [&](const context& ctx) { return detail::make_conv_filter(ctx, view); });
}

/// A row for each `gemm_product`.
using product_rows =
    nb::ndarray<const index_t, nb::shape<-1, sizeof(gemm_product) / sizeof(index_t)>, nb::c_contig, nb::device::cpu>;

constant unequal_batch_of(const context* given, const product_rows& rows, char trans_a, char trans_b) {
  return make_constant(detail::unequal_gemm_operation(), given, array_reader(""), [&](const context& ctx) {
    const auto* const products = reinterpret_cast<const gemm_product*>(rows.data());
    return unequal_batch(ctx, products, static_cast<index_t>(rows.shape(0)), trans_a, trans_b).erased();
  });
}

using integer_list = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

constant global_numbering_of(const context* given, const integer_list& numbers, const integer_list& masked,
                             const integer_list& shared_numbers, const integer_list& shared_ranks, std::int64_t rank) {
  const auto copy = [](const integer_list& list) { return std::vector(list.data(), list.data() + list.size()); };
  const numbering_options options{copy(masked), copy(shared_numbers), copy(shared_ranks), rank};
  return make_constant(
      detail::gather_scatter_operation(detail::gather_stage::local), given, array_reader(""), [&](const context& ctx) {
        return global_numbering(ctx, numbers.data(), static_cast<index_t>(numbers.size()), options).erased();
      });
}

std::vector<std::string> indices_by_axis(const std::string& subscripts, const std::vector<std::size_t>& ranks) {
  std::vector<layout> shapes;
  std::vector<const layout*> inputs;
  shapes.reserve(ranks.size());
  inputs.reserve(ranks.size());
  for (const std::size_t rank : ranks) inputs.push_back(&shapes.emplace_back(row_major(std::vector<index_t>(rank, 1))));
  return ops::contract::indices_by_axis(subscripts, inputs);
}

}  // namespace

void add_constants(nb::module_& module) {
  const auto optional = nb::arg().none();
  const nb::arg other;
  nb::class_<constant>(module, "Constant")
      .def_static("field_tables", field_tables_of, optional, other, other, other)
      .def_static("demag_tables", demag_tables_of, optional, other, other, other, other, other, other)
      .def_static("line_operator", line_operator_of, optional, other, other, other)
      .def_static("conv_filter", conv_filter_of, optional, optional)
      .def_static("unequal_batch", unequal_batch_of, optional, other, other, other)
      .def_static("global_numbering", global_numbering_of, optional, other, other, other, other, other)
      .def("along", [](const constant& lines, int axis) { return constant{lines.op, {lines.use.data, axis}}; })
      .def(
          "transposed_tables",
          [](const constant& tables) { return constant{tables.op, {ops::field::transposed(tables.use.data)}}; },
          nb::call_guard<nb::gil_scoped_release>());

  module.def("indices_by_axis", indices_by_axis);
  module.def("gll_nodes", spectral::gll_nodes);
  module.def("gll_weights", spectral::gll_weights);
  module.def("gauss_nodes", spectral::gauss_nodes);
  module.def("gauss_weights", spectral::gauss_weights);
  module.def("derivative_matrix", spectral::derivative_matrix);
  module.def("interpolation_matrix", spectral::interpolation_matrix);
  module.def("newell_tensor", [](std::array<index_t, 3> offset, std::array<double, 3> cell) {
    const demag_tensor n = newell_tensor(offset, cell);
    return std::array{n.xx, n.xy, n.xz, n.xy, n.yy, n.yz, n.xz, n.yz, n.zz};
  });
}

}  // namespace warpnest::python
