/// The field sum straight from the caller's arrays and tables, for any sizes.
#pragma once

#include <cub/block/block_reduce.cuh>

#include "cuda/common/blend.cuh"
#include "cuda/common/exact_sum.cuh"
#include "cuda/field/args.hpp"

namespace warpnest::kernels {

using cell = point_counter::point;

/// Calls `add(p, weight, moment)` for every term of one source.
template <int Components, class T, class Add>
__device__ void for_terms(const field_args<T>& g, cell source, table_place place, const Add& add) {
  const T scale = g.arrays.scale_at(source.slow, source.middle, source.fast);
#pragma unroll
  for (int q = 0; q < Components; ++q) {
    const T moment = scale * *g.arrays.m[q].at(source.slow, source.middle, source.fast);
#pragma unroll
    for (int p = 0; p < Components; ++p) add(p, g.tables.weight(g.tables.symmetry.table_of(p, q), place), moment);
  }
}

/// The block's threads take the sources in turn.
template <int Components, class T, class Add>
__device__ void for_my_terms(const field_args<T>& g, cell target, const Add& add) {
  for (index_t number = threadIdx.x; number < g.cells.count; number += field_threads) {
    const cell source = g.cells.at(number);
    for_terms<Components>(g, source,
                          g.tables.place(layer_axis, target.slow, source.slow) +
                              g.tables.place(row_axis, target.middle, source.middle) +
                              g.tables.place(column_axis, target.fast, source.fast),
                          add);
  }
}

/// A thread sums the field of one cell after another, a row of sources at a time, which keeps the chains of rounding
/// short. Bound by the rate of loads.
template <class T, int Components>
__global__ void __maxnreg__(field_registers) field_plain(const __grid_constant__ field_args<T> g) {
  const blend<T> factors{g.arrays.alpha.get(), g.arrays.beta.get()};
  for (index_t number = global_thread(); number < g.cells.count; number += grid_threads()) {
    const cell target = g.cells.at(number);
    T total[Components] = {};
    for (index_t first = 0; first < g.cells.count; first += g.cells.fast.value) {
      cell source = g.cells.at(first);
      const table_place row =
          g.tables.place(layer_axis, target.slow, source.slow) + g.tables.place(row_axis, target.middle, source.middle);
      T sum[Components] = {};
#pragma unroll 1
      for (; source.fast < g.cells.fast.value; ++source.fast) {
        for_terms<Components>(g, source, row + g.tables.place(column_axis, target.fast, source.fast),
                              [&](int p, T weight, T moment) { sum[p] = fma(weight, moment, sum[p]); });
      }
      for (int p = 0; p < Components; ++p) total[p] += sum[p];
    }
#pragma unroll
    for (int p = 0; p < Components; ++p)
      factors.update(g.arrays.h[p].at(target.slow, target.middle, target.fast), total[p]);
  }
}

template <class T>
using field_block_sum = cub::BlockReduce<T, field_threads>;

/// A block sums the field of one cell after another, with adjacent threads on adjacent sources. Bound by the rate of
/// loads, since no table entry is used twice.
template <class T, int Components>
__global__ void __maxnreg__(field_registers) field_block(const __grid_constant__ field_args<T> g) {
  __shared__ typename field_block_sum<T>::TempStorage scratch[Components];
  const blend<T> factors{g.arrays.alpha.get(), g.arrays.beta.get()};
  for (index_t number = blockIdx.x; number < g.cells.count; number += gridDim.x) {
    const cell target = g.cells.at(number);
    T sum[Components] = {};
    for_my_terms<Components>(g, target, [&](int p, T weight, T moment) { sum[p] = fma(weight, moment, sum[p]); });
#pragma unroll
    for (int p = 0; p < Components; ++p) {
      const T total = field_block_sum<T>(scratch[p]).Sum(sum[p]);
      if (threadIdx.x == 0) factors.update(g.arrays.h[p].at(target.slow, target.middle, target.fast), total);
    }
    __syncthreads();  // The next cell reuses the scratch.
  }
}

/// The field to double precision, by the schedule of `field_block` with exact sums. Its speed does not matter.
template <class T, int Components>
__global__ void field_expected(const __grid_constant__ field_args<T> g, const __grid_constant__ field_expectation out) {
  __shared__ typename field_block_sum<double>::TempStorage scratch[Components];
  for (index_t number = blockIdx.x * out.every; number < g.cells.count; number += gridDim.x * out.every) {
    const cell target = g.cells.at(number);
    exact_sum sum[Components];
    for_my_terms<Components>(g, target, [&](int p, T weight, T moment) { sum[p].add(weight, moment); });
#pragma unroll
    for (int p = 0; p < Components; ++p) {
      const double total = field_block_sum<double>(scratch[p]).Sum(sum[p].value());
      const index_t at = g.arrays.h[p].at(target.slow, target.middle, target.fast) - g.arrays.h[p].data;
      if (threadIdx.x != 0) continue;
      out.value[p][at] = total;
      out.tolerance[p][at] = out.allowed;
    }
    __syncthreads();
  }
}

}  // namespace warpnest::kernels
