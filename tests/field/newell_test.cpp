#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

#include "tests/support/support.hpp"

namespace test {
namespace {

using Catch::Matchers::WithinAbs;

std::vector<double> components(const wn::demag_tensor& n) { return {n.xx, n.xy, n.xz, n.yy, n.yz, n.zz}; }

/// The mean of the diagonal over a uniform prism of cubes.
std::vector<double> prism_factors(index_t nx, index_t ny, index_t nz) {
  std::vector<double> mean(3);
  for (index_t at = 0; at < nx * ny * nz; ++at) {
    const index_t i = at % nx, j = at / nx % ny, k = at / nx / ny;
    const auto pairs = [](index_t apart, index_t cells) { return (apart > 0 ? 2.0 : 1.0) * (cells - apart) / cells; };
    const double share = pairs(i, nx) * pairs(j, ny) * pairs(k, nz);
    const wn::demag_tensor n = wn::newell_tensor({i, j, k});
    mean = {mean[0] + share * n.xx, mean[1] + share * n.yy, mean[2] + share * n.zz};
  }
  return mean;
}

TEST_CASE("Newell's tensor has the known values for unit cubes") {
  CHECK_THAT(components(wn::newell_tensor({0, 0, 0})), near({1.0 / 3, 0, 0, 1.0 / 3, 0, 1.0 / 3}, 1e-15));
  CHECK_THAT(wn::newell_tensor({1, 0, 0}).xx, WithinAbs(-0.1350171805444953, 1e-15));
  CHECK_THAT(wn::newell_tensor({1, 1, 1}).xy, WithinAbs(-0.01606212781050823, 1e-15));
}

TEST_CASE("Newell's tensor keeps nine digits far away, and for flat and long cells in any unit") {
  // From Newell's formula in 70 digits.
  CHECK_THAT(components(wn::newell_tensor({3, -2, 1})), near({-0.001413620047923, 0.001954376806423, -0.000976171343048,
                                                              0.0002194001168431, 0.0006497752984295, 0.00119421993108},
                                                             1e-12));
  CHECK_THAT(components(wn::newell_tensor({300, 40, 0})),
             near({-5.590444004715e-09, -1.128116503117e-09, 0, 2.720014235493e-09, 0, 2.870429769222e-09}, 5e-18));
  CHECK_THAT(components(wn::newell_tensor({1, 1, 700}, {1e-6, 1e-6, 1e-9})),
             near({-8.691711379445e-07, -2.119352185026e-05, -2.155749083012e-05, -8.691711379445e-07,
                   -2.155749083012e-05, 1.738342275889e-06},
                  2e-14));
  CHECK_THAT(components(wn::newell_tensor({200, 1, -3}, {1, 1000, 1})),
             near({-5.742933418003e-08, -3.843191894978e-07, 5.944784025433e-09, -2.813710949498e-07, 5.76478784197e-09,
                   3.388004291299e-07},
                  3e-16));
}

TEST_CASE("a uniform prism has Aharoni's factors, however it is cut into cells") {
  const std::vector film{0.035198671185357, 0.035198671185357, 0.92960265762929};
  const wn::demag_tensor whole = wn::newell_tensor({0, 0, 0}, {40, 40, 1});
  CHECK_THAT((std::vector{whole.xx, whole.yy, whole.zz}), near(film, 1e-11));
  CHECK_THAT(prism_factors(40, 40, 1), near(film, 1e-11));
  CHECK_THAT(prism_factors(500, 125, 3), near({0.009179670364539, 0.038176123052828, 0.95264420658263}, 1e-11));
}

TEST_CASE("a cell with a bad side gets an error") {
  for (const double side : {0.0, -1.0, nan})
    CHECK_THAT(message_of([&] { wn::newell_tensor({}, {1, side, 1}); }), ContainsSubstring("side along y"));
  CHECK_THAT(message_of([] { wn::newell_tensor({}, {1, 1, 1001}); }, wn::errc::limit_exceeded),
             ContainsSubstring("1000 times"));
}

}  // namespace
}  // namespace test
