/// The operators of `term_op` on one element, with run-time sizes, for any type of number and any team of threads. The
/// reference, the plain kernel and the tuner's expected values all run them.
#pragma once

#include "cuda/spectral/terms/args.hpp"
#include "cuda/spectral/terms/metric.hpp"

namespace warpnest::kernels {

/// The indices, or the extents, along i, j and k.
using indices = triple<int>;

/// `Team` has `each(count, action)`, which ends with a barrier, `store(output, address, value)`, and `positive(value)`,
/// which makes anything but a positive finite number NaN.
template <class Number, class T, class Team>
class element_formulas {
 public:
  WARPNEST_HD element_formulas(const term_args<T>& g, index_t element, Number* scratch, const Team& team)
      : g_(g), element_(element), team_(team), axes_(is_planar(g.op) ? 2 : 3) {
    for (int i = 0; i < 3; ++i) scratch_[i] = scratch + i * (term_scratch(g.op, g.n, g.q) / 3);
  }

  /// Returns this thread's part of the dot product.
  WARPNEST_HD Number run() const {
    Number dot{};
    for (int c = 0; c < g_.components; ++c) {
      if (g_.op == term_op::helmholtz || g_.op == term_op::laplacian_2d) dot = dot + helmholtz(c);
      if (g_.op == term_op::advect) advect(c);
    }
    if (g_.op == term_op::interpolate_2d) interpolate(field(u_role), g_.n, g_.q, false, output(0));
    if (g_.op == term_op::diagonal) each(cube(g_.n), [&](const indices& p) { output(0)(p, diagonal(p)); });
    if (g_.op == term_op::geometry) each(cube(g_.n), [&](const indices& p) { geometry(p); });
    if (g_.op == term_op::sum_2d || g_.op == term_op::gradient_2d)
      each(cube(g_.n), [&](const indices& p) { slopes(p); });
    return dot;
  }

 private:
  [[nodiscard]] WARPNEST_HD indices cube(int side) const { return {side, side, axes_ == 3 ? side : 1}; }

  template <class Action>
  WARPNEST_HD void each(const indices& extents, const Action& action) const {
    const int line = extents.of[0], plane = line * extents.of[1];
    team_.each(plane * extents.of[2], [&](int at) { action(indices{at % line, at % plane / line, at / plane}); });
  }

  /// An array is a function of `indices`. Those in scratch memory all have the same pitches.
  struct field_at {
    const typename spectral_args<T>::field_view& view;
    index_t element;
    WARPNEST_HD Number operator()(const indices& p) const {
      return Number(view.at(element, p.of[2], p.of[1], p.of[0]));
    }
  };
  struct scratch_at {
    Number* first;
    int side;
    WARPNEST_HD Number& operator()(const indices& p) const {
      return first[(p.of[2] * side + p.of[1]) * side + p.of[0]];
    }
    WARPNEST_HD void operator()(const indices& p, Number value) const { (*this)(p) = value; }
  };
  struct output_at {
    const element_formulas& self;
    int number;
    WARPNEST_HD void operator()(const indices& p, Number value) const {
      self.team_.store(number, &self.g_.array[out_role + number].at(self.element_, p.of[2], p.of[1], p.of[0]), value);
    }
  };
  [[nodiscard]] WARPNEST_HD field_at field(int role) const { return {g_.array[role], element_}; }
  [[nodiscard]] WARPNEST_HD scratch_at held(int number) const { return {scratch_[number], greater(g_.n, g_.q)}; }
  [[nodiscard]] WARPNEST_HD output_at output(int number) const { return {*this, number}; }

  /// A row or a column of a matrix, times the `count` points of an array along an axis through `p`.
  template <class Array>
  WARPNEST_HD Number sum_along(int axis, indices p, int count, int matrix, bool transposed, const Array& from) const {
    const int mine = p.of[axis];
    Number sum{};
    for (int l = 0; l < count; ++l) {
      p.of[axis] = l;
      sum = sum + Number(transposed ? g_.entry(matrix, l, mine) : g_.entry(matrix, mine, l)) * from(p);
    }
    return sum;
  }
  [[nodiscard]] WARPNEST_HD Number slope(int axis, const indices& p, int role) const {
    return sum_along(axis, p, g_.n, d_role, false, field(role));
  }

  WARPNEST_HD void slopes(const indices& p) const {
    if (g_.op == term_op::sum_2d) return output(0)(p, slope(0, p, u_role) + slope(1, p, u_role + 1));
    for (int axis = 0; axis < 2; ++axis) output(axis)(p, slope(axis, p, u_role));
  }

  /// Uses the first two scratch arrays.
  template <class From, class To>
  WARPNEST_HD void interpolate(const From& from, int before, int after, bool transposed, const To& to) const {
    indices extents = cube(before);
    for (int axis = 0; axis < axes_; ++axis) {
      extents.of[axis] = after;
      each(extents, [&](const indices& p) {
        const Number sum = axis == 0 ? sum_along(axis, p, before, interpolation_role, transposed, from)
                                     : sum_along(axis, p, before, interpolation_role, transposed, held(axis - 1));
        axis + 1 < axes_ ? held(axis)(p, sum) : to(p, sum);
      });
    }
  }

