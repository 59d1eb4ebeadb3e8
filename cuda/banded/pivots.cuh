/// Gaussian elimination with row pivots, as in LAPACK's `gbsv`, with a thread for each line.
#pragma once

#include "cuda/banded/args.hpp"
#include "cuda/common/arithmetic.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The rows that can still become the pivot row, from the pivot's column on, each with its right-hand side last. With a
/// band that is known at compile time they are in registers, so every index is a constant once the loops are unrolled.
template <class T, class Shape>
class register_window {
 public:
  static constexpr int most_inputs = Shape::value.band.diagonals() + 1, loops = Shape::value.loops;
  static constexpr int checkpoint_rows = Shape::value.band.checkpoint_rows(sizeof(T));
  /// The rows that are loaded before the first of them is used, to hide the latency of memory.
  static constexpr int rows_at_once = checkpoint_rows > 0                              ? checkpoint_rows
                                      : sizeof(T) * Shape::value.band.row_of_u() <= 40 ? 4
                                                                                       : 1;

  static __device__ constexpr band_pattern band() { return {lower, upper, periodic}; }
  __device__ T& operator()(int row, int column) { return entries_[row][column]; }
  __device__ void add(int row, int column, T value) {
#pragma unroll
    for (int j = 0; j < columns; ++j) entries_[row][j] = j == column ? entries_[row][j] + value : entries_[row][j];
  }

 private:
  static constexpr int lower = Shape::value.band.lower, upper = Shape::value.band.upper;
  static constexpr int periodic = Shape::value.band.periodic, columns = Shape::value.band.row_of_u();
  T entries_[Shape::value.band.below() + 1][columns + 1];
};

/// The same for any band, in the workspace.
template <class T>
struct memory_window {
  static constexpr int most_inputs = most_diagonals + 1, loops = 0, checkpoint_rows = 0, rows_at_once = 1;
  strided_line<T> entries;
  band_pattern pattern;

  [[nodiscard]] __device__ band_pattern band() const { return pattern; }
  __device__ T& operator()(int row, int column) const { return entries[row * (pattern.row_of_u() + 1) + column]; }
  __device__ void add(int row, int column, T value) const { (*this)(row, column) += value; }
};

template <class T, class Window>
class pivoted_line {
 public:
  __device__ pivoted_line(const banded_args<T>& g, index_t line, Window& window, strided_line<T> factors)
      : g_(g), line_(line), window_(window), factors_(factors) {}

  __device__ void solve() {
    factor();
    if (status_ == 0 && !has_nonzero_sum_ && g_.length > 0) status_ = band().point_at(g_.length - 1, g_.length) + 1;
    const strided_line<T> x = g_.lines.of(g_.x, line_, Window::loops);
    if constexpr (recomputes) {
      if (status_ == 0 && g_.length > 0) recompute_and_substitute(x);
    } else if (status_ == 0) {
      substitute(x);
    }
    for (int i = 0; status_ != 0 && i < g_.length; ++i) x[i] = not_a_number<T>();
    if (g_.status.data != nullptr) g_.lines.of(g_.status, line_, Window::loops)[0] = status_;
  }

 private:
  static constexpr int group = Window::rows_at_once;
  static constexpr bool recomputes = Window::checkpoint_rows > 0;

  [[nodiscard]] __device__ band_pattern band() const { return window_.band(); }
  /// The column of the right-hand side, in the window and in the stored rows of U.
  [[nodiscard]] __device__ int side() const { return band().row_of_u(); }
  [[nodiscard]] __device__ T& u(int step, int column) const {
    return factors_[static_cast<index_t>(step) * (side() + 1) + column];
  }

