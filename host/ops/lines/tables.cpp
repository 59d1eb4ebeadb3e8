#include "host/ops/lines/tables.hpp"

#include <algorithm>

namespace warpnest::ops::lines {
namespace {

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

/// Z is Γᵀ times the last columns of L⁻ᵀ.
void write_border(vector& table, const line_matrices& m, const line_structure& s) {
  for (int b = 0; b < std::min(s.border, m.rank); ++b) {
    vector unit(m.rank);
    unit[m.rank - 1 - b] = 1;
    m.substitute_backward(unit);
    const vector column = m.spread(unit);
    for (int row = 0; row < s.length; ++row) table[s.border_at() + row * s.border_pitch() + b] = column[row];
  }
}

/// Writes each segment's transfer matrix. Its column c is the state after the segment if unit vector c enters it.
void write_transfers(vector& table, const line_structure& s, int segment) {
  const int w = s.width, start = s.transfers_at(segment);
  vector y(w + segment);
  for (int number = 0; number * segment < s.length; ++number) {
    for (int c = 0; c < w; ++c) {
      std::ranges::fill(y, 0);
      y[w - 1 - c] = 1;
      for (int row = 0; row < segment; ++row) {
        for (int d = 0; d < w; ++d)
          y[w + row] -= table[(number * segment + row) * s.row_pitch() + d] * y[w + row - 1 - d];
      }
      for (int a = 0; a < w; ++a) table[start + (number * w + a) * w + c] = y[w + segment - 1 - a];
    }
  }
}

void write_banded(vector& table, const line_matrices& m, const line_structure& s) {
  const int shift = placement_of(m).shift;
  for (int row = 0; row < m.rank - s.border; ++row) {
    long double* const entries = &table[(row + shift) * s.row_pitch()];
    for (int d = 1; d <= std::min(s.width, row); ++d)
      entries[d - 1] = static_cast<long double>(m.l(row, d)) / m.l(row - d, 0);
    entries[s.width] = 1.0L / m.l(row, 0) / m.l(row, 0);
  }
  write_border(table, m, s);
  for (int to = 0; to < s.edge_rows(); ++to) {
    const int row = s.edge_row(to) - shift;
    for (int from = 0; from < s.edge_rows() && row >= 0 && row < m.rank; ++from)
      table[s.edges_at() + to * s.edge_rows() + from] = m.g(row, s.edge_row(from));
  }
  for (int segment = kernels::shortest_segment; segment <= kernels::longest_segment; ++segment)
    write_transfers(table, s, segment);
}

}  // namespace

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
