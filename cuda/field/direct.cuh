/// The field sum straight from the caller's arrays and tables, for any sizes.
#pragma once

#include <cub/block/block_reduce.cuh>

#include "cuda/common/exact_sum.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/field/args.hpp"

namespace warpnest::kernels {

using cell = point_counter::point;

/// Calls `add(p, weight, moment)` for every term of one source.
template <int Components, class Load, class T, class Add>
__device__ void for_terms(const field_args<T>& g, cell source, table_place place, const Add& add) {
  const T scale = g.arrays.scale_at(source.slow, source.middle, source.fast);
#pragma unroll
  for (int q = 0; q < Components; ++q) {
    const T moment = scale * Load::from(*g.arrays.m[q].at(source.slow, source.middle, source.fast));
#pragma unroll
    for (int p = 0; p < Components; ++p) add(p, g.tables.weight(g.tables.symmetry.table_of(p, q), place), moment);
  }
}

/// Calls `add` for this thread's terms of one target, in a block-stride loop over the sources.
template <int Components, class Load, class T, class Add>
__device__ void for_my_terms(const field_args<T>& g, cell target, const Add& add) {
  for (index_t number = threadIdx.x; number < g.cells.count; number += field_threads) {
    const cell source = g.cells.at(number);
    for_terms<Components, Load>(g, source,
                                g.tables.place(layer_axis, target.slow, source.slow) +
                                    g.tables.place(row_axis, target.middle, source.middle) +
                                    g.tables.place(column_axis, target.fast, source.fast),
                                add);
  }
}

/// The direct sum with a thread for each target cell, in a grid-stride loop. Each row of sources is summed by itself
/// first, which limits the rounding error. Bound by load throughput.
template <class T, int Components, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(field_registers) field_plain(const __grid_constant__ field_args<T> g) {
  const Store epilogue(g.arrays);
  for (index_t number = global_thread(); number < g.cells.count; number += grid_threads()) {
    const cell target = g.cells.at(number);
    accumulator<T> total[Components] = {};
    for (index_t first = 0; first < g.cells.count; first += g.cells.fast.value) {
      cell source = g.cells.at(first);
      const table_place row =
          g.tables.place(layer_axis, target.slow, source.slow) + g.tables.place(row_axis, target.middle, source.middle);
      accumulator<T> sum[Components] = {};
#pragma unroll 1
      for (; source.fast < g.cells.fast.value; ++source.fast) {
        for_terms<Components, Load>(g, source, row + g.tables.place(column_axis, target.fast, source.fast),
                                    [&](int p, T weight, T moment) { sum[p] = fma(weight, moment, sum[p]); });
      }
      for (int p = 0; p < Components; ++p) total[p] += sum[p];
    }
#pragma unroll
    for (int p = 0; p < Components; ++p)
      epilogue.store(g.arrays.h[p].at(target.slow, target.middle, target.fast), total[p]);
  }
}

template <class T>
using field_block_sum = cub::BlockReduce<T, field_threads>;

/// The direct sum with a block for each target cell, in a grid-stride loop.
///
///   source cell   0  1  2 ... 255 | 256 257 ...
///   thread        0  1  2 ... 255 |   0   1 ...
///   then          cub::BlockReduce -> thread 0 stores h(target)
///
/// Bound by load throughput, since every term loads its own table entry.
template <class T, int Components, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(field_registers) field_block(const __grid_constant__ field_args<T> g) {
  __shared__ typename field_block_sum<T>::TempStorage scratch[Components];
  const Store epilogue(g.arrays);
  for (index_t number = blockIdx.x; number < g.cells.count; number += gridDim.x) {
    const cell target = g.cells.at(number);
    // Each thread accumulates its share of the sources.
    accumulator<T> sum[Components] = {};
    for_my_terms<Components, Load>(g, target, [&](int p, T weight, T moment) { sum[p] = fma(weight, moment, sum[p]); });
#pragma unroll
    for (int p = 0; p < Components; ++p) {
      // Reduce over the block, and apply the epilogue.
      const T total = field_block_sum<T>(scratch[p]).Sum(sum[p]);
      if (threadIdx.x == 0) epilogue.store(g.arrays.h[p].at(target.slow, target.middle, target.fast), total);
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
    for_my_terms<Components, plain_load<T>>(g, target, [&](int p, T weight, T moment) { sum[p].add(weight, moment); });
#pragma unroll
    for (int p = 0; p < Components; ++p) {
      const double total = field_block_sum<double>(scratch[p]).Sum(sum[p].value());
      const index_t at = g.arrays.h[p].at(target.slow, target.middle, target.fast) - g.arrays.h[p].data;
      if (threadIdx.x != 0) continue;
      out.of[p].set(at, total, out.allowed);
    }
    __syncthreads();
  }
}

}  // namespace warpnest::kernels
