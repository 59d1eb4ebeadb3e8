/// Newell's demagnetising tensor between equal cells, on the host.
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

/// The six tables of N, with their parities, for a grid of `cells` along x, y and z. Its arrays are (z, y, x), and
/// their components are x, y and z. A field sum with an alpha of -1 then gives H.
template <class T>
field_tables<T> demag_tables(const context& ctx, const std::array<index_t, 3>& cells,
                             const std::array<double, 3>& cell = {1, 1, 1}) {
  const layout all = row_major(cells[2], cells[1], cells[0], 6);
  buffer<T> values(context::reference(), static_cast<std::size_t>(all.size()));
  T* next = values.data();
  for (index_t at = 0; at < all.size() / 6; ++at) {
    const demag_tensor n = newell_tensor({at % cells[0], at / cells[0] % cells[1], at / cells[0] / cells[1]}, cell);
    for (const double component : {n.xx, n.xy, n.xz, n.yy, n.yz, n.zz}) *next++ = static_cast<T>(component);
  }
  std::vector<view<const T>> tables;
  for (int i = 0; i < 6; ++i)
    tables.push_back({values.data() + (values.size() == 0 ? 0 : i),
                      {{cells[2], cells[1], cells[0]}, {all.stride(0), all.stride(1), all.stride(2)}}});
  constexpr parity e = parity::even, o = parity::odd;
  return {ctx, tables, {{{e, e, e}, {e, o, o}, {o, e, o}, {e, e, e}, {o, o, e}, {e, e, e}}}};
}

}  // namespace warpnest
