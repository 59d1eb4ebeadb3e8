/// Finds the sparsity structure of an operator, and lays the operator out as the kernels read it.
#pragma once

#include <vector>

#include "cuda/lines/chunks/args.hpp"
#include "host/ops/lines/system.hpp"

namespace warpnest::ops::lines {

/// The smallest structure that fits all these operators, which must have the same length.
kernels::line_structure structure_of(const std::vector<line_matrices>& operators);

/// An operator's table, for a structure that holds it.
vector table_of(const line_matrices& m, const kernels::line_structure& s);

/// The same for a structure that `is_chunked`.
vector chunk_table_of(const line_matrices& m, const kernels::chunked_structure& s);

struct compressed_rows {
  std::vector<index_t> starts;
  std::vector<int> columns;
  std::vector<double> values;

  /// Appends an operator's Γ, L, Lᵀ and Γᵀ in CSR format, as `line_tables` has them.
  void append(const line_matrices& m);
};

}  // namespace warpnest::ops::lines
