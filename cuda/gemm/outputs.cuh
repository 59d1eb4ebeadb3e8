#pragma once

#include "cuda/gemm/args.hpp"

namespace warpnest::kernels {

struct gemm_output {
  index_t problem, row, column;
};

template <class T>
__device__ index_t output_count(const gemm_args<T>& g) {
  return g.batch * g.m * g.n;
}

/// The output at this linear index in the packed order [batch][n][m].
template <class T>
__device__ gemm_output packed_output(const gemm_args<T>& g, index_t number) {
  const index_t line = number / g.m;
  return {line / g.n, number % g.m, line % g.n};
}

/// The output at this linear index when the index runs along the fastest axis of c, which may be the batch.
template <class T>
__device__ gemm_output nth_output(const gemm_args<T>& g, index_t number) {
  if (g.c.stride[0] != 1) return packed_output(g, number);
  const index_t element = number / g.batch;
  return {number % g.batch, element % g.m, element / g.m};
}

}  // namespace warpnest::kernels
