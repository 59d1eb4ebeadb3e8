/// Banded systems of many kinds, and the check of their solutions by residual.
#pragma once

#include <complex>
#include <cstring>
#include <random>

#include "host/arrays/geometry.hpp"
#include "host/ops/banded/problem.hpp"
#include "host/plan/context_state.hpp"
#include "tests/support/support.hpp"

namespace test {

namespace banded = wn::ops::banded;

/// The matrices that the lines of a test take in turn.
enum class matrix_kind {
  dominant,
  poisson,    ///< Weakly dominant, and far from well conditioned.
  random,     ///< Nearly always needs pivots.
  advection,  ///< Not dominant, with a strength that differs from line to line.
  zero_diagonal,
  graded,      ///< Dominant, with rows scaled over many decades.
  smoothing,   ///< Positive definite. A pentadiagonal one is not dominant.
  borderline,  ///< Just short of dominance, by a margin that differs from line to line.
  amplifying,  ///< A few rows in each segment amplify errors, and the others hide that from its ends.
  huge,        ///< So large that a pivot's reciprocal is subnormal.
  one_small_pivot,
  zero_row,
  neumann,   ///< Singular, with rows that sum to 0.
  drifting,  ///< The same with upwind advection, under which rounding leaves a large last pivot.
  not_finite,
  count
};

/// A problem's operands on the host, with NaN in their gaps, their guards and the corners that are never used.
template <class T>
class banded_case {
 public:
  using real = wn::kernels::part_of<T>;
  using exact = std::complex<long double>;

  banded_case(std::shared_ptr<const wn::core::problem> task, const std::vector<matrix_kind>& kinds, int seed)
      : task_(std::move(task)), f_(dynamic_cast<const banded::problem&>(*task_)), generator_(seed) {
    for (const wn::core::operand& each : task_->operands()) {
      const wn::core::offset_range range = wn::core::range_of(each.shape);
      origins_.push_back((guard - range.begin) * wn::core::size_of(each.type));
      given_.emplace_back((range.size() + 2 * guard) * wn::core::size_of(each.type), std::byte{0xff});
    }
    const wn::kernels::banded_args<T> g = bound(given_);
    for (index_t line = 0; line < g.lines.count; ++line) fill_matrix(g, line, kinds[(line + seed) % kinds.size()]);
    for (index_t line = 0; line < g.lines.count; ++line) fill_side(g, line);
    expected_ = given_;
    task_->run_reference(call_on(expected_));
  }

  /// Runs a plan on a poisoned output and workspace, and in place. Returns whether the first line was solved with
  /// pivots, whose factors start the workspace.
  bool check(const wn::context& ctx, const wn::core::shared_plan& plan) {
    bool has_pivoted = false;
    for (const bool in_place : {false, true}) {
      if (in_place && task_->operands()[f_.x()].in_place_of == 0) continue;
      INFO(plan->report().problem << " with " << plan->report().kernel.name << (in_place ? " in place" : ""));
      memory result = given_;
      if (in_place) result[f_.x()] = given_[f_.b()];
      std::vector<wn::buffer<std::byte>> arrays;
      for (const std::vector<std::byte>& each : result) arrays.emplace_back(ctx, each);
      wn::buffer<std::byte> workspace(ctx, std::vector(plan->report().workspace_bytes, std::byte{0xff}));
      wn::core::call args = call_on(arrays);
      args.workspace = workspace.data();
      if (in_place) args.data[f_.b()] = args.data[f_.x()];
      plan->run(args);
      for (std::size_t i = 0; i < result.size(); ++i) result[i] = arrays[i].download();
      check_lines(result);
      const std::vector<std::byte> used = workspace.download();
      has_pivoted = !used.empty() && std::memcmp(used.data(), given_[0].data(), sizeof(T)) != 0;
    }
    return has_pivoted;
  }

 private:
  using memory = std::vector<std::vector<std::byte>>;
  static constexpr index_t guard = 64;

  template <class Arrays>
  wn::core::call call_on(Arrays& arrays) const {
    wn::core::call args;
    for (std::size_t i = 0; i < arrays.size(); ++i) args.data[i] = arrays[i].data() + origins_[i];
    return args;
  }
  wn::kernels::banded_args<T> bound(memory& arrays) const { return f_.bind<T>(call_on(arrays)); }

