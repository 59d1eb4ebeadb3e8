/// The operators' formulas at one point, with run-time sizes, for any type of number.
#pragma once

#include "cuda/spectral/args.hpp"

namespace warpnest::kernels {

struct point {
  index_t e;
  int k, j, i;

  static __device__ point nth(index_t number, int n) {
    const index_t line = number / n, plane = line / n;
    return {plane / n, static_cast<int>(plane % n), static_cast<int>(line % n), static_cast<int>(number % n)};
  }
};

template <class Number>
struct vector3 {
  Number r, s, t;
};

/// The derivatives of fields 0, `Step` and `2 * Step`, each along its own axis.
template <class Number, int Step, class T>
__device__ vector3<Number> derivatives_at(const spectral_args<T>& g, point p) {
  vector3<Number> sum{};
  for (int l = 0; l < g.n; ++l) {
    sum.r = sum.r + Number(g.d(p.i, l)) * Number(g.field[0].at(p.e, p.k, p.j, l));
    sum.s = sum.s + Number(g.d(p.j, l)) * Number(g.field[Step].at(p.e, p.k, l, p.i));
    sum.t = sum.t + Number(g.d(p.k, l)) * Number(g.field[2 * Step].at(p.e, l, p.j, p.i));
  }
  return sum;
}

template <class Number, class T>
__device__ vector3<Number> times_factors(const spectral_args<T>& g, point p, vector3<Number> flux) {
  point_factors<Number> factors;
  for (int c = 0; c < factor_count; ++c) factors.of[c] = Number(g.field[1 + c].at(p.e, p.k, p.j, p.i));
  factors.apply(flux.r, flux.s, flux.t);
  return flux;
}

template <class Number, class T>
__device__ vector3<Number> flux_at(const spectral_args<T>& g, point p) {
  return times_factors(g, p, derivatives_at<Number, 0>(g, p));
}

template <class Number, class T>
__device__ Number mass_term_at(const spectral_args<T>& g, point p) {
  return Number(g.mass_factor.get()) * Number(g.field[mass_field].at(p.e, p.k, p.j, p.i)) *
         Number(g.field[0].at(p.e, p.k, p.j, p.i));
}

/// The Laplacian at `p`, given a function for the flux at the points of the three lines through `p`.
template <class Number, class T, class Flux>
__device__ Number laplacian_at(const spectral_args<T>& g, point p, const Flux& flux) {
  Number sum = g.mass ? mass_term_at<Number>(g, p) : Number{};
  for (int l = 0; l < g.n; ++l) {
    sum = sum + (Number(g.d(l, p.i)) * flux({p.e, p.k, p.j, l}).r + Number(g.d(l, p.j)) * flux({p.e, p.k, l, p.i}).s +
                 Number(g.d(l, p.k)) * flux({p.e, l, p.j, p.i}).t);
  }
  return sum;
}

template <class Number, class T, class Values>
__device__ Number row_times(const spectral_args<T>& g, int row, const Values& value) {
  Number sum{};
  for (int l = 0; l < g.n; ++l) sum = sum + Number(g.d(row, l)) * Number(value(l));
  return sum;
}

/// Works out every point of the outputs from the inputs alone, and calls `store(output, data, offset, value)` for each.
template <class Number, class T, class Store>
__device__ void for_each_result(const spectral_args<T>& g, const Store& store) {
  for (index_t number = global_thread(); number < g.elements * g.q * g.q * g.q; number += grid_threads()) {
    const point p = point::nth(number, g.q);
    const auto put = [&](int output, const auto& field, Number value) {
      store(output, field.data, &field.at(p.e, p.k, p.j, p.i) - field.data, value);
    };
    if (g.op == spectral_sum) {
      const vector3<Number> parts = derivatives_at<Number, 1>(g, p);
      put(0, g.field[3], parts.r + parts.s + parts.t);
    } else if (g.op == spectral_gradient) {
      const vector3<Number> parts = derivatives_at<Number, 0>(g, p);
      put(0, g.field[1], parts.r);
      put(1, g.field[2], parts.s);
      put(2, g.field[3], parts.t);
    } else if (g.op == spectral_laplacian) {
      put(0, g.laplacian_out(), laplacian_at<Number>(g, p, [&](point at) { return flux_at<Number>(g, at); }));
    } else {
      put(0, g.field[1], row_times<Number>(g, p.k, [&](int k) {
            return row_times<Number>(g, p.j, [&](int j) {
              return row_times<Number>(g, p.i, [&](int i) { return g.field[0].at(p.e, k, j, i); });
            });
          }));
    }
  }
}

}  // namespace warpnest::kernels
