#include <cmath>
#include <complex>
#include <numbers>

#include "tests/support/family.hpp"
#include "tests/support/support.hpp"
#include "warpnest/warpnest.h"

namespace test {
namespace {

namespace la = wn::linalg;
using numbers = std::vector<double>;
using integers = std::vector<std::int32_t>;

const edge_cases_for solves({"linalg op=solve type=f64 n=3 batch=", "", "a_strides=0,1,3", "x_strides=0,1,3"});

numbers second_difference(int n, double scale = 1) {
  numbers a(index_t{n} * n);
  for (int i = 0; i < n; ++i) {
    a[index_t{i} * (n + 1)] = 2 * scale;
    if (i > 0) a[i * (n + 1) - 1] = a[i * (n + 1) - n] = -scale;
  }
  return a;
}

bool are_nan(const numbers& values) {
  return std::ranges::all_of(values, [](double x) { return std::isnan(x); });
}

TEST_CASE("a solve pivots") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {0, 1, 1, 0, 1e-20, 1, 1, 1});
  auto b = upload(ctx, {3, 4, 1, 2});
  la::solve(ctx, a.view(2, 2, 2), b.view(2, 2), b.view(2, 2));
  CHECK(b.download() == numbers{4, 3, 1, 1});
  CHECK(a.download() == numbers{0, 1, 1, 0, 1e-20, 1, 1, 1});
}

TEST_CASE("lu stores its factors and pivots as LAPACK does, and takes the first of equal pivots") {
  const auto ctx = GENERATE(runnable_contexts());
  auto a = upload(ctx, {1, 2, 0, 1, -1, 1, -2, 1, 4}), b = upload(ctx, {3, 1, 3});
  auto tie = upload(ctx, {0, 1, 1, 0, -1, 0, 2, 0, 0});
  wn::buffer<std::int32_t> pivots(ctx, 3);
  la::lu(ctx, tie.view(3, 3), tie.view(3, 3), pivots.view(3));
  CHECK(pivots.download() == integers{3, 2, 3});
  CHECK(tie.download() == numbers{2, 0, 0, 0, -1, 0, 0, -1, 1});

  la::lu(ctx, a.view(3, 3), a.view(3, 3), pivots.view(3));
  CHECK(pivots.download() == integers{3, 3, 3});
  CHECK_THAT(a.download(), near({-2, 1, 4, -0.5, 2.5, 2, -0.5, -0.2, 3.4}, 1e-15));
  la::lu_solve(ctx, a.view(3, 3), pivots.view(3), b.view(3), b.view(3));
  CHECK_THAT(b.download(), near({1, 1, 1}, 1e-15));
}

TEST_CASE("cholesky reads one triangle, and in place leaves the other as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  using complexes = std::vector<std::complex<double>>;
  wn::buffer<std::complex<double>> a(ctx, complexes{{4, 9}, {0, 2}, 77, 10}), factor(ctx, 4),
      b(ctx, complexes{{4, 2}, {10, -2}}), x(ctx, 2);
  const la::options upper{.triangle = la::triangle::upper};
  la::cholesky(ctx, a.view(2, 2), factor.view(2, 2), upper);
  CHECK(factor.download() == complexes{2, {0, 1}, 0, 3});
  la::solve_spd(ctx, a.view(2, 2), b.view(2), x.view(2), upper);
  CHECK(x.download() == complexes{1, 1});
  la::cholesky_solve(ctx, factor.view(2, 2), b.view(2), b.view(2), upper);
  CHECK(b.download() == complexes{1, 1});
  la::cholesky(ctx, a.view(2, 2), a.view(2, 2), upper);
  CHECK(a.download() == complexes{2, {0, 1}, 77, 3});
}

