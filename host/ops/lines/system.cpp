#include "host/ops/lines/system.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/arrays/element_types.hpp"
#include "host/plan/call_checker.hpp"
#include "host/support/text.hpp"

namespace warpnest::ops::lines {
namespace {

using core::extents_text;

constexpr index_t longest_line = index_t{1} << 30;

std::string spelt(double value) {
  std::array<char, 32> digits{};
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 6).ptr};
}

/// The first `columns(row)` elements of each row, in rows of `pitch`.
template <class Columns>
std::vector<double> copy_of(const context& ctx, const detail::any_view& matrix, std::string_view name, int variable,
                            index_t pitch, const Columns& columns) {
  const layout& shape = *matrix.shape;
  if (shape.size() > 0 && matrix.data == nullptr)
    refuse("line operator: in variable {}, {} is a null pointer", variable, name);
  std::vector<double> copy(shape.extent(0) * pitch);
  core::real_types::dispatch(matrix.type, [&]<class T>(T) {
    const core::host_readable readable(ctx, matrix);
    const T* const first = readable.data<T>();
    for (index_t row = 0; row < shape.extent(0); ++row) {
      for (index_t column = 0; column < columns(row); ++column) {
        const double value = first[row * shape.stride(0) + column * shape.stride(1)];
        if (!std::isfinite(value))
          refuse("line operator: in variable {}, row {} of {} has {} in column {}, but must be finite", variable, row,
                 name, spelt(value), column);
        copy[row * pitch + column] = value;
      }
    }
  });
  return copy;
}

/// Cholesky's factorisation in place. The zeros before a row's first entry stay zero.
void factorise(line_matrices& m, int variable) {
  vector row_of_l(m.band);
  for (int row = 0; row < m.rank; ++row) {
    const int reach = m.reach(row);
    long double pivot = m.l(row, 0);
    for (int d = reach; d > 0; --d) {
      long double sum = m.l(row, d);
      for (int further = d + 1; further <= reach; ++further) sum -= row_of_l[further] * m.l(row - d, further - d);
      row_of_l[d] = sum / m.l(row - d, 0);
      pivot -= row_of_l[d] * row_of_l[d];
    }
    if (!(pivot > 0))
      refuse("line operator: in variable {}, the band is not positive definite: row {} has the pivot {}", variable, row,
             spelt(static_cast<double>(pivot)));
    row_of_l[0] = std::sqrt(pivot);
    std::copy_n(row_of_l.begin(), reach + 1, m.factor.begin() + index_t{row} * m.band);
  }
}

}  // namespace

int line_matrices::reach(int row) const {
  int d = std::min(row, band - 1);
  while (d > 0 && l(row, d) == 0) --d;
  return d;
}

vector line_matrices::project(const vector& line) const {
  if (gamma.empty() && rank == length) return line;
  vector y(rank);
  for (int row = 0; row < rank; ++row) {
    for (int column = 0; column < length; ++column) y[row] += g(row, column) * line[column];
  }
  return y;
}

void line_matrices::substitute_forward(vector& y) const {
  for (int row = 0; row < rank; ++row) {
    for (int d = std::min(row, band - 1); d > 0; --d) y[row] -= l(row, d) * y[row - d];
    y[row] /= l(row, 0);
  }
}

void line_matrices::substitute_backward(vector& y) const {
  for (int row = rank - 1; row >= 0; --row) {
    y[row] /= l(row, 0);
    for (int d = std::min(row, band - 1); d > 0; --d) y[row - d] -= l(row, d) * y[row];
  }
}

vector line_matrices::spread(const vector& x) const {
  if (gamma.empty() && rank == length) return x;
  vector line(length);
  for (int column = 0; column < length; ++column) {
    for (int row = 0; row < rank; ++row) line[column] += g(row, column) * x[row];
  }
  return line;
}

vector line_matrices::apply(const vector& line) const {
  vector y = project(line);
  substitute_forward(y);
  substitute_backward(y);
  return spread(y);
}

line_matrices read_system(const context& ctx, const detail::any_line_system& given, int variable) {
  const layout& band = *given.band.shape;
  if (band.rank() != 2 || band.extent(1) == 0)
    refuse("line operator: in variable {}, the band is {}, but must be rank x band, with a diagonal", variable,
           extents_text(band));
  const index_t rank = band.extent(0);
  const layout* const gamma = given.gamma.shape;
  if (gamma != nullptr && (gamma->rank() != 2 || gamma->extent(0) != rank))
    refuse("line operator: in variable {}, gamma is {}, but must have a row for each of the band's {}", variable,
           extents_text(*gamma), rank);
  const index_t length = gamma != nullptr ? gamma->extent(1) : rank;
  if (rank > length)
    refuse("line operator: in variable {}, the rank is {}, which is above the length of {}, so row {} is one too many",
           variable, rank, length, length);
  if (length > longest_line)
    core::throw_error(errc::limit_exceeded, "line operator: the length is {}, and the limit is {}", length,
                      longest_line);

  const index_t width = std::clamp<index_t>(rank, 1, band.extent(1));
  line_matrices m{
      static_cast<int>(length),
      static_cast<int>(rank),
      static_cast<int>(width),
      copy_of(ctx, given.band, "the band", variable, width, [&](index_t row) { return std::min(row + 1, width); }),
      {}};
  if (gamma != nullptr)
    m.gamma = copy_of(ctx, given.gamma, "gamma", variable, length, [&](index_t /*row*/) { return length; });
  for (int row = 0; row < m.rank; ++row) {
    if (m.l(row, 0) <= 0)
      refuse("line operator: in variable {}, row {} of the band has the diagonal {}, but it must be above 0", variable,
             row, spelt(m.l(row, 0)));
  }
  if (given.kind == band_kind::positive_definite) factorise(m, variable);
  // The kernels multiply by the inverse of the diagonal's square.
  const double largest = given.band.type == dtype::f32 ? 1e18 : 1e150;
  for (int row = 0; row < m.rank; ++row) {
    if (m.l(row, 0) > largest || m.l(row, 0) < 1 / largest) {
      refuse("line operator: in variable {}, row {} of L has the diagonal {}, but in {} it must be from {} to {}",
             variable, row, spelt(m.l(row, 0)), core::name_of(given.band.type), spelt(1 / largest), spelt(largest));
    }
  }
  return m;
}

}  // namespace warpnest::ops::lines
