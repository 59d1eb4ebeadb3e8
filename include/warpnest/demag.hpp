/// Newell's demagnetising tensor between equal cells, on the host.
#pragma once

#include <array>

#include "warpnest/layout.hpp"

namespace warpnest {

/// The symmetric N of `H = -N M`. A component with two axes is odd along those two, and even along the third.
struct demag_tensor {
  double xx, xy, xz, yy, yz, zz;
};

/// The tensor for the mean field in a cell that lies `offset` cells from its source, along x, y and z. `cell` has the
/// sides in any one unit, and none may be over 1000 times another. Good to 1e-9 of the largest component.
demag_tensor newell_tensor(const std::array<index_t, 3>& offset, const std::array<double, 3>& cell = {1, 1, 1});

}  // namespace warpnest
