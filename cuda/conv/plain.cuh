#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/conv/args.hpp"

namespace warpnest::kernels {

/// Calls `action(output's address, sum of its terms, sum of its filter's absolute values)` for this thread's outputs.
template <class Sum, class Action>
__device__ void for_my_outputs(const conv_args& g, bool reads_inputs, const Action& action) {
  for (index_t number = global_thread(); number < g.batch * g.filters * g.rows * g.columns; number += grid_threads()) {
    const index_t line = number / g.columns, plane = line / g.rows;
    const index_t n = plane / g.filters, k = plane % g.filters, row = line % g.rows, column = number % g.columns;
    Sum sum = 0, weight = 0;
#pragma unroll 1
    for (int tap = 0; tap < 9 && reads_inputs; ++tap) {
      const float* w = g.w.at(k, 0, tap / 3, tap % 3);
      const float* x = g.x.at(n, 0, row + tap / 3 - g.padding, column + tap % 3 - g.padding);
      const bool inside = g.has_row(row + tap / 3) && g.has_column(column + tap % 3);
      Sum part = 0;
#pragma unroll 4
      for (index_t c = 0; c < g.channels; ++c, w += g.w.stride[1], x += g.x.stride[1]) {
        part = fma(static_cast<Sum>(*w), static_cast<Sum>(inside ? *x : 0), part);
        weight += fabs(*w);
      }
      sum += part;
    }
    action(g.y.at(n, k, row, column), sum, weight);
  }
}

/// The convolution for any sizes. A thread computes one output at a time from global memory, in a grid-stride loop.
/// Bound by load throughput.
template <class Store = scaled_store<float>>
__global__ void __maxnreg__(conv_registers) conv_plain(const __grid_constant__ conv_args g) {
  const Store epilogue(g);
  for_my_outputs<float>(g, epilogue.reads_inputs(),
                        [&](float* out, float sum, float /*weight*/) { epilogue.store(out, sum); });
}

/// The convolution in double precision, and the error that a correct result may have.
__global__ void conv_expected(const __grid_constant__ conv_args g, conv_expectation expected) {
  for_my_outputs<double>(g, true, [&](const float* out, double sum, double weight) {
    expected.value[out - g.y.data] = sum;
    expected.tolerance[out - g.y.data] = expected.relative_tolerance * weight;
  });
}

}  // namespace warpnest::kernels
