/// How well the copies and stores of `gemm_large` are coalesced when a matrix's axes are several loops.
#pragma once

#include "cuda/gemm/large_shape.hpp"

namespace warpnest::ops::gemm {

/// The elements of the contiguous runs that a box of `rows` by `columns` covers.
double run_length(const kernels::matrix_map& map, int rows, int columns);

/// The cache lines that one warp touches with one copy of an input, and with one store of c.
int lines_of_copy(const kernels::large_side& side, const kernels::matrix_map& map, int element_bytes);
int lines_of_store(const kernels::large_shape& s, int element_bytes);

}  // namespace warpnest::ops::gemm
