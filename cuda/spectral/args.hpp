/// The arguments and constants of the spectral-element kernels.
#pragma once

#include "cuda/common/expectation.hpp"
#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// The operators, each with its fields in order.
inline constexpr int spectral_sum = 0;          ///< u, v, w, out.
inline constexpr int spectral_gradient = 1;     ///< u, ur, us, ut.
inline constexpr int spectral_laplacian = 2;    ///< u, the six factors, the mass if there is one, out.
inline constexpr int spectral_interpolate = 3;  ///< u, out.

inline constexpr int spectral_fields = 9;
inline constexpr int factor_count = 6;
inline constexpr int mass_field = 1 + factor_count;

/// The symmetric 3x3 matrix of geometric factors at a point.
template <class Number>
struct point_factors {
  Number of[factor_count];  ///< rr, rs, rt, ss, st, tt.

  WARPNEST_HD void apply(Number& r, Number& s, Number& t) const {
    const Number old_r = r, old_s = s;
    r = of[0] * old_r + of[1] * old_s + of[2] * t;
    s = of[1] * old_r + of[3] * old_s + of[4] * t;
    t = of[2] * old_r + of[4] * old_s + of[5] * t;
  }
};

template <class T>
struct spectral_args {
  struct field_view {
    T* data;
    index_t stride[4];

    [[nodiscard]] WARPNEST_HD T& at(index_t e, index_t k, index_t j, index_t i) const {
      return data[e * stride[0] + k * stride[1] + j * stride[2] + i * stride[3]];
    }
  };

  const T* matrix;
  index_t row_stride, column_stride;
  index_t elements;
  int op;
  int n, q;  ///< The points along an axis of the inputs and of the outputs.
  int mass;
  int interleaved;  ///< Whether each point's six factors are contiguous, and aligned for loads of two.
  scalar_arg<T> mass_factor;
  field_view field[spectral_fields];

  [[nodiscard]] WARPNEST_HD T d(index_t row, index_t column) const {
    return matrix[row * row_stride + column * column_stride];
  }
  [[nodiscard]] WARPNEST_HD const field_view& laplacian_out() const { return field[mass_field + mass]; }
};

template <class T>
struct packed_gradient {
  T* data;
  index_t stride;  ///< From one derivative to the next.
};

struct spectral_expectation {
  expectation of[3];
  double relative_tolerance;
};

inline constexpr int spectral_general_threads = 256;
inline constexpr int spectral_general_registers = 64;

template <class T>
struct spectral_instances {
  static instance plain();
  static instance cubes();
  /// Takes `spectral_args` and a `packed_gradient`.
  static instance fluxes();
  static instance expected();
};

}  // namespace warpnest::kernels
