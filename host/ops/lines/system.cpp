#include "host/ops/lines/system.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/core/call_checker.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"

namespace warpnest::ops::lines {
namespace {

using core::extents_text;

constexpr index_t longest_line = index_t{1} << 30;

template <class... Parts>
[[noreturn]] void refuse(int variable, const Parts&... parts) {
  core::refuse("line operator: in variable ", variable, ", ", parts...);
}

std::string spelt(double value) {
  std::array<char, 32> digits{};
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 6).ptr};
}

/// The first `columns(row)` elements of each row, in rows of `pitch`.
template <class Columns>
std::vector<double> copy_of(const context& where, const detail::any_view& matrix, std::string_view name, int variable,
                            index_t pitch, const Columns& columns) {
  const layout& shape = *matrix.shape;
  if (shape.size() > 0 && matrix.data == nullptr) refuse(variable, name, " is a null pointer");
  std::vector<double> copy(shape.extent(0) * pitch);
  core::with_real_type(matrix.type, [&]<class T>(T) {
    const core::host_readable readable(where, matrix);
    const T* const first = readable.data<T>();
    for (index_t row = 0; row < shape.extent(0); ++row) {
      for (index_t column = 0; column < columns(row); ++column) {
        const double value = first[row * shape.stride(0) + column * shape.stride(1)];
        if (!std::isfinite(value))
          refuse(variable, "row ", row, " of ", name, " has ", spelt(value), " in column ", column,
                 ", but must be finite");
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
      refuse(variable, "the band is not positive definite: row ", row, " has the pivot ",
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

line_matrices read_system(const context& where, const detail::any_line_system& given, int variable) {
  core::require_real(core::cat("line operator: in variable ", variable, ", the band"), given.band.type);
  const layout& band = *given.band.shape;
  if (band.rank() != 2 || band.extent(1) == 0)
    refuse(variable, "the band is ", extents_text(band), ", but must be rank x band, with a diagonal");
  const index_t rank = band.extent(0);
  const layout* const gamma = given.gamma.shape;
  if (gamma != nullptr && (gamma->rank() != 2 || gamma->extent(0) != rank))
    refuse(variable, "gamma is ", extents_text(*gamma), ", but must have a row for each of the band's ", rank);
  const index_t length = gamma != nullptr ? gamma->extent(1) : rank;
  if (rank > length)
    refuse(variable, "the rank is ", rank, ", which is above the length of ", length, ", so row ", length,
           " is one too many");
  if (length > longest_line)
    throw error(errc::limit_exceeded,
                core::cat("line operator: the length is ", length, ", and the limit is ", longest_line));

  const index_t width = std::clamp<index_t>(rank, 1, band.extent(1));
  line_matrices m{
      static_cast<int>(length),
      static_cast<int>(rank),
      static_cast<int>(width),
      copy_of(where, given.band, "the band", variable, width, [&](index_t row) { return std::min(row + 1, width); }),
      {}};
  if (gamma != nullptr)
    m.gamma = copy_of(where, given.gamma, "gamma", variable, length, [&](index_t /*row*/) { return length; });
  for (int row = 0; row < m.rank; ++row) {
    if (m.l(row, 0) <= 0)
      refuse(variable, "row ", row, " of the band has the diagonal ", spelt(m.l(row, 0)), ", but it must be above 0");
  }
  if (given.kind == band_kind::positive_definite) factorise(m, variable);
  // The kernels multiply by the inverse of the diagonal's square.
  const double largest = given.band.type == dtype::f32 ? 1e18 : 1e150;
  for (int row = 0; row < m.rank; ++row) {
    if (m.l(row, 0) > largest || m.l(row, 0) < 1 / largest) {
      refuse(variable, "row ", row, " of L has the diagonal ", spelt(m.l(row, 0)), ", but in ",
             core::name_of(given.band.type), " it must be from ", spelt(1 / largest), " to ", spelt(largest));
    }
  }
  return m;
}

}  // namespace warpnest::ops::lines
