/// Newell's demagnetising tensor, and its tables for a field sum.
#pragma once

#include <array>
#include <vector>

#include "warpnest/buffer.hpp"
#include "warpnest/field.hpp"

namespace warpnest {

/// The symmetric N of `H = -N M`. A component with two axes is odd along those two, and even along the third.
struct demag_tensor {
  double xx, xy, xz, yy, yz, zz;
};

/// The tensor for the mean field in a cell that lies `offset` cells from its source, along x, y and z. `cell` has the
/// sides in any one unit, and none may be over 1000 times another. Good to 1e-9 of the largest component.
demag_tensor newell_tensor(const std::array<index_t, 3>& offset, const std::array<double, 3>& cell = {1, 1, 1});

/// A layer of cells, by its place along z.
struct demag_layer {
  double bottom, thickness;
};

/// These arrays are along x, y and z.
struct demag_options {
  /// Along these axes, the tensor is summed over all periodic images. One or two axes may be so.
  std::array<bool, 3> periodic{};
  /// A count above 0 makes an axis periodic with that many images on each side, as mumax3's SetPBC does.
  std::array<index_t, 3> images{};
  /// For layers that differ in thickness or have gaps: one for each cell along z, from the lowest. The cell's own side
  /// along z is then not used.
  std::vector<demag_layer> layers{};
};

namespace detail {
constant_use make_demag_tables(const context& ctx, dtype type, const std::array<index_t, 3>& cells,
                               const std::array<double, 3>& cell, const demag_options& options);
}  // namespace detail

/// The six tables of N, with their parities, for a grid of `cells` along x, y and z. Its arrays are (z, y, x), and
/// their components are x, y and z. A field sum with an alpha of -1 then gives H.
template <class T>
field_tables<T> demag_tables(const context& ctx, const std::array<index_t, 3>& cells,
                             const std::array<double, 3>& cell = {1, 1, 1}, const demag_options& options = {}) {
  return field_tables<T>(detail::make_demag_tables(ctx, dtype_of<T>, cells, cell, options));
}

}  // namespace warpnest