TEST_CASE("the second-difference matrix has its eigenvalues and its determinant at any scale") {
  const auto ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(2, 7, 70);
  const double scale = GENERATE(1.0, 1e150, 1e-150);
  const auto a = upload(ctx, second_difference(n, scale));
  wn::buffer<double> values(ctx, n), sign(ctx, 1), logarithm(ctx, 1);
  la::eigvalsh(ctx, a.view(n, n), values.view(n));
  numbers expected;
  for (int k = 1; k <= n; ++k) expected.push_back(scale * (2 - 2 * std::cos(k * std::numbers::pi / (n + 1))));
  CHECK_THAT(values.download(), near(expected, 1e-14 * scale));
  la::slogdet(ctx, a.view(n, n), sign.view(), logarithm.view());
  CHECK(sign.download() == numbers{1});
  const double exact = std::log(n + 1) + n * std::log(scale);
  CHECK_THAT(logarithm.download(), near({exact}, 1e-13 * std::abs(exact)));
}

TEST_CASE("a determinant survives partial products that overflow, and is 1 for an empty matrix") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {0x1p900, 0, 0, 0, 0, 0x1p900, 0x1p-1000, 0, 0});
  const auto graded = upload(ctx, {0x1p900, 0, 0, 0, 0, 0x1p900, 0, 0x1p-1000, 0});
  wn::buffer<double> det(ctx, 1);
  la::det(ctx, graded.view(3, 3), det.view());
  CHECK(det.download() == numbers{-0x1p800});
  la::det(ctx, a.view(3, 3), det.view());
  CHECK(det.download() == numbers{0});
  la::det(ctx, a.view(0, 0), det.view());
  CHECK(det.download() == numbers{1});
}

TEST_CASE("solves are right at the ends of the range of floats, and report a factor that overflows") {
  const auto ctx = GENERATE(runnable_contexts());
  using complexes = std::vector<std::complex<float>>;
  wn::buffer<std::complex<float>> a(ctx, complexes{{0x1p127F, 0x1p127F}}), b(ctx, complexes{0x1p126F});
  la::solve(ctx, a.view(1, 1), b.view(1), b.view(1));
  CHECK(b.download() == complexes{{0.25F, -0.25F}});

  wn::buffer<float> factors(ctx, std::vector{0x3p-80F, 0x1p70F}), sides(ctx, std::vector{0x9p-100F, 0x1p100F});
  la::cholesky_solve(ctx, factors.view(2, 1, 1), sides.view(2, 1), sides.view(2, 1));
  CHECK(sides.download() == std::vector{0x1p60F, 0x1p-40F});

  wn::buffer<float> huge(ctx, std::vector{3e38F, 3e38F, -3e38F, 3e38F});
  wn::buffer<std::int32_t> status(ctx, 1);
  la::inverse(ctx, huge.view(2, 2), huge.view(2, 2), {.status = status.view()});
  CHECK(status.download() == integers{-1});
}

TEST_CASE("eigh separates the close pairs of Wilkinson's matrix") {
  const auto ctx = GENERATE(runnable_contexts());
  numbers w21 = second_difference(21, -1);
  for (index_t i = 0; i < 21; ++i) w21[22 * i] = std::abs(static_cast<double>(i) - 10);
  auto a = upload(ctx, w21);
  wn::buffer<double> values(ctx, 21);
  la::eigh(ctx, a.view(21, 21), values.view(21), a.view(21, 21));
  const numbers found = values.download(), vectors = a.download();
  CHECK_THAT((numbers{found[19], found[20]}), near({10.746194182903322, 10.746194182903393}, 2e-14));
  double overlap = 0;
  for (index_t i = 0; i < 21; ++i) overlap += vectors[21 * i + 19] * vectors[21 * i + 20];
  CHECK(std::abs(overlap) < 1e-14);
}

TEST_CASE("pivots that are out of range give NaN and a status") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto factors = upload(ctx, {1, 0, 0, 1});
  const wn::buffer<std::int32_t> pivots(ctx, integers{GENERATE(0, 3, 1 << 30), 2});
  wn::buffer<std::int32_t> status(ctx, 1);
  auto b = upload(ctx, {1, 2});
  la::lu_solve(ctx, factors.view(2, 2), pivots.view(2), b.view(2), b.view(2), {.status = status.view()});
  CHECK(are_nan(b.download()));
  CHECK(status.download() == integers{-2});
}

