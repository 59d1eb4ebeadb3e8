#include "host/ops/spectral/problem.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

using core::extents_text;
using kernels::factor_count;

/// The largest n of which one element's bytes can be counted.
constexpr index_t most_points = 1 << 20;

void check_extents(spectral_op op, const std::vector<core::operand>& operands) {
  const auto refuse = [op](const auto&... parts) {
    core::refuse("spectral ", op_names()[static_cast<int>(op)], ": ", parts...);
  };
  const layout &matrix = operands[0].shape, &u = operands[1].shape;
  if (u.rank() != 4 || u.extent(1) != u.extent(3) || u.extent(2) != u.extent(3))
    refuse("u is ", extents_text(u), ", but must be (element, k, j, i), with as many points along k and j as along i");
  const index_t n = u.extent(3);
  const bool interpolates = op == spectral_op::interpolate;
  if (matrix.rank() != 2 || matrix.extent(1) != n || (!interpolates && matrix.extent(0) != n)) {
    refuse(operands[0].name, " is ", extents_text(matrix), ", but must be ", interpolates ? "q" : std::to_string(n),
           'x', n, ", since u is ", extents_text(u));
  }
  const index_t q = matrix.extent(0);
  if (std::min(n, q) < 1)
    refuse(operands[0].name, " is ", extents_text(matrix), ", but an axis needs at least 1 point");
  if (std::max(n, q) > most_points) {
    throw error(errc::limit_exceeded, core::cat("spectral: ", operands[0].name, " is ", extents_text(matrix),
                                                ", but an axis has at most ", most_points, " points"));
  }
  const layout expected = row_major(u.extent(0), q, q, q);
  for (const core::operand& field : std::span(operands).subspan(2)) {
    if (core::same_extents(field.shape, expected)) continue;
    refuse(field.name, " is ", extents_text(field.shape), ", but must be ", extents_text(expected), ", since u is ",
           extents_text(u), interpolates ? " and matrix is " + extents_text(matrix) : "");
  }
}

/// How far apart a code keeps its factors when they are one array, as their strides suggest. 0 if they do not.
index_t factor_spacing(const form& f) {
  if (f.op != spectral_op::laplacian ||
      std::count(&f.fields[1], &f.fields[1] + factor_count, f.fields[1]) != factor_count)
    return 0;
  if (f.may_interleave()) return 1;
  const index_t points = index_t{f.n} * f.n * f.n;
  const auto [e, k, j, i] = f.fields[1];
  return i == 1 && j == f.n && k == j * j && e >= factor_count * points ? points : 0;
}

}  // namespace

const std::vector<std::string_view>& op_names() {
  static const std::vector<std::string_view> names{"sum", "gradient", "laplacian", "interpolate"};
  return names;
}

std::vector<std::string_view> operand_names(spectral_op op, bool mass) {
  if (op == spectral_op::sum) return {"d", "u", "v", "w", "out"};
  if (op == spectral_op::gradient) return {"d", "u", "ur", "us", "ut"};
  if (op == spectral_op::interpolate) return {"matrix", "u", "out"};
  if (mass) return {"d", "u", "rr", "rs", "rt", "ss", "st", "tt", "mass", "out"};
  return {"d", "u", "rr", "rs", "rt", "ss", "st", "tt", "out"};
}

bool form::may_interleave() const {
  return op == spectral_op::laplacian && fields[1][3] >= factor_count &&
         std::ranges::all_of(fields[1], [](index_t stride) { return stride % 2 == 0; }) &&
         std::count(&fields[1], &fields[1] + factor_count, fields[1]) == factor_count;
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

problem::problem(dtype type, spectral_op op, const std::vector<layout>& layouts, int alignment)
    : form_{.type = type, .op = op, .mass = layouts.size() == operand_names(op, false).size() + 1} {
  core::require_real("spectral: u", type);
  form_.fields.resize(layouts.size() - 1);
  for (const std::string_view name : operand_names(op, form_.mass))
    operands_.push_back(
        {std::string(name), type, layouts.at(operands_.size()), std::ssize(operands_) > form_.first_output()});
  check_extents(op, operands_);
  core::check_operands("spectral", operands_);

  form_.q = static_cast<int>(layouts[0].extent(0));
  form_.n = static_cast<int>(layouts[0].extent(1));
  form_.elements = layouts[1].extent(0);
  form_.alignment = core::checked_alignment("spectral", alignment, type);
  std::ranges::copy(core::strides_of(layouts[0]), form_.matrix.begin());
  for (std::size_t i = 1; i < layouts.size(); ++i)
    std::ranges::copy(core::strides_of(layouts[i]), form_.fields[i - 1].begin());
  for (int c = 1; c < factor_count && op == spectral_op::laplacian; ++c)
    operands_[2 + c].after_previous = factor_spacing(form_);
}

core::least_work problem::work() const {
  const double pointwise = form_.op == spectral_op::laplacian ? 15 * std::pow(form_.n, 3) : 0;
  return {form_.bytes(), (2 * form_.products_of_an_element() + pointwise) * static_cast<double>(form_.elements),
          form_.type};
}

const core::operation& operation() {
  static const core::operation op{"spectral",
                                  parse,
                                  {slab_solver(), mma_solver(), pencils_solver(), chained_solver(), sweeps_solver(),
                                   cubes_solver(), plain_solver()}};
  return op;
}

}  // namespace warpnest::ops::spectral
