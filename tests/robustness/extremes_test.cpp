/// Values at the ends of a type's range, whose results are in the middle of it.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::row_major;

template <class T>
void check_uniform_field(T moment, T weight, T factor = 1) {
  const wn::context ctx = gpu();
  const wn::layout grid = row_major(48, 48);
  const std::vector<T> table(grid.size(), weight);
  const wn::field_tables<T> tables(ctx, {{table.data(), grid}});
  const wn::buffer<T> m(ctx, std::vector<T>(grid.size(), moment)), scale(ctx, std::vector<T>(grid.size(), factor));
  const long double expected = 2304.0L * moment * weight * factor;
  const wn::field_problem problem{{grid}, {grid}, grid};
  for (const wn::candidate& each : wn::field_plan<T>(ctx, tables, problem).candidates()) {
    INFO(each.name << " with m = " << moment << " and W = " << weight);
    wn::buffer<T> h(ctx, grid.size());
    wn::field_plan<T>(ctx, tables, problem, {.pin = each.name})({m.view(grid)}, {h.view(grid)},
                                                                {.scale = scale.view(grid)});
    CHECK(std::ranges::all_of(
        h.download(), [&](T sum) { return std::abs(sum / expected - 1) < 600 * std::numeric_limits<T>::epsilon(); }));
  }
}

TEST_CASE("a field sum of huge moments with tiny weights, or the reverse, is right with every candidate", "[gpu]") {
  check_uniform_field(1e36F, 1e-30F);
  check_uniform_field(1e-30F, 1e36F);
  check_uniform_field(1e18F, 1e-37F, 1e18F);
  check_uniform_field(1e15F, 1e19F);
  check_uniform_field(1e306, 1e-300);
  check_uniform_field(1e-300, 1e306);
}

TEST_CASE("the spectral helpers give the same matrices for 1000 nodes on a tiny or a huge interval") {
  constexpr int n = 1000;
  const double half_width = GENERATE(1e-9, 1e6, 1e-200, 1e200);
  std::vector<double> nodes(n);
  for (int i = 0; i < n; ++i) nodes[i] = -half_width * std::cos(std::numbers::pi * i / (n - 1));
  const std::vector<double> d = wn::spectral::derivative_matrix(nodes),
                            at = wn::spectral::interpolation_matrix(nodes, {0.3 * half_width});
  double slope = 0, value = 0;  // Of (x / half_width)^2, at node 300 and at the target.
  for (int l = 0; l < n; ++l) {
    const double square = std::pow(nodes[l] / half_width, 2);
    slope += d[300 * n + l] * square;
    value += at[l] * square;
  }
  CHECK(std::abs(slope * half_width - 2 * nodes[300] / half_width) < 1e-9);
  CHECK(std::abs(value - 0.09) < 1e-13);
}

template <class T>
void check_norms(const wn::context& ctx) {
  using limits = std::numeric_limits<T>;
  for (int exponent = limits::min_exponent - limits::digits; exponent < limits::max_exponent - 3;
       exponent += exponent < limits::min_exponent + 60 ? 1 : 37) {
    const T unit = std::ldexp(T{1}, exponent);
    const wn::buffer<T> x(ctx, {3 * unit, 4 * unit});
    INFO(exponent);
    CHECK(wn::norm2_and_wait(ctx, x.view(2), {.reproducible = true}) == 5 * unit);
    CHECK(wn::norm2_and_wait(ctx, x.view(2)) == 5 * unit);
    CHECK(wn::sum_and_wait(ctx, x.view(2), {.reproducible = true}) == 7 * unit);
  }
}

TEST_CASE("the norm of (3, 4) is 5 at every scale, subnormal ones too") {
  const auto ctx = GENERATE(runnable_contexts());
  check_norms<double>(ctx);
  check_norms<float>(ctx);
}

}  // namespace
}  // namespace test
