#pragma once

#include <optional>

#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {

/// An instance of `reduce_nests`, with loops that count its loads. The geometry's lanes, tiles and splits are not set.
struct nests_kernel {
  kernels::reduce_kernel kernel;
  kernels::reduce_geometry geometry;
  int alignment;

  /// The blocks needed to cover all results, and the iterations in which a result's threads cover its terms.
  [[nodiscard]] index_t tiles(int lanes) const;
  [[nodiscard]] index_t steps(int lanes) const;
  /// How many blocks share each result, for a grid of about `blocks`.
  [[nodiscard]] index_t splits(int lanes, index_t blocks) const;
};

/// An instance, and how its blocks share out a problem.
struct nests_grid {
  nests_kernel first;
  int lanes;
  index_t splits;
};

/// Nothing if the lanes do not suit the kernel, or there is nothing to split.
std::optional<nests_grid> grid_of(const core::device_info& device, const nests_kernel& first,
                                  const reduce_parameters& p);

/// The recipe sets the counts of its launches itself, so its solvers need no `counts`.
core::recipe nests_recipe(const form& f, const core::device_info& device, const nests_grid& grid);

}  // namespace warpnest::ops::reduce
