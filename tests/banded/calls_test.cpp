#include <complex>
#include <numbers>

#include "host/ops/operations.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

struct banded_result {
  std::vector<double> x;
  std::vector<std::int32_t> status;
};

/// Solves in place on packed lines of this length. A diagonal of one number is constant.
banded_result solved(const wn::context& ctx, const std::vector<std::vector<double>>& diagonals,
                     const std::vector<double>& b, index_t length, wn::banded_options options = {}) {
  const index_t lines = std::ssize(b) / length;
  std::vector<wn::buffer<double>> memory;
  std::vector<wn::view<const double>> views;
  for (const std::vector<double>& each : diagonals) {
    const double* const data = memory.emplace_back(ctx, each).data();
    views.emplace_back(data, each.size() == 1 ? wn::layout() : wn::row_major(std::ssize(each) / length, length));
  }
  auto x = upload(ctx, b);
  wn::buffer<std::int32_t> status(ctx, std::vector<std::int32_t>(lines, 99));
  options.status = status.view(lines);
  wn::solve_banded(ctx, views, x.view(lines, length), x.view(lines, length), 1, options);
  return {x.download(), status.download()};
}

TEST_CASE("solve_banded gives the parabola of the second-difference matrix") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(1, 2, 7, 100, 3000);
  std::vector<double> parabola;
  for (int i = 1; i <= n; ++i) parabola.push_back(i * (n + 1.0 - i));
  CHECK_THAT(solved(ctx, {{-1}, {2}, {-1}}, std::vector(n, 2.0), n).x, near(parabola, 1e-15 * n * n * n * n));
}

TEST_CASE("solve_banded pivots where Thomas's algorithm divides by 0 or by nearly 0") {
  const wn::context ctx = GENERATE(runnable_contexts());
  CHECK(solved(ctx, {{1}, {0}, {1}}, {2, 4, 6, 3}, 4).x == std::vector<double>{1, 2, 3, 4});
  CHECK(solved(ctx, {{nan, 1}, {1e-20, 1}, {1, nan}}, {1, 2}, 2).x == std::vector<double>{1, 1});
}

TEST_CASE("a singular or non-finite line gives NaN and a status, and leaves the others alone") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const double inf = std::numeric_limits<double>::infinity();
  const banded_result found = solved(ctx, {{-1}, {2, 2, 2, 1, 2, 1, 0, 0, 0, 2, inf, 2, 3, 3, 3}, {-1}},
                                     {1, 0, 1, 1, 0, -1, 1, 1, 1, 1, 1, 1, 2, 1, 2}, 3);
  CHECK(found.status == std::vector<std::int32_t>{0, 3, 3, -1, 0});
  for (int i = 0; i < 15; ++i) CHECK((i < 3 || i >= 12 ? std::abs(found.x[i] - 1) < 1e-15 : std::isnan(found.x[i])));
}

TEST_CASE("a line whose rows all sum to 0 is singular, whatever rounding does to its pivots") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(16, 64, 257, 5000);
  const bool periodic = GENERATE(false, true);
  const double upwind = GENERATE(1.0, 2.0, 0.3);
  // The second line differs from the first only in one diagonal entry.
  std::vector<double> middle(2 * n, upwind + 1);
  for (const int first : {0, n}) {
    if (!periodic) middle[first] = 1, middle[first + n - 1] = upwind;
  }
  middle[upwind < 1 ? 2 * n - 1 : n] += 1;
  const banded_result found =
      solved(ctx, {{-upwind}, middle, {-1}}, std::vector(2 * n, 1.0), n, {.periodic = periodic});
  CHECK(found.status[0] > 0);
  CHECK(found.status[1] == 0);
  CHECK(std::ranges::all_of(std::span(found.x).first(n), [](double x) { return std::isnan(x); }));
  CHECK(std::ranges::all_of(std::span(found.x).last(n), [](double x) { return std::isfinite(x); }));
}

TEST_CASE("a periodic banded matrix divides a wave by its symbol") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(1, 2, 3, 4, 9, 250);
  const double middle = GENERATE(7.0, 0.3), angle = 2 * std::numbers::pi / n;
  const std::vector<std::vector<double>> diagonals{{0.5}, {-2}, {middle}, {1}, {0.25}};
  std::vector<double> wave(n), b(n);
  std::complex<double> symbol;
  for (int d = 0; d < 5; ++d) symbol += std::polar(1.0, (d - 2) * angle) * diagonals[d][0];
  for (int i = 0; i < n; ++i) {
    b[i] = std::cos(i * angle);
    wave[i] = (std::polar(1.0, i * angle) / symbol).real();
  }
  CHECK_THAT(solved(ctx, diagonals, b, n, {.periodic = true}).x, near(wave, 1e-11));
}

