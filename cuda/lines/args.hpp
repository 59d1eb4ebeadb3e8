/// The constant data, arguments and constants of the line kernels.
#pragma once

#include "cuda/common/box.hpp"
#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

/// The limits of the kernels that keep a line in registers or shared memory.
inline constexpr int most_tabled_length = 8192;
inline constexpr int most_width = 11, most_border = 8, most_edge = 8;
inline constexpr int shortest_segment = 4, longest_segment = 40;
inline constexpr int most_dense_length = 64;

/// The sparsity structure of the operators of an axis, as the maximum over all of them, and the layout that it gives
/// each operator's table.
///
/// In the line's own indices, an operator is `Eᵀ (L D Lᵀ)⁻¹ E + Z Zᵀ`. E is the identity but for its first and last
/// `edge` rows. L is a unit lower band with `width` entries below the diagonal. Z has a column for each of the factor's
/// last `border` rows, which are too long for that band.
struct line_structure {
  int length, operators;
  int width, border, edge;

  [[nodiscard]] WARPNEST_HD constexpr bool is_banded() const {
    return length <= most_tabled_length && width <= most_width && border <= most_border && edge <= most_edge;
  }
  [[nodiscard]] WARPNEST_HD constexpr int edge_rows() const { return lesser(2 * edge, length); }
  [[nodiscard]] WARPNEST_HD constexpr int edge_row(int number) const {
    return number < edge ? number : length - edge_rows() + number;
  }

  /// A row holds L(m, m - 1), L(m, m - 2) and so on, and then 1 / D(m). Rows of zeros follow the last.
  [[nodiscard]] WARPNEST_HD constexpr int row_pitch() const { return round_up(width + 1, 2); }
  [[nodiscard]] WARPNEST_HD constexpr int border_pitch() const { return round_up(border, 2); }
  [[nodiscard]] WARPNEST_HD constexpr int rows() const {
    return is_banded() ? round_up(length + longest_segment + 4, 4) : 0;
  }
  [[nodiscard]] WARPNEST_HD constexpr int border_at() const { return rows() * row_pitch(); }
  [[nodiscard]] WARPNEST_HD constexpr int edges_at() const { return border_at() + rows() * border_pitch(); }
  /// Where the transfer matrices for this segment length start. Each carries the substitution's state across one
  /// segment when the right-hand side is zero.
  [[nodiscard]] WARPNEST_HD constexpr int transfers_at(int segment) const {
    if (!is_banded()) return 0;
    int at = edges_at() + round_up(edge_rows() * edge_rows(), 4);
    for (int shorter = shortest_segment; shorter < segment; ++shorter)
      at += round_up(ceil_div(length, shorter) * width * width, 4);
    return at;
  }
  /// Where a short line's operator starts as a dense matrix, with rows padded to a multiple of 8.
  [[nodiscard]] WARPNEST_HD constexpr int dense_at() const { return transfers_at(longest_segment + 1); }
  [[nodiscard]] WARPNEST_HD constexpr int dense_pitch() const {
    return length <= most_dense_length ? round_up(length, 8) : 0;
  }
  [[nodiscard]] WARPNEST_HD constexpr int table_size() const { return dense_at() + dense_pitch() * dense_pitch(); }
};

/// The operators of an axis on the device.
template <class T>
struct line_tables {
  const int* operator_of;  ///< For each variable.
  const T* tables;
  /// For each operator, Γ, L, Lᵀ and Γᵀ in CSR format, with `length + 1` row starts each. The rows of L and Lᵀ end with
  /// the diagonal.
  const index_t* starts;
  const int* columns;
  const double* values;
  const int* ranks;
};

/// The indices into `offsets::of` for the loop nests below.
inline constexpr int line_in = 0, line_out = 1;
inline constexpr int line_variable = 2;  ///< Its remainder by the count of variables is a line's variable.
inline constexpr int line_cut = 3;       ///< The index along the axis on which a tile may be partial.

template <class T>
struct lines_args {
  const T* in;
  T* out;
  line_tables<T> constants;
  int length, variables;
  loop_nest places;   ///< The loops over the lines, or over the tiles.
  offsets stride[3];  ///< Along a line, and between the lines of a tile.
  index_t cut_extent;
};

/// The constants of the specialised kernels. A tile's axis 0 runs along its lines, and axes 1 and 2 across them.
struct lines_shape {
  line_structure structure;
  int inner, outer;       ///< The extents of a tile across its lines.
  int cut_axis;           ///< The axis, 1 or 2, on which a tile may overhang the array.
  int segment, segments;  ///< The rows that a thread holds, and the threads of a line.
  int blocks;             ///< The size of the cluster that splits the segments of a tile.
  int cycle;              ///< Lines this far apart in a tile have the same operator.
  int threads;
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  int staged;      ///< Whether the tile is staged through shared memory, where it lies at offset 0.
  /// Offsets in shared memory of `line_exchange` and of the tables. If `table_pitch` is 0, the tables stay in global
  /// memory.
  int exchange_at, tables_at, table_pitch;
  box in, out;

  [[nodiscard]] WARPNEST_HD constexpr int lines() const { return inner * outer; }
  /// A block's segments, with the empty ones of the threads that round it up to whole warps.
  [[nodiscard]] WARPNEST_HD constexpr int slots() const { return ceil_div(threads, lines()); }
  /// The size of a table's part for this many segments: rows, border, edges or transfers.
  [[nodiscard]] WARPNEST_HD constexpr int table_part(int part, int count) const {
    const line_structure& s = structure;
    const int sizes[] = {segment * count * s.row_pitch(), segment * count * s.border_pitch(),
                         s.edge_rows() * s.edge_rows(), segments > 1 ? segments * s.width * s.width : 0};
    return round_up(sizes[part], 4);
  }
  /// The size of that part for one block's segments.
  [[nodiscard]] WARPNEST_HD constexpr int table_part(int part) const {
    return table_part(part, blocks > 1 ? slots() : segments);
  }
  [[nodiscard]] WARPNEST_HD constexpr int table_parts_before(int part) const {
    return part == 0 ? 0 : table_parts_before(part - 1) + table_part(part - 1);
  }
  [[nodiscard]] WARPNEST_HD constexpr int table_source(int part) const {
    const int starts[] = {0, structure.border_at(), structure.edges_at(), structure.transfers_at(segment)};
    return starts[part];
  }
  /// The values that a block sends its cluster for each line: its part of Zᵀ x, and its affine map of the state.
  [[nodiscard]] WARPNEST_HD constexpr int exchanged_by_block() const {
    return blocks > 1 ? structure.border + structure.width * (structure.width + 1) : 0;
  }
  /// The values that a line's threads exchange: edge rows, partial sums of Zᵀ x, and the state between segments.
  [[nodiscard]] WARPNEST_HD constexpr int exchanged() const {
    return structure.edge_rows() + slots() * (structure.border + structure.width) + blocks * exchanged_by_block();
  }
};

inline constexpr int lines_plain_threads = 128;
inline constexpr int lines_plain_registers = 64;

template <class T>
struct lines_instances {
  /// Takes `lines_args` and a scratch array with as many elements as the input.
  static instance plain();
  /// Takes `lines_args`, the values, the tolerances, whether those values are the sweep's input, and the tolerance.
  static instance expected();
};

}  // namespace warpnest::kernels
