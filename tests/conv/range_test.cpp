/// What any kernel must get right to be a default: data from all over the range of FP32.
#include <cmath>
#include <random>

#include "tests/support/support.hpp"

namespace test {
namespace {

constexpr index_t channels = 32, filters = 32, side = 20;
/// The manual's bound, for pixels and weights that are uniform up to 1.
constexpr double bound = 32 * 0x1p-23 * (0.5 * 9 * channels);

template <class Tolerance>
void check_every_candidate(const wn::context& ctx, const wn::conv_problem& p, const std::vector<float>& x,
                           const std::vector<float>& w, const Tolerance& tolerance) {
  std::vector<float> expected(p.y.size());
  wn::conv(wn::context::reference(), {x.data(), p.x}, wn::view{w.data(), p.w}, {expected.data(), p.y}, {.padding = 1});
  const wn::buffer<float> images(ctx, x), weights(ctx, w);
  for (const wn::candidate& each : wn::conv_plan<float>(ctx, p).candidates()) {
    INFO(each.name);
    wn::buffer<float> y(ctx, std::vector(p.y.size(), std::nanf("")));
    wn::conv_plan<float>(ctx, p, {.pin = each.name})(images.view(p.x), weights.view(p.w), y.view(p.y));
    const std::vector<float> found = y.download();
    int wrong = 0;
    for (index_t i = 0; i < p.y.size(); ++i)
      wrong += std::abs(double{found[i]} - expected[i]) <= tolerance(i / side % side, i % side) ? 0 : 1;
    CHECK(wrong == 0);
  }
}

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
  std::vector<float> x(p.x.size()), w(p.w.size());
  for (index_t i = 0; i < p.x.size(); ++i)
    x[i] = static_cast<float>(uniform(generator) * scale(i / side % side, i % side));
  for (float& each : w) each = static_cast<float>(uniform(generator));

  // The bound grows with the largest pixel that can share a Winograd tile with the output.
  const auto tolerance = [&, scale = scale](index_t row, index_t column) {
    constexpr index_t reach = 4;
    double largest = std::numeric_limits<float>::min();
    for (index_t i = std::max<index_t>(row - reach, 0); i <= std::min(row + reach, side - 1); ++i) {
      for (index_t j = std::max<index_t>(column - reach, 0); j <= std::min(column + reach, side - 1); ++j)
        largest = std::max(largest, scale(i, j));
    }
    return bound * largest;
  };
  INFO(name);
  check_every_candidate(ctx, p, x, w, tolerance);
}

/// The size of the values of a channel.
using channel_scale = double (*)(index_t channel);

TEST_CASE("every convolution is accurate where large pixels meet small weights", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto [name, of_x, of_w] = GENERATE(table<const char*, channel_scale, channel_scale>(
      {{"channels graded against each other", [](index_t c) { return std::pow(10.0, c - 16); },
        [](index_t c) { return std::pow(10.0, 16 - c); }},
       {"a huge channel that has no weights", [](index_t c) { return c == 5 ? 1e20 : 1; },
        [](index_t c) { return c == 5 ? 0.0 : 1; }},
       {"huge weights on an empty channel", [](index_t c) { return c == 5 ? 0.0 : 1; },
        [](index_t c) { return c == 5 ? 1e20 : 1; }},
       {"pixels near the largest float", [](index_t) { return 1e37; }, [](index_t) { return 1e-37; }},
       {"weights near the largest float", [](index_t) { return 1e-37; }, [](index_t) { return 1e37; }}}));
  const wn::conv_problem p{wn::row_major(1, channels, side, side), wn::row_major(filters, channels, 3, 3),
                           wn::row_major(1, filters, side, side), 1};
  std::mt19937 generator(2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<float> x(p.x.size()), w(p.w.size());
  for (index_t i = 0; i < p.x.size(); ++i) x[i] = static_cast<float>(uniform(generator) * of_x(i / (side * side)));
  for (index_t i = 0; i < p.w.size(); ++i) w[i] = static_cast<float>(uniform(generator) * of_w(i / 9 % channels));
  INFO(name);
  // Every term is below 1, so the bound is that of ordinary data.
  check_every_candidate(ctx, p, x, w, [](index_t /*row*/, index_t /*column*/) { return bound; });
}

}  // namespace
}  // namespace test