TEST_CASE("lower says which diagonal is the main one") {
  const wn::context ctx = GENERATE(runnable_contexts());
  CHECK(solved(ctx, {{-1}, {1}}, {1, 2, 3}, 3, {.lower = 1}).x == std::vector<double>{1, 3, 6});
  CHECK(solved(ctx, {{1}, {-1}}, {1, 2, 3}, 3, {.lower = 0}).x == std::vector<double>{6, 5, 3});
}

TEST_CASE("a banded plan solves complex systems along a slow axis, with several right-hand sides") {
  using number = std::complex<double>;
  const wn::context ctx = GENERATE(runnable_contexts());
  const number i{0, 1};
  const wn::buffer<number> side(ctx, std::vector{i}), middle(ctx, std::vector<number>{2, 3});
  const wn::buffer<number> b(ctx, std::vector{2.0 + i, -1.0 + 4.0 * i, 3.0 - i, 2.0 + 3.0 * i});
  wn::buffer<number> x(ctx, 4);
  const wn::layout one = wn::row_major(1), column = wn::row_major(2, 1), grid = wn::row_major(2, 2);
  const wn::banded_plan<number> plan(ctx, {.diagonals = {one, column, one}, .b = grid, .x = grid, .conjugated = {0}});
  plan({side.view(1).conjugated(), middle.view(2, 1), side.view(1)}, b.view(2, 2), x.view(2, 2));
  const std::vector found = x.download(), wanted{number{1}, 2.0 * i, number{1}, i};
  for (int k = 0; k < 4; ++k) CHECK(std::abs(found[k] - wanted[k]) < 1e-15);
}

TEST_CASE("banded lines of no points get a status of 0") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const wn::view<double> none{static_cast<double*>(nullptr), wn::row_major(2, 0)};
  wn::buffer<std::int32_t> status(ctx, std::vector<std::int32_t>{9, 9});
  wn::solve_banded(ctx, {none, none, none}, none, none, 1, {.status = status.view(2)});
  CHECK(status.download() == std::vector<std::int32_t>{0, 0});
}

TEST_CASE("solve_banded names the argument that is wrong, and leaves x alone") {
  const wn::context ctx = wn::context::reference();
  auto memory = upload(ctx, std::vector(64, 7.0));
  wn::buffer<std::int32_t> status(ctx, 8);
  const wn::view<double> d = memory.view(2, 4), b{memory.data() + 8, d.layout()}, x{memory.data() + 16, d.layout()};
  const auto refusal = [&](const std::vector<wn::view<const double>>& diagonals, const wn::view<double>& out, int axis,
                           const wn::banded_options& options = {}, wn::errc code = wn::errc::invalid_argument) {
    return message_of([&] { wn::solve_banded(ctx, diagonals, b, out, axis, options); }, code);
  };
  CHECK_THAT(refusal({}, x, 1), ContainsSubstring("0 diagonals came"));
  CHECK_THAT(refusal({d, d}, x, 1), ContainsSubstring("so lower must say"));
  CHECK_THAT(refusal({d, d}, x, 1, {.lower = 2}), ContainsSubstring("lower is 2"));
  CHECK_THAT(refusal({d, d, d}, x, 2), ContainsSubstring("the axis is 2"));
  CHECK_THAT(refusal({d, d, memory.view(2, 3)}, x, 1), ContainsSubstring("diagonals[2] is 2x3"));
  CHECK_THAT(refusal({d}, x.transposed(), 1), ContainsSubstring("x is 4x2, but b is 2x4"));
  CHECK_THAT(refusal({d}, x, 1, {.status = status.view(4)}), ContainsSubstring("status is 4, but must be 2"));
  CHECK_THAT(refusal({d, x, d}, x, 1), ContainsSubstring("x shares memory with diagonals[1]"));
  const auto many = [&](int count) { return std::vector<wn::view<const double>>(count, d); };
  CHECK_THAT(refusal(many(10), x, 1, {.lower = 0}, wn::errc::limit_exceeded), ContainsSubstring("the limit is 8"));
  CHECK_THAT(refusal(many(31), x, 1, {}, wn::errc::limit_exceeded), ContainsSubstring("the limit is 17"));
  CHECK(memory.download() == std::vector(64, 7.0));
}

TEST_CASE("a banded problem's line merges the axes across its lines") {
  const auto key_of = [](const char* line) { return wn::ops::parse_problem(line)->key().line; };
  CHECK(key_of("banded type=f64 grid=8x9x10 axis=i lower=1 values=dominant") == "banded type=f64 grid=8x90 axis=i");
  CHECK(key_of("banded type=f32 grid=8x9x10 axis=K periodic=1") == "banded type=f32 grid=72x10 axis=j periodic=yes");
  CHECK(key_of("banded type=f64 grid=8x9 axis=i diagonal_strides=1,0,1,0,1,0") ==
        "banded type=f64 grid=8x9 axis=i diagonal_strides=1,0");
}

}  // namespace
}  // namespace test
