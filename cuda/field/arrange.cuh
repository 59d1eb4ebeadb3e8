/// Converts tables to the layouts that the kernels read. These run once for a plan, so their speed hardly matters.
#pragma once

#include "cuda/common/complex.hpp"
#include "cuda/field/args.hpp"

namespace warpnest::kernels {

/// Writes the tables of `tiled_args`, with `reach` column offsets. `points` counts (p and target layer, column offset,
/// the remaining axes).
template <class T>
__global__ void field_arrange(const __grid_constant__ table_view<T> tables, point_counter points, T* out) {
  const index_t layers = tables.cells[layer_axis], rows = tables.cells[row_axis];
  for (index_t number = global_thread(); number < points.count; number += grid_threads()) {
    const auto [target, column, source] = points.at(number);
    const int table =
        tables.symmetry.table_of(static_cast<int>(target / layers), static_cast<int>(source / rows / layers));
    out[number] =
        column >= tables.cells[column_axis]
            ? T{0}
            : tables.weight(table, tables.place(layer_axis, target % layers, source / rows % layers) +
                                       tables.place(row_axis, source % rows, 0) + tables.place(column_axis, column, 0));
  }
}

/// Each thread adds up some of the entries that the grid uses. `points` counts (table and target layer, source layer or
/// layer offset and row offset, column offset).
template <class T>
__global__ void field_magnitudes(const __grid_constant__ table_view<T> tables, point_counter points,
                                 table_magnitude* out) {
  const index_t rows = tables.cells[row_axis];
  table_magnitude mine{};
  for (index_t number = global_thread(); number < points.count; number += grid_threads()) {
    const auto [array, line, column] = points.at(number);
    const double size =
        fabs(tables.weight(static_cast<int>(array % tables.symmetry.tables),
                           tables.place(layer_axis, array / tables.symmetry.tables, line / rows) +
                               tables.place(row_axis, line % rows, 0) + tables.place(column_axis, column, 0)));
    if (isfinite(size)) mine = {mine.sum + size, mine.reduced_sum + size * table_magnitude::reduction};
  }
  out[global_thread()] = mine;
}

/// Writes the tables as zero-padded complex arrays in wrap-around order, ready for their FFT.
template <class T>
__global__ void field_circular(const __grid_constant__ table_view<T> tables,
                               const __grid_constant__ circular_tables out) {
  const index_t layers = tables.cells[layer_axis];
  for (index_t number = global_thread(); number < out.count * out.points.count; number += grid_threads()) {
    const index_t array = out.first + number / out.points.count, plane = array / tables.symmetry.tables;
    const auto [layer, row, column] = out.points.at(number % out.points.count);
    bool is_padding = false;
    const auto place = [&](int axis, index_t index, index_t length) {
      if (index < tables.cells[axis]) return tables.place(axis, index, 0);
      is_padding = is_padding || length - index >= tables.cells[axis];
      return tables.place(axis, 0, length - index);
    };
    const table_place between_layers = tables.symmetry.by_pair != 0
                                           ? tables.place(layer_axis, plane / layers, plane % layers)
                                           : place(layer_axis, layer + plane, out.layers);
    const table_place region = between_layers + place(row_axis, row, out.points.middle.value) +
                               place(column_axis, column, out.points.fast.value);
    const double weight = is_padding ? 0 : tables.weight(static_cast<int>(array % tables.symmetry.tables), region);
    reinterpret_cast<complex<double>*>(out.values)[number] = {weight * out.factor, 0};
  }
}

/// One FFT pass of any radix, with a thread for each output. It replaces cuFFT, which cannot make a plan during stream
/// capture.
__global__ void field_transform_pass(table_pass pass) {
  const index_t size = pass.done * pass.radix, step = pass.length / pass.radix * pass.stride;
  for (index_t number = global_thread(); number < pass.count; number += grid_threads()) {
    const index_t place = number / pass.stride % pass.length, source = place / size * pass.done + place % pass.done;
    const auto* in = reinterpret_cast<const complex<double>*>(pass.in) + number + (source - place) * pass.stride;
    complex<double> sum = *in;
    for (index_t term = 1, turns = 0; term < pass.radix; ++term) {
      turns = (turns + place) % size;
      complex<double> root{};
      sincospi(-2.0 * static_cast<double>(turns) / static_cast<double>(size), &root.im, &root.re);
      sum = sum + in[term * step] * root;
    }
    reinterpret_cast<complex<double>*>(pass.out)[number] = sum;
  }
}

/// Keeps the real or the imaginary part of each table's spectrum, whichever its parity leaves nonzero, divided by the
/// number of points.
template <class T>
__global__ void field_fold(const __grid_constant__ circular_tables in, table_symmetry symmetry, folded_order order,
                           T* out) {
  const int imaginary =
      (in.layers > 1 ? symmetry.odd[layer_axis] : 0) ^ symmetry.odd[row_axis] ^ symmetry.odd[column_axis];
  for (index_t number = global_thread(); number < in.count * order.points.count; number += grid_threads()) {
    const index_t array = number / order.points.count;
    const auto [layer, middle, fast] = order.points.at(number % order.points.count);
    const index_t row = order.rows_fastest ? fast : middle, column = order.rows_fastest ? middle : fast;
    const double* const value =
        in.values + 2 * (((array * in.layers + layer) * in.points.middle.value + row) * in.points.fast.value + column);
    out[in.first * order.points.count + number] = static_cast<T>(
        value[imaginary >> (in.first + array) % symmetry.tables & 1] / static_cast<double>(in.points.count));
  }
}

}  // namespace warpnest::kernels
