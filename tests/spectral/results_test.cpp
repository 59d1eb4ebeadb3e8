#include <algorithm>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "host/support/text.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace spectral = wn::spectral;
using Catch::Matchers::WithinAbs;
using values = std::vector<double>;

values random_values(std::size_t count, unsigned seed) {
  std::mt19937 generator(seed);
  values all(count);
  for (double& value : all) value = std::uniform_real_distribution(-1.0, 1.0)(generator);
  return all;
}

/// A function of the three indices, at each point of an element.
template <class Function>
values sampled(std::size_t n, const Function& function) {
  values all;
  for (std::size_t p = 0; p < n * n * n; ++p) all.push_back(function(p % n, p / n % n, p / n / n));
  return all;
}

double distance(const values& x, const values& y) {
  return std::sqrt(std::inner_product(x.begin(), x.end(), y.begin(), 0.0, std::plus{},
                                      [](double a, double b) { return (a - b) * (a - b); }));
}
double dot(const values& x, const values& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); }

/// On one element, with the factors as [6][point].
values laplacian_of(const wn::context& ctx, int n, const values& u, const values& g, const values& mass = {}) {
  const auto d = upload(ctx, spectral::derivative_matrix(spectral::gll_nodes(n))), in = upload(ctx, u),
             all = upload(ctx, g), m = upload(ctx, mass);
  auto out = upload(ctx, values(u.size(), nan));
  const auto factor = [&](int c) { return all.view(6, n, n, n).sliced(0, c, c + 1); };
  spectral::laplacian_options<double> options{.mass_factor = 3};
  if (!mass.empty()) options.mass = m.view(1, n, n, n);
  spectral::laplacian(ctx, d.view(n, n), in.view(1, n, n, n),
                      {factor(0), factor(1), factor(2), factor(3), factor(4), factor(5)}, out.view(1, n, n, n),
                      options);
  return out.download();
}

TEST_CASE("the spectral sum of all ones is 3n, at each n from 2 to 16") {
  const auto ctx = GENERATE(runnable_contexts());
  for (int n = 2; n <= 16; ++n) {
    const auto ones = upload(ctx, values(2 * n * n * n, 1));
    auto out = upload(ctx, values(ones.size(), nan));
    const auto field = ones.view(2, n, n, n);
    spectral::sum(ctx, ones.view(n, n), field, field, field, out.view(2, n, n, n));
    CHECK(out.download() == values(ones.size(), 3 * n));
  }
}

TEST_CASE("the gradient and the interpolation are exact for polynomials of degree n - 1") {
  const auto ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(4, 9), q = GENERATE(3, 12);
  const values x = spectral::gll_nodes(n), y = spectral::gll_nodes(q);
  const auto polynomial = [n](double r, double s, double t) { return std::pow(r, n - 1) + s * s * r + 5 * t * t * t; };
  const auto u = upload(ctx, sampled(n, [&](int i, int j, int k) { return polynomial(x[i], x[j], x[k]); }));
  const auto d = upload(ctx, spectral::derivative_matrix(x)),
             matrix = upload(ctx, spectral::interpolation_matrix(x, y));
  wn::buffer<double> ur(ctx, u.size()), us(ctx, u.size()), ut(ctx, u.size()), out(ctx, q * q * q);
  spectral::gradient(ctx, d.view(n, n), u.view(1, n, n, n), ur.view(1, n, n, n), us.view(1, n, n, n),
                     ut.view(1, n, n, n));
  spectral::interpolate(ctx, matrix.view(q, n), u.view(1, n, n, n), out.view(1, q, q, q));
  CHECK(distance(ur.download(),
                 sampled(n, [&](int i, int j, int) { return (n - 1) * std::pow(x[i], n - 2) + x[j] * x[j]; })) < 1e-11);
  CHECK(distance(us.download(), sampled(n, [&](int i, int j, int) { return 2 * x[j] * x[i]; })) < 1e-11);
  CHECK(distance(ut.download(), sampled(n, [&](int, int, int k) { return 15 * x[k] * x[k]; })) < 1e-11);
  CHECK(distance(out.download(), sampled(q, [&](int i, int j, int k) { return polynomial(y[i], y[j], y[k]); })) <
        1e-12);
}

TEST_CASE("the Laplacian is symmetric, sends constants to 0, and adds its mass term") {
  const auto ctx = GENERATE(runnable_contexts());
  const int n = GENERATE(3, 10);
  const values g = random_values(6 * n * n * n, 1), u = random_values(n * n * n, 2), v = random_values(n * n * n, 3),
               ones(u.size(), 1);
  CHECK_THAT(dot(u, laplacian_of(ctx, n, v, g)), WithinAbs(dot(v, laplacian_of(ctx, n, u, g)), 1e-9));
  CHECK(distance(laplacian_of(ctx, n, ones, g), values(u.size())) < 1e-11);
  CHECK(distance(laplacian_of(ctx, n, ones, g, v),
                 sampled(n, [&](int i, int j, int k) { return 3 * v[(k * n + j) * n + i]; })) < 1e-11);
}