  __device__ void factor() {
    for (int i = 0; i <= band().diagonals(); ++i) first_[i] = g_.lines.of(g_.inputs[i], line_, Window::loops).first;
    for (int row = 0; row <= band().below(); ++row) clear(row);
#pragma unroll 1
    for (int start = 0; g_.length > 0 && start < g_.length + band().below(); start += group) {
      for (int j = 0; recomputes && j <= side(); ++j) u(start / group, j) = window_(0, j);
      take_group(start, [&](int k) {
        for (int j = 0; !recomputes && j <= side(); ++j) u(start + k - band().below(), j) = window_(0, j);
      });
    }
  }

  /// Each step takes a row into the window and, once that is full, eliminates a column. It then calls `keep` with its
  /// number in the group, while the window's first row is one of U.
  template <class Keep>
  __device__ void take_group(int start, const Keep& keep) {
    T rows[group][Window::most_inputs];
#pragma unroll
    for (int k = 0; k < group; ++k) {
      const index_t point = band().point_at(lesser(start + k, g_.length - 1), g_.length);
      for (int i = 0; i <= band().diagonals(); ++i) rows[k][i] = g_.read(i, first_[i][point * g_.inputs[i].along]);
    }
#pragma unroll
    for (int k = 0; k < group; ++k) {
      const int pivot_step = start + k - band().below();
      if (start + k < g_.length) take_row(start + k, rows[k]);
      if (pivot_step >= 0 && pivot_step < g_.length) {
        eliminate(pivot_step);
        keep(k);
      }
      shift();
    }
  }

  __device__ void clear(int row) {
    for (int j = 0; j <= side(); ++j) window_(row, j) = T{};
  }

  /// Entries that wrap onto the same column of a short periodic line add up.
  __device__ void take_row(int step, const T* given) {
    const int last = band().below(), point = band().point_at(step, g_.length);
    row_sum<T> sum;
    for (int d = 0; d < band().diagonals(); ++d) {
      const int column = band().column_of(point, d, g_.length);
      if (column < 0) continue;
      if (!is_finite(given[d])) status_ = not_finite;
      sum.add(given[d], d == band().lower);
      if (band().periodic != 0) {
        window_.add(last, band().step_of(column, g_.length) - step + last, given[d]);
      } else {
        window_(last, d) = given[d];
      }
    }
    has_nonzero_sum_ = has_nonzero_sum_ || !sum.is_zero();
    window_(last, side()) = given[band().diagonals()];
  }

  __device__ void eliminate(int step) {
    for (int row = 1; row <= band().below(); ++row) {
      const bool is_larger = size_of(window_(row, 0)) > size_of(window_(0, 0));
      for (int j = 0; j <= side(); ++j) {
        const T top = window_(0, j), other = window_(row, j);
        window_(0, j) = is_larger ? other : top;
        window_(row, j) = is_larger ? top : other;
      }
    }
    const T pivot = window_(0, 0);
    if (!is_finite(pivot)) status_ = not_finite;
    if (pivot == T{} && status_ == 0) status_ = band().point_at(step, g_.length) + 1;
    for (int row = 1; row <= band().below(); ++row) {
      const T multiple = window_(row, 0) / (pivot == T{} ? T{1} : pivot);
      for (int j = 1; j <= side(); ++j) window_(row, j) = less_product(window_(row, j), multiple, window_(0, j));
    }
  }

  /// Moves the window one step down the diagonal.
  __device__ void shift() {
    for (int row = 0; row < band().below(); ++row) {
      for (int j = 0; j < side(); ++j) window_(row, j) = j + 1 < side() ? window_(row + 1, j + 1) : T{};
      window_(row, side()) = window_(row + 1, side());
    }
    clear(band().below());
  }

  /// The window's first row now holds the unknowns that follow the current one.
  __device__ void substitute(strided_line<T> x) {
    clear(0);
#pragma unroll 1
    for (int start = g_.length - 1; start >= 0; start -= group) {
      T rows[group][group > 1 ? 4 * Window::most_inputs : 1];
      for (int k = 0; group > 1 && k < group; ++k) {
        for (int j = 0; j <= side(); ++j) rows[k][j] = u(greater(start - k, 0), j);
      }
#pragma unroll
      for (int k = 0; k < group; ++k) {
        if (start < k) break;
        const auto entry = [&](int j) { return group > 1 ? rows[k][j] : u(start, j); };
        T sum = entry(side());
        for (int j = side() - 1; j > 0; --j) {
          window_(0, j) = window_(0, j - 1);
          sum = less_product(sum, entry(j), window_(0, j));
        }
        x[band().point_at(start - k, g_.length)] = window_(0, 0) = sum / entry(0);
      }
    }
  }

