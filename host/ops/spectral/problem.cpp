#include "host/ops/spectral/problem.hpp"

#include <algorithm>
#include <cmath>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::spectral {
namespace {

using core::extents_text;
using kernels::factor_count;

/// The largest n for which an element's size in bytes cannot overflow.
constexpr index_t most_points = 1 << 20;

void check_extents(spectral_op op, std::string_view title, const std::vector<core::operand>& operands) {
  const layout &matrix = operands[0].shape, &u = operands[1].shape;
  if (u.rank() != 4 || u.extent(1) != u.extent(3) || u.extent(2) != u.extent(3))
    refuse("{}: u is {}, but must be (element, k, j, i), with as many points along k and j as along i", title,
           extents_text(u));
  const index_t n = u.extent(3);
  const bool interpolates = op == spectral_op::interpolate;
  if (matrix.rank() != 2 || matrix.extent(1) != n || (!interpolates && matrix.extent(0) != n)) {
    refuse("{}: {} is {}, but must be {}x{}, since u is {}", title, operands[0].name, extents_text(matrix),
           interpolates ? "q" : std::to_string(n), n, extents_text(u));
  }
  const index_t q = matrix.extent(0);
  if (std::min(n, q) < 1)
    refuse("{}: {} is {}, but an axis needs at least 1 point", title, operands[0].name, extents_text(matrix));
  if (std::max(n, q) > most_points) {
    core::throw_error(errc::limit_exceeded, "spectral: {} is {}, but an axis has at most {} points", operands[0].name,
                      extents_text(matrix), most_points);
  }
  const layout expected = row_major(u.extent(0), q, q, q);
  for (const core::operand& field : std::span(operands).subspan(2)) {
    if (core::same_extents(field.shape, expected)) continue;
    refuse("{}: {} is {}, but must be {}, since u is {}{}", title, field.name, extents_text(field.shape),
           extents_text(expected), extents_text(u), interpolates ? " and matrix is " + extents_text(matrix) : "");
  }
}

form form_of(const core::specification& given) {
  const auto op = static_cast<spectral_op>(std::ranges::find(op_names, given.op->variant) - op_names.begin());
  check_extents(op, given.op->title, given.operands);
  const layout& matrix = given.operands[0].shape;
  form f{given.type,
         op,
         static_cast<int>(matrix.extent(1)),
         static_cast<int>(matrix.extent(0)),
         op == spectral_op::laplacian && given.counts[3] > 0,
         given.operands[1].shape.extent(0),
         given.alignment};
  std::ranges::copy(core::strides_of(matrix), f.matrix.begin());
  for (const core::operand& field : std::span(given.operands).subspan(1))
    std::ranges::copy(core::strides_of(field.shape), f.fields.emplace_back().begin());
  return f;
}

}  // namespace

index_t factor_spacing(std::span<const strides> factors, int n) {
  if (std::ranges::count(factors, factors[0]) != factor_count) return 0;
  const auto [e, k, j, i] = factors[0];
  if (i >= factor_count && std::ranges::all_of(factors[0], [](index_t stride) { return stride % 2 == 0; })) return 1;
  const index_t points = index_t{n} * n * n;
  return i == 1 && j == n && k == j * j && e >= factor_count * points ? points : 0;
}

bool form::may_interleave() const {
  return op == spectral_op::laplacian && fields[1][3] >= factor_count &&
         factor_spacing(std::span(fields).subspan(1, factor_count), n) == 1;
}

double form::bytes_of_an_element() const {
  double words = 0;
  for (int field = 0; field < std::ssize(fields); ++field)
    words += std::pow(points_along(field), 3 - std::count(fields[field].begin() + 1, fields[field].end(), 0));
  return words * element_bytes();
}

double form::bytes() const {
  double words = static_cast<double>(n) * q;
  for (int field = 0; field < std::ssize(fields); ++field) {
    const strides& stride = fields[field];
    words += std::pow(points_along(field), 3 - std::count(stride.begin() + 1, stride.end(), 0)) *
             static_cast<double>(stride[0] != 0 ? elements : std::min<index_t>(elements, 1));
  }
  return words * element_bytes();
}

double form::products_of_an_element() const {
  const double from = n, to = q;
  return from * to * (from * from + from * to + to * to) * (op == spectral_op::laplacian ? 2 : 1);
}

template <class T>
kernels::spectral_args<T> form::bind(const core::call& args) const {
  kernels::spectral_args<T> g{
      static_cast<const T*>(args.data[0]), matrix[0], matrix[1], elements, static_cast<int>(op), n, q, mass ? 1 : 0, 0,
      core::typed<T>(args.alpha),          {}};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    g.field[i].data = static_cast<T*>(args.data[1 + i]);
    std::ranges::copy(fields[i], g.field[i].stride);
  }
  bool interleaved = may_interleave() && reinterpret_cast<std::uintptr_t>(g.field[1].data) % (2 * sizeof(T)) == 0;
  for (int c = 1; c < factor_count && interleaved; ++c) interleaved = g.field[1 + c].data == g.field[1].data + c;
  g.interleaved = interleaved ? 1 : 0;
  return g;
}

template kernels::spectral_args<float> form::bind(const core::call&) const;
template kernels::spectral_args<double> form::bind(const core::call&) const;

problem::problem(core::specification given) : problem_with(std::move(given), form_of) {
  for (int c = 1; c < factor_count && form_.op == spectral_op::laplacian; ++c)
    given_.operands[2 + c].after_previous = factor_spacing(std::span(form_.fields).subspan(1, factor_count), form_.n);
}

core::least_work problem::work() const {
  const double pointwise = form_.op == spectral_op::laplacian ? 15 * std::pow(form_.n, 3) : 0;
  return {form_.bytes(), (2 * form_.products_of_an_element() + pointwise) * static_cast<double>(form_.elements),
          form_.type};
}

}  // namespace warpnest::ops::spectral
