#pragma once

#include <array>

#include "host/ops/gather_scatter/numbering.hpp"

namespace warpnest::ops::gather_scatter {

/// A mesh as a problem line describes it: a box of elements of n^3 points. The kernels never learn that it is one.
struct box_mesh {
  index_t n = 2;
  std::array<index_t, 3> elements{};
  bool masked = false;  ///< Whether the box's surface is masked.
  index_t slots = 0;    ///< They go through the global numbers in turn, and then again for another rank.

  /// The box that is most like a caller's mesh.
  static box_mesh like(const mesh_summary& mesh);

  /// Takes the same short time for any size. It ignores what the mask does to the groups, and estimates the entries and
  /// the shared copies. Throws if the box is too large.
  [[nodiscard]] mesh_summary summary() const;
  [[nodiscard]] global_numbering numbering(const context& ctx) const;
};

}  // namespace warpnest::ops::gather_scatter
