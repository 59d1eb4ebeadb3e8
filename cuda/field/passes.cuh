/// The kernels before, between and after cuFFT's transforms, for any sizes. Each is bound by memory bandwidth.
#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/field/products.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

struct sample_point {
  index_t sample, layer, row, column;
};

/// Numbers the `points` of one sample after another. Each sample has `layers` values of their slowest index.
template <bool Batched>
__device__ sample_point point_of(index_t number, const point_counter& points, const divisor& layers) {
  const auto [slow, row, column] = points.at(number);
  const index_t sample = Batched ? layers.quotient(slow) : 0;
  return {sample, slow - sample * layers.value, row, column};
}

/// Writes the scaled sources into a padded grid, and zeros at its other points. A thread takes a point.
template <class T, class Padded, bool Batched, class Load = plain_load<T>>
__global__ void __maxnreg__(field_pass_registers)
    field_pad(const __grid_constant__ field_args<T> g, const __grid_constant__ padded_grid<Padded> out,
              const __grid_constant__ padded_samples samples) {
  const int components = g.tables.symmetry.components();
  const Padded gain = out.gain != nullptr ? *out.gain : 1;
  for (index_t number = global_thread(); number < out.points.count * (Batched ? samples.count : 1);
       number += grid_threads()) {
    const auto [sample, layer, row, column] = point_of<Batched>(number, out.points, samples.layers);
    T moment[3] = {};
    if (layer < g.tables.cells[layer_axis] && row < g.tables.cells[row_axis] && column < g.tables.cells[column_axis]) {
      const T scale = g.arrays.scale_at(layer, row, column, sample * samples.given.scale);
#pragma unroll
      for (int q = 0; q < 3; ++q)
        moment[q] = q < components
                        ? scale * Load::from(g.arrays.m[q].at(layer, row, column)[sample * samples.given.m[q]])
                        : T{0};
    }
#pragma unroll
    for (int q = 0; q < 3; ++q) {
      if (q < components)
        out.first.at(layer, row, column)[sample * samples.stride + q * out.component_stride] = gain * moment[q];
    }
  }
}

/// Crops a padded grid to its cells, and writes them to h through the store policy. A thread takes a cell.
template <class T, bool Batched, class Store = scaled_store<T>>
__global__ void __maxnreg__(field_pass_registers)
    field_crop(const __grid_constant__ field_args<T> g, const __grid_constant__ padded_grid<T> in,
               const __grid_constant__ padded_samples samples) {
  const int components = g.tables.symmetry.components();
  const Store epilogue(g.arrays);
  for (index_t number = global_thread(); number < g.cells.count * (Batched ? samples.count : 1);
       number += grid_threads()) {
    const auto [sample, layer, row, column] = point_of<Batched>(number, g.cells, samples.layers);
    T field[3] = {}, old[3] = {};
#pragma unroll
    for (int p = 0; p < 3; ++p) {
      if (p < components) field[p] = in.first.at(layer, row, column)[sample * samples.stride + p * in.component_stride];
      if (p < components && epilogue.reads_output())
        old[p] = g.arrays.h[p].at(layer, row, column)[sample * samples.given.h[p]];
    }
#pragma unroll
    for (int p = 0; p < 3; ++p) {
      if (p < components)
        g.arrays.h[p].at(layer, row, column)[sample * samples.given.h[p]] = epilogue.value(field[p], old[p]);
    }
  }
}

/// Multiplies the sources' spectra by the transformed tables, and sums over the layers that were not transformed. A
/// lane takes one frequency and its mirror image along rows. With `split` = 2 and L summed layers:
///
///   warp             0          1          2          3          ...   2 L        ...
///   frequencies      0..31      0..31      0..31      0..31            32..63
///   target layer     0          0          1          1                0
///   source layers    0, 2, ...  1, 3, ...  0, 2, ...  1, 3, ...        0, 2, ...
///
/// Adjacent target layers read the same sources, which the caches can then serve. In a batch, the frequencies of one
/// sample follow those of another. Bound by memory bandwidth.
template <class T, int Components, bool Batched>
__global__ void __maxnreg__(field_registers) field_multiply(const __grid_constant__ multiply_args<T> g) {
  __shared__ complex<T> parts[2 * Components][field_threads];
  const index_t warp = global_thread() / warp_lanes, task = warp >> (__ffs(g.split) - 1);
  const index_t stretch = g.layers.quotient(task), target = task - stretch * g.layers.value;
  const index_t number = stretch * warp_lanes + threadIdx.x % warp_lanes;
  const int part = static_cast<int>(warp) & (g.split - 1);
  const bool exists = number < g.order.points.count;

  // Find the table entries, and the offsets of the frequency and of its mirror image.
  const auto [sample, layer, middle, fast] = point_of<Batched>(exists ? number : 0, g.order.points, g.layers_of_sample);
  const index_t row = g.order.rows_fastest ? fast : middle, column = g.order.rows_fastest ? middle : fast;
  const bool beyond_half = 2 * layer > g.layer_length;
  const index_t folded_layer = beyond_half ? g.layer_length - layer : layer;
  const T* const entries =
      g.spectra + (folded_layer * g.order.points.middle.value + middle) * g.order.points.fast.value + fast;
  const index_t first = sample * g.sample_stride + layer * g.stride[layer_axis] + column * g.stride[column_axis];
  const index_t at[2] = {first + row * g.stride[row_axis],
                         first + (row == 0 ? 0 : g.row_length - row) * g.stride[row_axis]};
  const int odd_layers = g.layer_length > 1 ? g.symmetry.odd[layer_axis] : 0;
  const int imaginary = odd_layers ^ g.symmetry.odd[row_axis] ^ g.symmetry.odd[column_axis];

  wait_for_previous_kernel();
  // Accumulate this warp's share of the source layers.
  mirrored_field<T, Components> sum;
#pragma unroll 1
  for (index_t source = exists ? part : g.layers.value; source < g.layers.value; source += g.split) {
    const layer_plane plane(g.symmetry, g.layers.value, target, source);
    const complex<T>* const in = reinterpret_cast<const complex<T>*>(g.in) + source * g.stride[layer_axis];
    sum.add(g.symmetry, entries + plane.number * g.symmetry.tables * g.table_stride, g.table_stride, imaginary,
            beyond_half ? odd_layers : plane.negated, g.symmetry.odd[row_axis],
            [&](int q, int side) { return in[q * g.component_stride + at[side]]; });
  }
  // The first warp of a split adds the others' partial sums from shared memory, and stores the total.
  if (g.split > 1) {
#pragma unroll
    for (int i = 0; i < 2 * Components; ++i) parts[i][threadIdx.x] = sum.at[i % 2][i / 2];
    __syncthreads();
  }
  if (!exists || part > 0) return;
  complex<T>* const out = reinterpret_cast<complex<T>*>(g.out) + target * g.stride[layer_axis];
#pragma unroll
  for (int i = 0; i < 2 * Components; ++i) {
    complex<T> total = sum.at[i % 2][i / 2];
#pragma unroll 1
    for (int other = 1; other < g.split; ++other) total = total + parts[i][threadIdx.x + other * warp_lanes];
    if (i % 2 == 0 || at[1] != at[0]) out[i / 2 * g.component_stride + at[i % 2]] = total;
  }
}

}  // namespace warpnest::kernels
