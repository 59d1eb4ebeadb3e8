#include "host/ops/lines/tables.hpp"

#include <algorithm>

namespace warpnest::ops::lines {
namespace {

using kernels::chunked_structure;
using kernels::line_structure;

/// Γ is the identity with row m on index `m + shift` of the line, except within `edge` indices of either end.
struct placement {
  int shift, edge;
};

/// Where Γ is near an identity, its middle row shows the shift.
placement placement_of(const line_matrices& m) {
  placement found{0, 0};
  if (m.gamma.empty()) return found;
  for (int shift = 0; shift <= m.length - m.rank; ++shift) {
    if (m.g(m.rank / 2, m.rank / 2 + shift) == 1) found.shift = shift;
  }
  const auto depth = [&](int index) { return 1 + std::min(index, m.length - 1 - index); };
  for (int row = 0; row < m.rank; ++row) {
    for (int column = 0; column < m.length; ++column) {
      if (m.g(row, column) != (column == row + found.shift ? 1 : 0))
        found.edge = std::max({found.edge, depth(row + found.shift), depth(column)});
    }
  }
  return found;
}

/// The bandwidth of L, ignoring its last `border` rows.
int width_without(const line_matrices& m, int border) {
  int width = 1;
  for (int row = 0; row < m.rank - border; ++row) width = std::max(width, m.reach(row));
  return width;
}

/// Calls `write(row, column, value)` with a row's entries of the unit factor, then its 1 / D, and then its entries of
/// Z, which is Γᵀ times the last columns of L⁻ᵀ.
template <class Write>
void for_each_entry(const line_matrices& m, const line_structure& s, const Write& write) {
  const int shift = placement_of(m).shift;
  for (int row = 0; row < m.rank - s.border; ++row) {
    for (int d = 1; d <= std::min(s.width, row); ++d)
      write(row + shift, d - 1, static_cast<long double>(m.l(row, d)) / m.l(row - d, 0));
    write(row + shift, s.width, 1.0L / m.l(row, 0) / m.l(row, 0));
  }
  for (int b = 0; b < std::min(s.border, m.rank); ++b) {
    vector unit(m.rank);
    unit[m.rank - 1 - b] = 1;
    m.substitute_backward(unit);
    const vector column = m.spread(unit);
    for (int row = 0; row < s.length; ++row) write(row, s.width + 1 + b, column[row]);
  }
}

void write_edges(long double* mixing, const line_matrices& m, const line_structure& s) {
  const int shift = s.edge > 0 ? placement_of(m).shift : 0;
  for (int to = 0; to < s.edge_rows(); ++to) {
    const int row = s.edge_row(to) - shift;
    for (int from = 0; from < s.edge_rows() && row >= 0 && row < m.rank; ++from)
      mixing[to * s.edge_rows() + from] = m.g(row, s.edge_row(from));
  }
}

/// The forward substitution of a right-hand side of 0, when unit vector c enters as the state. `y` has room for that
/// state, the latest row last, and then for the rows. `factor(row, d)` counts from the first of them.
template <class Factor>
void respond(vector& y, int width, int c, const Factor& factor) {
  std::ranges::fill(y, 0);
  y[width - 1 - c] = 1;
  for (int row = 0; width + row < std::ssize(y); ++row) {
    for (int d = 0; d < width; ++d) y[width + row] -= factor(row, d) * y[width + row - 1 - d];
  }
}

/// Writes each segment's transfer matrix. Its column c is the state after the segment if unit vector c enters it.
void write_transfers(vector& table, const line_structure& s, int segment) {
  const int w = s.width, start = s.transfers_at(segment);
  vector y(w + segment);
  for (int number = 0; number * segment < s.length; ++number) {
    for (int c = 0; c < w; ++c) {
      respond(y, w, c, [&](int row, int d) { return table[(number * segment + row) * s.row_pitch() + d]; });
      for (int a = 0; a < w; ++a) table[start + (number * w + a) * w + c] = y[w + segment - 1 - a];
    }
  }
}

void write_banded(vector& table, const line_matrices& m, const line_structure& s) {
  for_each_entry(m, s, [&](int row, int column, long double value) {
    table[column <= s.width ? row * s.row_pitch() + column
                            : s.border_at() + row * s.border_pitch() + column - s.width - 1] = value;
  });
  write_edges(table.data() + s.edges_at(), m, s);
  for (int segment = kernels::shortest_segment; segment <= kernels::longest_segment; ++segment)
    write_transfers(table, s, segment);
}

/// With H the response of a segment's rows to each unit state, T is H's last rows, and M is Hᵀ D⁻¹ H.
void write_segment_maps(vector& table, const chunked_structure& s) {
  constexpr int rows = kernels::chunk_rows;
  const int w = s.width;
  std::vector responses(w, vector(w + rows));
  long double* maps = &table[s.maps_at(0)];
  for (int node = 0, nodes = s.nodes(0); node < nodes; ++node, maps += index_t{2} * w * w) {
    const auto factor = [first = &table[s.entry_at(node * rows, 0)], pitch = s.segments()](int row, int column) {
      return first[index_t{column * rows + row} * pitch];
    };
    for (int c = 0; c < w; ++c) respond(responses[c], w, c, factor);
    for (int at = 0; at < w * w; ++at) {
      const vector &left = responses[at / w], &right = responses[at % w];
      maps[at] = right[w + rows - 1 - at / w];
      for (int row = 0; row < rows; ++row) maps[w * w + at] += left[w + row] * factor(row, w) * right[w + row];
    }
  }
}

/// Extends a node's maps by those of the rows that follow it: M becomes M + Tᵀ M' T, and T becomes T' T.
void append_maps(long double* maps, const long double* next, int w) {
  const int size = w * w;
  vector products(index_t{2} * size);
  for (int at = 0; at < 2 * size; ++at) {
    for (int k = 0; k < w; ++k) products[at] += next[at / w * w + k] * maps[k * w + at % w];
  }
  for (int at = 0; at < size; ++at) {
    for (int k = 0; k < w; ++k) maps[size + at] += maps[k * w + at / w] * products[size + k * w + at % w];
  }
  std::copy_n(products.begin(), size, maps);
}

}  // namespace

vector chunk_table_of(const line_matrices& m, const chunked_structure& s) {
  vector table(s.size());
  for_each_entry(m, s, [&](int row, int column, long double value) { table[s.entry_at(row, column)] = value; });
  write_edges(table.data() + s.mixing_at(), m, s);
  write_segment_maps(table, s);
  const index_t size = index_t{2} * s.width * s.width;
  for (int level = 1; level < s.root_level(); ++level) {
    const long double* child = &table[s.maps_at(level - 1)];
    long double* const parents = &table[s.maps_at(level)];
    for (int node = 0, nodes = s.nodes(level - 1); node < nodes; ++node, child += size) {
      long double* const parent = parents + node / kernels::chunk_fan * size;
      if (node % kernels::chunk_fan == 0) {
        std::copy_n(child, size, parent);
      } else {
        append_maps(parent, child, s.width);
      }
    }
  }
  return table;
}

line_structure structure_of(const std::vector<line_matrices>& operators) {
  line_structure s{operators.front().length, static_cast<int>(operators.size()), 0, 0, 0};
  for (const line_matrices& m : operators) s.edge = std::max(s.edge, placement_of(m).edge);
  for (int border = 0; border <= kernels::most_border; ++border) {
    int width = 0;
    for (const line_matrices& m : operators) width = std::max(width, width_without(m, border));
    // An entry of the band is used four times, and one of the border twice.
    if (border == 0 || 2 * width + border < 2 * s.width + s.border ||
        (s.width > kernels::most_width && width <= kernels::most_width)) {
      s.width = width;
      s.border = border;
    }
  }
  return s;
}

vector table_of(const line_matrices& m, const line_structure& s) {
  vector table(s.table_size());
  if (s.is_banded()) write_banded(table, m, s);
  for (int column = 0; s.dense_pitch() > 0 && column < s.length; ++column) {
    vector unit(s.length);
    unit[column] = 1;
    const vector result = m.apply(unit);
    for (int row = 0; row < s.length; ++row) table[s.dense_at() + row * s.dense_pitch() + column] = result[row];
  }
  return table;
}

void compressed_rows::append(const line_matrices& m) {
  const auto add = [&](int column, double value) {
    if (value == 0) return;
    columns.push_back(column);
    values.push_back(value);
  };
  const auto add_matrix = [&](int rows, const auto& add_row) {
    for (int row = 0; row <= m.length; ++row) {
      starts.push_back(std::ssize(values));
      if (row < rows) add_row(row);
    }
  };
  // An absent Γ has only its diagonal to look at.
  const auto first = [&](int index) { return m.gamma.empty() ? index : 0; };
  const auto end = [&](int index, int count) { return m.gamma.empty() ? std::min(index + 1, count) : count; };
  add_matrix(m.rank, [&](int row) {
    for (int column = first(row); column < end(row, m.length); ++column) add(column, m.g(row, column));
  });
  add_matrix(m.rank, [&](int row) {
    for (int d = m.reach(row); d >= 0; --d) add(row - d, m.l(row, d));
  });
  add_matrix(m.rank, [&](int row) {
    for (int d = std::min(m.band, m.rank - row) - 1; d >= 0; --d) add(row + d, m.l(row + d, d));
  });
  add_matrix(m.length, [&](int column) {
    for (int row = first(column); row < end(column, m.rank); ++row) add(row, m.g(row, column));
  });
}

}  // namespace warpnest::ops::lines