  /// Goes back through the groups, and eliminates each again from its checkpoint. An unknown is stored only once its
  /// row has been read again, since x may be b.
  __device__ void recompute_and_substitute(strided_line<T> x) {
    T after[2] = {};
#pragma unroll 1
    for (int start = g_.length / group * group; start >= 0; start -= group) {
      for (int j = 0; j <= side(); ++j) window_(0, j) = u(start / group, j);
      T rows[group][Window::most_inputs] = {};
      take_group(start, [&](int k) {
        for (int j = 0; j <= side(); ++j) rows[k][j] = window_(0, j);
      });
#pragma unroll
      for (int k = group - 1; k >= 0; --k) {
        if (start + k < g_.length) x[start + k] = after[0];
        if (start + k == 0 || start + k > g_.length) continue;
        T sum = rows[k][side()];
        for (int j = side() - 1; j > 0; --j) sum = less_product(sum, rows[k][j], after[j - 1]);
        after[1] = after[0];
        after[0] = sum / rows[k][0];
      }
    }
  }

  const banded_args<T>& g_;
  const T* first_[Window::most_inputs];
  index_t line_;
  Window& window_;
  strided_line<T> factors_;
  int status_ = 0;
  bool has_nonzero_sum_ = false;  ///< Whether some `row_sum` is not 0.
};

/// The launch bounds' blocks per SM. Blackwell's compiler needs more registers for complex doubles.
template <class T, class Shape>
__host__ __device__ constexpr int pivot_min_blocks() {
  if (register_window<T, Shape>::checkpoint_rows == 0) return 1;
#if __CUDA_ARCH__ >= 1000
  if (sizeof(T) > 8) return banded_pivot_blocks * 3 / 4;
#endif
  return banded_pivot_blocks;
}

/// Solves the lines that `banded_segments` has left, one after another. The threads are few enough that their factors
/// fit a bounded workspace. Bound by memory bandwidth where the lines are many and short, and else by latency.
template <class T, class Shape>
__global__ void __launch_bounds__(banded_pivot_threads, (pivot_min_blocks<T, Shape>()))
    banded_pivots(const __grid_constant__ banded_args<T> g) {
  wait_for_previous_kernel();
  const index_t worker = global_thread(), count = g.end_line - g.first_line;
  if (worker >= g.workers) return;

  // Usually no line needs pivots. These loads do not wait for each other, as those of the next loop would.
  unsigned any = 0;
#pragma unroll 8
  for (index_t line = worker; line < count; line += g.workers) any |= g.needs_pivots[line];

  for (index_t line = worker; any != 0 && line < count; line += g.workers) {
    if (g.needs_pivots[line] == 0) continue;
    register_window<T, Shape> window;
    pivoted_line(g, g.first_line + line, window, strided_line<T>{g.factors + worker, g.workers}).solve();
  }
}

/// Solves every line with pivots, for any band. Each thread's window follows its factors. Bound by latency.
template <class T>
__global__ void __maxnreg__(banded_plain_registers) banded_plain(const __grid_constant__ banded_args<T> g) {
  const index_t worker = global_thread();
  if (worker >= g.workers) return;
  const strided_line<T> factors{g.factors + worker, g.workers};
  memory_window<T> window{{&factors[static_cast<index_t>(g.length) * (g.band.row_of_u() + 1)], g.workers}, g.band};
  for (index_t line = worker; line < g.lines.count; line += g.workers) pivoted_line(g, line, window, factors).solve();
}

}  // namespace warpnest::kernels
