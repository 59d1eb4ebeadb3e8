#pragma once

#include "cuda/common/strided_line.hpp"
#include "cuda/lines/args.hpp"

namespace warpnest::kernels {

/// `out = Γᵀ (L Lᵀ)⁻¹ Γ in` for any operator, from its CSR matrices, in double precision. `out` may be `in`.
template <class T, class In, class Out>
__device__ void solve_sparse(const lines_args<T>& g, const offsets& place, strided_line<In> in,
                             strided_line<Out> scratch, strided_line<Out> out) {
  const line_tables<T>& c = g.constants;
  const index_t number = c.operator_of[place.of[line_variable] % g.variables];
  const int rank = c.ranks[number];
  const auto start = [&](int matrix, int row) { return c.starts[(4 * number + matrix) * (g.length + 1) + row]; };
  const auto row_times = [&](int matrix, int row, int left_out, const auto& x) {
    double sum = 0;
    for (index_t at = start(matrix, row), end = start(matrix, row + 1) - left_out; at < end; ++at)
      sum += c.values[at] * x[c.columns[at]];
    return sum;
  };
  const auto substitute = [&](int matrix, int row, double known) {
    scratch[row] =
        static_cast<Out>((known - row_times(matrix, row, 1, scratch)) / c.values[start(matrix, row + 1) - 1]);
  };
  for (int row = 0; row < rank; ++row) substitute(1, row, row_times(0, row, 0, in));
  for (int row = rank - 1; row >= 0; --row) substitute(2, row, scratch[row]);
  for (int row = 0; row < g.length; ++row) out[row] = static_cast<Out>(row_times(3, row, 0, scratch));
}

/// Calls `action` with the number and the offsets of each of this thread's lines, in a grid-stride loop.
template <class Action>
__device__ void for_my_lines(const loop_nest& lines, const Action& action) {
  for (index_t line = global_thread(); line < lines.count; line += grid_threads()) {
    offsets place[1];
    lines.locate(line, 0, place);
    action(line, place[0]);
  }
}

/// Any operator on any lines. A thread solves one line after another in global memory. Bound by its latency.
template <class T>
__global__ void __maxnreg__(lines_plain_registers) lines_plain(const __grid_constant__ lines_args<T> g, T* scratch) {
  for_my_lines(g.places, [&](index_t line, const offsets& place) {
    solve_sparse<T, const T, T>(g, place, {g.in + place.of[line_in], g.stride[0].of[line_in]},
                                {scratch + line, g.places.count},
                                {g.out + place.of[line_out], g.stride[0].of[line_out]});
  });
}

/// One sweep of the plain kernel in double precision, with the array of tolerances for its scratch.
template <class T>
__global__ void lines_expected(const __grid_constant__ lines_args<T> g, double* value, double* tolerances, int goes_on,
                               double tolerance) {
  for_my_lines(g.places, [&](index_t /*line*/, const offsets& place) {
    const strided_line<double> out{value + place.of[line_out], g.stride[0].of[line_out]},
        scratch{tolerances + place.of[line_out], out.stride};
    if (goes_on) {
      solve_sparse(g, place, out, scratch, out);
    } else {
      solve_sparse<T, const T>(g, place, {g.in + place.of[line_in], g.stride[0].of[line_in]}, scratch, out);
    }
    for (int row = 0; row < g.length; ++row) scratch[row] = tolerance;
  });
}

}  // namespace warpnest::kernels