  WARPNEST_HD void advect(int component) const {
    interpolate(field(u_role + component), g_.n, g_.q, false, held(0));
    each(cube(g_.q), [&](const indices& p) {
      Number sum{};
      for (int axis = 0; axis < 3; ++axis)
        sum = sum + field(g_role + axis)(p) * sum_along(axis, p, g_.q, d_role, false, held(0));
      held(2)(p) = sum;
    });
    interpolate(held(2), g_.q, g_.n, true, output(component));
  }

  /// The geometric factors at a point, as a whole matrix, and the mass.
  struct point_geometry {
    triple<Number> factors[3];
    Number mass;
  };

  [[nodiscard]] WARPNEST_HD point_geometry weighted(const metric<Number>& m, const indices& p) const {
    Number weight(1);
    for (const int index : p.of) weight = weight * Number(g_.entry(weights_role, 0, index));
    const Number volume = Team::positive(m.volume);
    point_geometry found{{}, weight * volume};
    for (int at = 0; at < 9; ++at) found.factors[at / 3].of[at % 3] = m.factor(at / 3, at % 3, weight / volume);
    return found;
  }

  /// The place of a factor in the upper triangle, row by row.
  [[nodiscard]] WARPNEST_HD int factor_number(int row, int column) const {
    const int first = lesser(row, column);
    return first * (2 * axes_ - 1 - first) / 2 + greater(row, column);
  }

  [[nodiscard]] WARPNEST_HD point_geometry geometry_at(const indices& p) const {
    if (g_.trilinear != 0) {
      const auto corner = [&](int k, int j, int i) {
        const indices at{i, j, k};
        return triple<Number>{field(g_role)(at), field(g_role + 1)(at), field(g_role + 2)(at)};
      };
      const auto node = [&](int axis) { return Number(g_.entry(nodes_role, 0, p.of[axis])); };
      return weighted(trilinear_column<Number>(corner, node(0), node(1)).at(node(2)), p);
    }
    point_geometry stored{{}, g_.has(mass_role) ? field(mass_role)(p) : Number{}};
    for (int row = 0; row < axes_; ++row) {
      for (int column = 0; column < axes_; ++column)
        stored.factors[row].of[column] = field(g_role + factor_number(row, column))(p);
    }
    return stored;
  }

  /// The same times h1 and h2.
  [[nodiscard]] WARPNEST_HD point_geometry coefficients_at(const indices& p) const {
    const auto coefficient = [&](const scalar_arg<T>& constant, int role) {
      return g_.has(role) ? Number(constant.get()) * field(role)(p) : Number(constant.get());
    };
    point_geometry found = geometry_at(p);
    for (triple<Number>& row : found.factors) row = row * coefficient(g_.h1, h1_role);
    found.mass = g_.has_mass_term != 0 ? found.mass * coefficient(g_.h2, h2_role) : Number{};
    return found;
  }

  WARPNEST_HD void geometry(const indices& p) const {
    const auto tangent = [&](int axis) {
      return triple<Number>{slope(axis, p, u_role), slope(axis, p, u_role + 1), slope(axis, p, u_role + 2)};
    };
    const point_geometry found = weighted({tangent(0), tangent(1), tangent(2)}, p);
    for (int row = 0; row < 3; ++row) {
      for (int column = row; column < 3; ++column) output(factor_number(row, column))(p, found.factors[row].of[column]);
    }
    output(factor_count)(p, found.mass);
  }

  /// The gradient of a point's own basis function is not 0 along the three lines through it, and only at the point
  /// itself has it more than one component.
  [[nodiscard]] WARPNEST_HD Number diagonal(const indices& p) const {
    const point_geometry own = coefficients_at(p);
    Number sum = own.mass;
    for (int axis = 0; axis < 3; ++axis) {
      const int mine = p.of[axis], next = (axis + 1) % 3;
      sum = sum + Number(2 * g_.d(mine, mine)) * Number(g_.d(p.of[next], p.of[next])) * own.factors[axis].of[next];
      sum = sum + sum_along(axis, p, g_.n, d_role, true, [&](const indices& at) {
              return Number(g_.d(at.of[axis], mine)) * coefficients_at(at).factors[axis].of[axis];
            });
    }
    return sum;
  }

  [[nodiscard]] WARPNEST_HD Number helmholtz(int component) const {
    const int u = u_role + component;
    each(cube(g_.n), [&](const indices& p) {
      const triple<Number> gradient{slope(0, p, u), slope(1, p, u), axes_ == 3 ? slope(2, p, u) : Number{}};
      const point_geometry found = coefficients_at(p);
      for (int axis = 0; axis < axes_; ++axis) held(axis)(p) = found.factors[axis].dot(gradient);
    });
    Number dot{};
    each(cube(g_.n), [&](const indices& p) {
      Number sum = g_.has_mass_term != 0 ? coefficients_at(p).mass * field(u)(p) : Number{};
      for (int axis = 0; axis < axes_; ++axis) sum = sum + sum_along(axis, p, g_.n, d_role, true, held(axis));
      dot = dot + field(u)(p) * sum;
      output(component)(p, sum);
    });
    return dot;
  }

  const term_args<T>& g_;
  index_t element_;
  const Team& team_;
  int axes_;
  Number* scratch_[3]{};
};

}  // namespace warpnest::kernels