  static exact widened(T value) {
    const wn::kernels::complex<real> both{value};
    return {both.re, both.im};
  }
  static T narrowed(exact value) {
    if constexpr (wn::kernels::is_complex<T>) {
      return {static_cast<real>(value.real()), static_cast<real>(value.imag())};
    } else {
      return static_cast<T>(value.real());
    }
  }

  long double uniform() { return std::uniform_real_distribution(-1.0, 1.0)(generator_); }
  exact any_number() { return {uniform(), wn::kernels::is_complex<T> ? uniform() : 0}; }

  /// `strength` is from 0 to 1, and `is_marked` holds for one row of a line.
  std::vector<exact> row_of(matrix_kind kind, int row, long double strength, bool is_marked) {
    using enum matrix_kind;
    const wn::kernels::band_pattern band = f_.band;
    std::vector<exact> entries(band.diagonals());
    exact& middle = entries[band.lower];
    const bool sums_to_zero = kind == neumann || kind == drifting;
    long double others = 0;
    for (int d = 0; d < band.diagonals(); ++d) {
      const int distance = d - band.lower;
      if (distance == 0) continue;
      const bool is_inside = band.column_of(row, d, f_.length()) >= 0;
      entries[d] = kind == poisson || kind == neumann ? exact(std::abs(distance) == 1 ? -1 : 0)
                   : kind == drifting                 ? exact(distance == -1  ? -2
                                                              : distance == 1 ? -1
                                                                              : 0)
                   : kind == advection                ? exact(-1 + 8 * strength / distance)
                   : kind == smoothing                ? exact(20 * strength * (std::abs(distance) == 1 ? -4 : 1))
                                                      : any_number();
      others += !sums_to_zero || is_inside ? std::abs(entries[d]) : 0;
    }
    middle = kind == poisson         ? exact(others + (band.periodic != 0 || others == 0 ? 0.01 : 0))
             : sums_to_zero          ? exact(others)
             : kind == random        ? any_number()
             : kind == advection     ? exact(3)
             : kind == zero_diagonal ? exact(0)
             : kind == smoothing     ? exact(1 + 20 * strength * (band.width() == 2 ? 6 : 8))
             : kind == borderline    ? exact(others * (1 - strength / 2) + 0.01)
                                     : exact(others + 0.5) * (uniform() < 0 ? -1.0L : 1.0L);
    if (kind == amplifying && band.upper > 0) {
      constexpr std::array repeated{3.0, 3.0, 3.0, 0.1, 0.9, 0.1, 0.1, 0.1, 0.1, 0.1, 0.5, 3.0};
      std::ranges::fill(entries, 0);
      middle = 1;
      entries[band.lower + 1] = repeated[row % repeated.size()];
    }
    if (is_marked && kind == one_small_pivot) middle *= 1e-5L;
    if (is_marked && kind == not_finite) middle = strength < 0.5 ? nan : std::numeric_limits<double>::infinity();
    const long double scale = kind == graded                  ? std::pow(10.0L, 6 * uniform())
                              : kind == huge                  ? std::numeric_limits<real>::max() / 64 / band.diagonals()
                              : is_marked && kind == zero_row ? 0
                                                              : 1;
    for (exact& each : entries) each *= scale;
    return entries;
  }

  static void set(const wn::kernels::banded_args<T>& g, int input, index_t line, int row, exact value) {
    const_cast<T&>(g.lines.of(g.inputs[input], line)[row]) = g.read(input, narrowed(value));
  }
  static exact get(const wn::kernels::banded_args<T>& g, int input, index_t line, int row) {
    return widened(g.read(input, g.lines.of(g.inputs[input], line)[row]));
  }

  /// Calls `action(entry, column)` for a row's entries inside the matrix.
  template <class Action>
  static void for_each_entry(const wn::kernels::banded_args<T>& g, index_t line, int row, const Action& action) {
    for (int d = 0; d < g.band.diagonals(); ++d) {
      if (const int column = g.band.column_of(row, d, g.length); column >= 0) action(get(g, d, line, row), column);
    }
  }

