#pragma once

#include <optional>

#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::reduce {

/// An instance of `reduce_nests` with the nests in its units. The geometry's lanes, tiles and splits are not set.
struct nests_kernel {
  kernels::reduce_kernel kernel;
  kernels::reduce_geometry geometry;
  int alignment;

  /// The blocks that cover the results once, and the turns that a result's lanes take to cover its terms.
  [[nodiscard]] index_t tiles(int lanes) const;
  [[nodiscard]] index_t steps(int lanes) const;
  /// The blocks that share a result, to make up `blocks` in all.
  [[nodiscard]] index_t splits(int lanes, index_t blocks) const;
};

/// The launches and their costs. With `blocks_per_sm` above 0 it splits each result between blocks.
/// Nothing if the lanes are illegal, or there is nothing to split.
std::optional<core::recipe> nests_recipe(const form& f, const core::device_info& device, const nests_kernel& first,
                                         int lanes, int blocks_per_sm);

}  // namespace warpnest::ops::reduce
