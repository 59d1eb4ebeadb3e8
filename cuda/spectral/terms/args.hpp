/// The arguments and constants of the terms of a solver's equations: the Helmholtz operator with its diagonal and its
/// geometry, advection, and the operators of 2D elements. They share one set of named arrays.
#pragma once

#include "cuda/spectral/shapes.hpp"

namespace warpnest::kernels {

enum class term_op { helmholtz, diagonal, geometry, advect, sum_2d, gradient_2d, laplacian_2d, interpolate_2d };

WARPNEST_HD constexpr bool is_planar(term_op op) { return op >= term_op::sum_2d; }

/// The place of each array. Some are the first of several.
enum term_role : int {
  u_role = 0,  ///< Up to three fields, or the coordinates of the points.
  d_role = u_role + 3,
  interpolation_role,
  nodes_role,
  weights_role,
  g_role,  ///< The geometric factors, the three coordinates of the corners, or the convecting field.
  h1_role = g_role + factor_count,
  mass_role,
  h2_role,
  out_role,  ///< Up to three fields, or the geometric factors and the mass.
  role_count = out_role + factor_count + 1
};

template <class T>
struct term_args {
  /// A matrix has only the last two strides, and a vector the last one. A 2D field has none along k.
  typename spectral_args<T>::field_view array[role_count];
  term_op op;
  int n, q;
  int components;
  int trilinear;
  index_t elements;
  index_t count;    ///< Of the elements to work on.
  const int* list;  ///< Their numbers, or null for all.
  index_t list_stride;
  scalar_arg<T> alpha, beta, h1, h2;
  int has_mass_term;
  T* dot;
  double* partial_dots;  ///< One for each block.
  int blocks;
  void* scratch;  ///< For `term_plain`, if an element does not fit in shared memory.

  [[nodiscard]] WARPNEST_HD bool has(int role) const { return array[role].data != nullptr; }
  [[nodiscard]] WARPNEST_HD T entry(int role, int row, int column) const { return array[role].at(0, 0, row, column); }
  [[nodiscard]] WARPNEST_HD T d(int row, int column) const { return entry(d_role, row, column); }
  /// -1 if the list has a number that is out of range.
  [[nodiscard]] WARPNEST_HD index_t element_at(index_t place) const {
    const index_t number = list != nullptr ? list[place * list_stride] : place;
    return number >= 0 && number < elements ? number : -1;
  }
};

/// The numbers of scratch memory that `element_formulas` needs.
WARPNEST_HD constexpr int term_scratch(term_op op, int n, int q) {
  const int side = greater(n, q);
  return op == term_op::diagonal || op == term_op::geometry ? 0 : 3 * side * side * (is_planar(op) ? 1 : side);
}

/// What the specialised kernels know of a problem.
struct term_form {
  int op, components, trilinear, has_list, has_dot;
  int present;                      ///< A bit for each role.
  field_shape strides[role_count];  ///< Those of every component equal the first's.

  [[nodiscard]] WARPNEST_HD constexpr bool has(int role) const { return (present >> role & 1) != 0; }
};

struct term_slab_shape : slab_shape {
  term_form term;
  int wave;  ///< The prefetch distance: the elements resident on the GPU, or 0 for none.
};

struct advect_shape {
  int n, q;
  int threads, min_blocks;
  int together;          ///< The components that a thread works on at once.
  int n_pitch, q_pitch;  ///< Of matrix rows with n and with q entries, which are aligned for vector loads.
  term_form term;

  /// Shared memory has J, D J and Jᵀ. Then each of those components has two arrays of n x q x n points, and three of
  /// n x q x q. Their lines have odd pitches.
  [[nodiscard]] WARPNEST_HD constexpr int narrow_at() const { return 2 * q * n_pitch + n * q_pitch; }
  [[nodiscard]] WARPNEST_HD constexpr int wide_at() const { return narrow_at() + 2 * n * q * (n | 1); }
  [[nodiscard]] WARPNEST_HD constexpr int component_pitch() const { return n * q * (2 * (n | 1) + 3 * (q | 1)); }
  [[nodiscard]] WARPNEST_HD constexpr int shared_numbers() const { return narrow_at() + together * component_pitch(); }
};

struct term_mma_shape {
  int n, q;
  int threads, min_blocks;
  term_form term;

  /// Each component has two cubes of q x n x n points in shared memory. With pitches of four times an odd number, a
  /// `spread_matrix` reads a plane by rows or by columns without bank conflicts.
  [[nodiscard]] WARPNEST_HD constexpr int line_pitch() const { return round_up(n, 4) | 4; }
  [[nodiscard]] WARPNEST_HD constexpr int plane_pitch() const { return n * line_pitch() | 4; }
  [[nodiscard]] WARPNEST_HD constexpr int cube_pitch() const { return q * plane_pitch(); }
  /// For 2D elements, each warp has just one plane.
  [[nodiscard]] WARPNEST_HD constexpr int shared_numbers() const {
    return is_planar(static_cast<term_op>(term.op)) ? threads / warp_lanes * plane_pitch()
                                                    : 2 * term.components * cube_pitch();
  }
};

struct term_expectation {
  expectation of[factor_count + 1];
  expectation dot;
  double relative_tolerance;
};

inline constexpr int term_threads = 256, term_registers = 128;

template <class T>
struct term_instances {
  static instance plain();
  /// One block adds up the `partial_dots`.
  static instance finish_dot();
  /// Takes `term_args` and a `term_expectation`.
  static instance expected();
  /// Replaces random corners, coordinates and lists with valid ones.
  static instance samples();
};

}  // namespace warpnest::kernels
