/// The shapes, proposals and counts of the kernels that are built on `thin_product`, a matrix product with a small k.
#pragma once

#include <optional>
#include <vector>

#include "cuda/common/thin_shape.hpp"
#include "host/plan/solver.hpp"

namespace warpnest::core {

struct thin_problem {
  index_t batch, rows, columns, terms;
  dtype type;
  int widest;                     ///< The most adjacent rows that one vector store may write.
  bool coalesced;                 ///< Whether adjacent rows are adjacent in the output.
  double bytes;                   ///< Of all the operands.
  index_t row_step, column_step;  ///< The strides of the inputs from one row, and from one column, to the next.
};

/// The members mean the same as in `thin_shape`.
struct thin_parameters {
  int held, lanes, columns, threads;
};

struct thin_tiling {
  thin_problem task;
  kernels::thin_shape shape;
  unsigned tiles_m, tiles_n;
  int registers;

  [[nodiscard]] launch_spec launch(kernel_source source) const;
};

std::vector<thin_parameters> propose_thin(const thin_problem& task);
bool is_legal_thin(const thin_problem& task, const thin_parameters& p);
std::optional<thin_tiling> tile_thin(const thin_problem& task, const device_info& device, const thin_parameters& p);
block_counts count_thin(const thin_tiling& tiling);

/// A solver whose `propose` and `recipe` the caller sets. `as_thin` returns nothing if the kernel cannot do a problem.
template <class Problem, class AsThin>
tuned_solver<Problem, thin_parameters, thin_tiling> thin_solver(std::string_view name, AsThin as_thin) {
  using P = thin_parameters;
  return {.name = name,
          .parameters = {{"held", &P::held, 1, max_block},
                         {"lanes", &P::lanes, 1, max_block},
                         {"columns", &P::columns, 1, max_block},
                         {"threads", &P::threads, 1, max_block}},
          .is_legal = [as_thin](auto& task, auto& /*device*/,
                                auto& p) { return as_thin(task) && is_legal_thin(*as_thin(task), p); },
          .shape = [as_thin](auto& task, auto& device, auto& p) { return tile_thin(*as_thin(task), device, p); },
          .counts = [](auto& /*task*/, auto& /*device*/, auto& tiling) { return count_thin(tiling); }};
}

}  // namespace warpnest::core