TEST_CASE("each factor of the Laplacian joins the two axes of its name") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr int n = 5;
  const values x = spectral::gll_nodes(n), w = spectral::gll_weights(n);
  values g;
  for (const double constant : {1, 2, 3, 4, 5, 6}) {
    for (const double value : sampled(n, [&](int i, int j, int k) { return constant * w[i] * w[j] * w[k]; }))
      g.push_back(value);
  }
  const auto coordinate = [&](int axis) {
    return sampled(n, [&](int i, int j, int k) { return x[std::array{i, j, k}[axis]]; });
  };
  // The first is u·Au = 8 for u = r.
  for (int a = 0, constant = 1; a < 3; ++a) {
    for (int b = a; b < 3; ++b)
      CHECK_THAT(dot(coordinate(a), laplacian_of(ctx, n, coordinate(b), g)), WithinAbs(8 * constant++, 1e-12));
  }
}

TEST_CASE("the layouts of Nekbone, libParanumal, nekRS and Neko give one result, uncopied", "[kernels]") {
  struct code {
    int per_element, per_point;  ///< The arrays in an element's block, and the values side by side at a point.
    std::array<int, 6> place;    ///< Of rr, rs, rt, ss, st and tt.
    bool d_by_columns;
  };
  const auto ctx = GENERATE(runnable_contexts());
  const code kept = GENERATE(code{1, 6, {0, 1, 2, 3, 4, 5}, true}, code{6, 1, {0, 1, 2, 3, 4, 5}, false},
                             code{7, 1, {0, 1, 4, 2, 3, 5}, false}, code{1, 1, {0, 3, 4, 1, 5, 2}, true});
  const index_t n = GENERATE(7, 10), points = n * n * n, elements = 2;
  const values plain = random_values(elements * 6 * points, 4), u = random_values(elements * points, 5),
               d = spectral::derivative_matrix(spectral::gll_nodes(n));

  const index_t step = kept.per_point, between_factors = step > 1               ? 1
                                                         : kept.per_element > 1 ? points
                                                                                : elements * points;
  const wn::layout shape{{elements, n, n, n}, {kept.per_element * step * points, step * n * n, step * n, step}};
  values g(7 * u.size(), nan), stored_d(d.size()), expected;
  for (index_t at = 0; at < std::ssize(plain); ++at)
    g[at / points / 6 * shape.stride(0) + kept.place[at / points % 6] * between_factors + at % points * step] =
        plain[at];
  for (index_t at = 0; at < n * n; ++at) stored_d[kept.d_by_columns ? at % n * n + at / n : at] = d[at];
  for (index_t e = 0; e < elements; ++e) {
    const auto part = [&](const values& all, index_t size) {
      return values(all.begin() + e * size, all.begin() + (e + 1) * size);
    };
    for (const double value : laplacian_of(wn::context::reference(), n, part(u, points), part(plain, 6 * points)))
      expected.push_back(value);
  }

  const auto all = upload(ctx, g), in = upload(ctx, u), matrix = upload(ctx, stored_d);
  const auto factor = [&](int c) { return wn::view{all.data() + kept.place[c] * between_factors, shape}; };
  const auto d_view = matrix.view(kept.d_by_columns ? wn::column_major(n, n) : wn::row_major(n, n));
  const wn::layout field = wn::row_major(elements, n, n, n);
  const spectral::laplacian_problem given{d_view.layout(), field, {shape, shape, shape, shape, shape, shape}, field};
  for (const wn::candidate& each : spectral::laplacian_plan<double>(ctx, given).candidates()) {
    INFO(each.name);
    auto out = upload(ctx, values(u.size(), nan));
    spectral::laplacian_plan<double>(ctx, given, {.pin = each.name})(
        d_view, in.view(field), {factor(0), factor(1), factor(2), factor(3), factor(4), factor(5)}, out.view(field));
    CHECK(distance(out.download(), expected) < 1e-10);
  }
}

TEST_CASE("the Gauss-Lobatto-Legendre helpers give the known nodes, weights and corner of D") {
  CHECK(distance(spectral::gll_nodes(5), {-1, -std::sqrt(3.0 / 7), 0, std::sqrt(3.0 / 7), 1}) < 1e-15);
  CHECK(distance(spectral::gll_weights(5), {0.1, 49.0 / 90, 32.0 / 45, 49.0 / 90, 0.1}) < 1e-15);
  for (const int n : {2, 3, 16, 65, 1024}) {
    const values x = spectral::gll_nodes(n), w = spectral::gll_weights(n);
    CHECK(std::ranges::adjacent_find(x, std::greater_equal{}) == x.end());
    CHECK_THAT(spectral::derivative_matrix(x).front() / (-n * (n - 1) / 4.0), WithinAbs(1, 1e-10));
    double integral = 0;  // The rule is exact up to degree 2 n - 3.
    for (int i = 0; i < n; ++i) integral += w[i] * std::pow(x[i], 2 * n - 4);
    CHECK_THAT(integral * (2 * n - 3), WithinAbs(2, 1e-12));
  }
  CHECK_THAT(message_of([] { spectral::gll_nodes(1); }), ContainsSubstring("n is 1, but must be at least 2"));
  CHECK_THAT(message_of([] { spectral::gll_weights(1025); }, wn::errc::limit_exceeded),
             ContainsSubstring("the limit is 1024"));
  CHECK_THAT(message_of([] { spectral::derivative_matrix({0, 1, 0}); }), ContainsSubstring("nodes 0 and 2 are equal"));
}

}  // namespace
}  // namespace test