  void fill_matrix(const wn::kernels::banded_args<T>& g, index_t line, matrix_kind kind) {
    const long double strength = std::abs(uniform());
    const auto marked = static_cast<int>(generator_() % g.length);
    for (int row = 0; row < g.length; ++row) {
      const std::vector<exact> entries = row_of(kind, row, strength, row == marked);
      for (int d = 0; d < g.band.diagonals(); ++d) {
        if (g.band.column_of(row, d, g.length) >= 0) set(g, d, line, row, entries[d]);
      }
    }
  }

  /// The solution is random, since a huge one would hide the growth of errors.
  void fill_side(const wn::kernels::banded_args<T>& g, index_t line) {
    std::vector<exact> x(g.length);
    for (exact& each : x) each = any_number();
    for (int row = 0; row < g.length; ++row) {
      exact b = 0;
      for_each_entry(g, line, row, [&](exact entry, int column) { b += entry * x[column]; });
      set(g, g.band.diagonals(), line, row, std::isfinite(std::abs(b)) ? b : 1);
    }
  }

  /// The residual as a share of `epsilon * ‖A‖ * ‖x‖`.
  static long double backward_error(const wn::kernels::banded_args<T>& g, const wn::kernels::strided_line<T>& x,
                                    index_t line) {
    long double worst = 0, norm_of_a = 0, norm_of_x = 0;
    for (int row = 0; row < g.length; ++row) {
      exact residual = get(g, g.band.diagonals(), line, row);
      long double sum = 0;
      for_each_entry(g, line, row, [&](exact entry, int column) {
        residual -= entry * widened(x[column]);
        sum += std::abs(entry);
      });
      if (!std::isfinite(std::abs(residual))) return nan;
      worst = std::max(worst, std::abs(residual));
      norm_of_a = std::max(norm_of_a, sum);
      norm_of_x = std::max(norm_of_x, std::abs(widened(x[row])));
    }
    return worst == 0 ? 0 : worst / (std::numeric_limits<real>::epsilon() * norm_of_a * norm_of_x);
  }

  /// Whether rounding decides if a line's matrix counts as singular, or its solution overflows.
  [[nodiscard]] bool is_ill_posed(const wn::kernels::banded_args<T>& g, index_t line) const {
    const int status = g.lines.of(g.status, line)[0];
    bool has_zero_row = false, is_whole = true, sums_to_zero = true;
    for (int row = 0; row < g.length; ++row) {
      bool is_zero = true;
      exact sum = 0;
      for_each_entry(g, line, row, [&](exact entry, int /*column*/) {
        sum += entry;
        is_zero = is_zero && entry == exact{};
        is_whole = is_whole && entry == exact(std::round(entry.real()));
      });
      has_zero_row = has_zero_row || is_zero;
      sums_to_zero = sums_to_zero && sum == exact{};
    }
    if (status < 0 || has_zero_row || sums_to_zero || (is_whole && g.band.periodic == 0)) return false;
    // A random band is nearly singular if it has more diagonals on one side.
    return status > 0 || is_whole || g.band.lower != g.band.upper;
  }

  void check_lines(memory& result) {
    const wn::kernels::banded_args<T> given = bound(given_), expected = bound(expected_), found = bound(result);
    for (index_t line = 0; line < given.lines.count; ++line) {
      INFO("line " << line);
      const wn::kernels::strided_line<T> x = found.lines.of(found.x, line);
      int& status = found.lines.of(found.status, line)[0];
      const int wanted = expected.lines.of(expected.status, line)[0];
      const long double error = backward_error(given, x, line);
      const bool may_fail = is_ill_posed(expected, line);
      if (!may_fail) CHECK((wanted > 0 ? status > 0 : status == wanted));
      if (status == 0 && !(may_fail && std::isnan(error))) CHECK(error <= banded::error_factor);
      int numbers = 0;
      for (int i = 0; i < given.length; ++i) {
        numbers += std::isnan(widened(x[i]).real()) ? 0 : 1;
        std::memset(static_cast<void*>(&x[i]), 0xff, sizeof(T));
      }
      if (status != 0) CHECK(numbers == 0);
      status = -1;
    }
    const bool is_all_else_unchanged = result == given_;
    CHECK(is_all_else_unchanged);
  }

  std::shared_ptr<const wn::core::problem> task_;
  const banded::form& f_;
  std::mt19937 generator_;
  std::vector<index_t> origins_;
  memory given_, expected_;
};

}  // namespace test