TEST_CASE("a plan of a solve takes conjugated inputs, and one matrix for the whole batch") {
  const auto ctx = GENERATE(runnable_contexts());
  using complexes = std::vector<std::complex<float>>;
  const wn::buffer<std::complex<float>> a(ctx, complexes{{0, 2}}), b(ctx, complexes{{4, 0}, {0, 6}});
  wn::buffer<std::complex<float>> x(ctx, 2);
  const wn::layout sides = wn::row_major(2, 1, 1);
  const la::plan<std::complex<float>> solver(
      ctx, {.op = la::op::solve, .arrays = {wn::row_major(1, 1), sides, sides}, .conjugated = {0, 1}});
  solver({a.view(1, 1).conjugated(), b.view(sides).conjugated()}, {x.view(sides)});
  CHECK(x.download() == complexes{{0, 2}, {3, 0}});
}

TEST_CASE("a wrong call on small matrices names its cause") {
  const wn::context ctx = wn::context::reference();
  wn::buffer<double> a(ctx, 64), x(ctx, 64);
  CHECK(message_of([&] { la::solve(ctx, a.view(2, 3, 3), a.view(2, 4), x.view(2, 3)); }) ==
        "solve: b is 2x4, but must be 2x3 (a is 2x3x3)");
  CHECK(message_of([&] { la::inverse(ctx, a.view(2, 3, 3), x.view(3, 3)); }) ==
        "inverse: inverse is 3x3, but must be 2x3x3 (a is 2x3x3)");
  CHECK_THAT(message_of([&] { la::det(ctx, a.view(2, 3), x.view()); }), ContainsSubstring("must be square"));
  CHECK_THAT(message_of([&] { la::inverse(ctx, a.view(3, 3), a.view(3, 3).transposed()); }),
             ContainsSubstring("shares memory with a"));
  CHECK_THAT(message_of([&] { la::det(ctx, a.view(3, 3), x.view(), {.triangle = la::triangle::upper}); }),
             ContainsSubstring("takes no triangle"));
  CHECK_THAT(message_of([&] { wn::plan(ctx, "linalg op=lu type=f32 n=1025"); }, wn::errc::limit_exceeded),
             ContainsSubstring("the limit is 1024"));
  CHECK_THAT(message_of([&] { wn::plan(ctx, "linalg op=eigh type=c64 n=3"); }),
             ContainsSubstring("must be one of f32, f64"));
}

TEST_CASE("the line of a problem on small matrices is canonical") {
  const wn::context ctx = wn::context::reference();
  const auto [given, canonical] = GENERATE(table<std::string, std::string>(
      {{"linalg op=lu type=f64 n=3 batch=4x1x5", "linalg op=lu type=f64 n=3 batch=20"},
       {"linalg op=solve_spd type=c64 n=2 rhs=3 triangle=upper status=1",
        "linalg op=solve_spd type=c64 n=2 rhs=3 batch=1 status=yes conjugate_a=yes a_strides=0,2,1"},
       {"linalg op=det type=f32 n=2 batch=3x5 a_strides=4,12,1,2",
        "linalg op=det type=f32 n=2 batch=3x5 a_strides=4,12,1,2"}}));
  CHECK(wn::plan(ctx, given).report().problem == canonical);
  CHECK(wn::plan(ctx, canonical).report().problem == canonical);
}

TEST_CASE("C passes the triangle and the status of small matrices in its options") {
  wn_context* host = nullptr;
  REQUIRE(wn_create_reference_context(&host) == WN_SUCCESS);
  numbers a{4, 2, nan, 10, 1, 2, nan, 1};
  integers status(2, 7);
  const std::array<index_t, 3> extents{2, 2, 2};
  const wn_view both = wn_row_major(a.data(), WN_F64, 3, extents.data());
  const wn_options options{.triangle = WN_UPPER, .status = wn_row_major(status.data(), WN_I32, 1, extents.data())};
  CHECK(wn_cholesky(host, both, both, &options) == WN_SUCCESS);
  CHECK(numbers{a[0], a[1], a[3]} == numbers{2, 1, 3});
  CHECK(status == integers{0, 2});
  wn_destroy_context(host);
}

}  // namespace
}  // namespace test
