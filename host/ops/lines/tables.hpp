/// Finds the zeros of an operator, and lays it out as the kernels read it.
#pragma once

#include <vector>

#include "cuda/lines/args.hpp"
#include "host/ops/lines/system.hpp"

namespace warpnest::ops::lines {

/// The least that holds all of these, which have one length.
kernels::line_structure structure_of(const std::vector<line_matrices>& operators);

/// An operator's table, for a structure that holds it.
vector table_of(const line_matrices& m, const kernels::line_structure& s);

struct compressed_rows {
  std::vector<index_t> starts;
  std::vector<int> columns;
  std::vector<double> values;

  /// Adds an operator's four matrices, as `line_tables` has them.
  void append(const line_matrices& m);
};

}  // namespace warpnest::ops::lines
