/// What any kernel must get right to be a default: data from all over the range of FP32.
#include <cmath>
#include <random>

#include "tests/support/support.hpp"

namespace test {
namespace {

constexpr index_t channels = 32, filters = 32, side = 20;

/// The size of the values at a pixel.
using pixel_scale = double (*)(index_t row, index_t column);

TEST_CASE("every convolution is accurate on graded, huge, tiny and subnormal images", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto [name, scale] = GENERATE(table<const char*, pixel_scale>(
      {{"graded over 30 decades",
        [](index_t row, index_t) { return std::pow(10.0, 30.0 * static_cast<double>(row) / (side - 1) - 15); }},
       {"one pixel of 1e20", [](index_t row, index_t column) { return row == 3 && column == 2 ? 1e20 : 1; }},
       {"near 1e30", [](index_t, index_t) { return 1e30; }},
       {"near 1e-30", [](index_t, index_t) { return 1e-30; }},
       {"subnormal", [](index_t, index_t) { return 1e-39; }}}));
  const wn::conv_problem p{wn::row_major(1, channels, side, side), wn::row_major(filters, channels, 3, 3),
                           wn::row_major(1, filters, side, side), 1};
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<float> x(p.x.size()), w(p.w.size()), expected(p.y.size());
  for (index_t i = 0; i < p.x.size(); ++i)
    x[i] = static_cast<float>(uniform(generator) * scale(i / side % side, i % side));
  for (float& each : w) each = static_cast<float>(uniform(generator));
  wn::conv(wn::context::reference(), {x.data(), p.x}, wn::view{w.data(), p.w}, {expected.data(), p.y}, {.padding = 1});

  // The manual's bound, with the largest pixel that can share a Winograd tile with the output.
  const auto tolerance = [&, scale = scale](index_t row, index_t column) {
    constexpr index_t reach = 4;
    double largest = std::numeric_limits<float>::min();
    for (index_t i = std::max<index_t>(row - reach, 0); i <= std::min(row + reach, side - 1); ++i) {
      for (index_t j = std::max<index_t>(column - reach, 0); j <= std::min(column + reach, side - 1); ++j)
        largest = std::max(largest, scale(i, j));
    }
    return 32 * 0x1p-23 * (0.5 * 9 * channels) * largest;
  };
  const wn::buffer<float> images(ctx, x), weights(ctx, w);
  for (const wn::candidate& each : wn::conv_plan<float>(ctx, p).candidates()) {
    INFO(name << " with " << each.name);
    wn::buffer<float> y(ctx, std::vector(p.y.size(), std::nanf("")));
    wn::conv_plan<float>(ctx, p, {.pin = each.name})(images.view(p.x), weights.view(p.w), y.view(p.y));
    const std::vector<float> found = y.download();
    int wrong = 0;
    for (index_t i = 0; i < p.y.size(); ++i)
      wrong += std::abs(double{found[i]} - expected[i]) <= tolerance(i / side % side, i % side) ? 0 : 1;
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace test
