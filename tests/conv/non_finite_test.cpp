#include <cmath>
#include <random>

#include "host/ops/operations.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

using wn::row_major;
using values = std::vector<float>;

constexpr float infinity = std::numeric_limits<float>::infinity();

values small_integers(index_t count) {
  std::mt19937 generator(count);
  values all(count);
  for (float& each : all) each = static_cast<float>(generator() % 7) - 3;
  return all;
}

TEST_CASE("a NaN or an infinity reaches just the outputs of the direct sum, with every candidate", "[gpu][kernels]") {
  const wn::context ctx = gpu(), host = wn::context::reference();
  const int padding = GENERATE(0, 1);
  const bool channels_last = padding == 1, is_in_filter = GENERATE(false, true);
  const auto image = [&](index_t channels, index_t rows, index_t columns) {
    return channels_last ? row_major(3, rows, columns, channels).permuted({0, 3, 1, 2})
                         : row_major(3, channels, rows, columns);
  };
  const wn::conv_problem p{image(32, 13, 16), row_major(35, 32, 3, 3), image(35, 11 + 2 * padding, 14 + 2 * padding),
                           padding};
  values x = small_integers(p.x.size()), w = small_integers(p.w.size()), expected(p.y.size(), 1);
  values& spoilt = is_in_filter ? w : x;
  spoilt[0] = spoilt[spoilt.size() / 2 + 37] = infinity;
  spoilt[spoilt.size() / 4] = std::nanf("");
  spoilt.back() = -infinity;
  wn::conv(host, {x.data(), p.x}, wn::view{w.data(), p.w}, {expected.data(), p.y},
           {.padding = padding, .alpha = 2, .beta = 3});
  REQUIRE(std::ranges::count_if(expected, [](float y) { return std::isinf(y); }) > 0);

  const wn::buffer<float> on_gpu(ctx, x), weights(ctx, w);
  const wn::conv_filter<float> filter(ctx, weights.view(p.w));
  const auto wrong_in = [&](const values& found) {
    int wrong = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const bool both_nan = std::isnan(found[i]) && std::isnan(expected[i]);
      wrong += both_nan || found[i] == expected[i] || std::abs(found[i] - expected[i]) < 0.1F ? 0 : 1;
    }
    return wrong;
  };
  for (const wn::candidate& each : wn::conv_plan<float>(ctx, p).candidates()) {
    INFO(each.name);
    wn::buffer<float> y(ctx, values(p.y.size(), 1)), kept(ctx, values(p.y.size(), 1));
    wn::conv_plan<float>(ctx, p, {.pin = each.name})(on_gpu.view(p.x), weights.view(p.w), y.view(p.y),
                                                     {.alpha = 2, .beta = 3});
    wn::conv_plan<float>(ctx, filter, p, {.pin = each.name})(on_gpu.view(p.x), kept.view(p.y), {.alpha = 2, .beta = 3});
    CHECK(wrong_in(y.download()) == 0);
    CHECK(wrong_in(kept.download()) == 0);
  }
}

TEST_CASE("a convolution is finite where only Winograd's transform would overflow", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const wn::conv_problem p{row_major(1, 32, 10, 10), row_major(32, 32, 3, 3), row_major(1, 32, 8, 8)};
  const wn::buffer<float> x(ctx, values(p.x.size(), 2e38F)), w(ctx, values(p.w.size(), 1e-30F));
  for (const wn::candidate& each : wn::conv_plan<float>(ctx, p).candidates()) {
    INFO(each.name);
    wn::buffer<float> y(ctx, p.y.size());
    wn::conv_plan<float>(ctx, p, {.pin = each.name})(x.view(p.x), w.view(p.w), y.view(p.y));
    CHECK(std::ranges::all_of(y.download(), [](float sum) { return std::abs(sum / (288 * 2e8F) - 1) < 1e-4; }));
  }
}

TEST_CASE("an image that is all NaN takes at most ten times as long as a clean one", "[gpu][timing]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(GENERATE("conv type=f32 batch=16 c=64 h=112 w=112 k=64 padding=1",
                                                    "conv type=f32 batch=32 c=512 h=28 w=28 k=512 padding=1",
                                                    "conv type=f32 batch=8 c=256 h=56 w=56 k=256 layout=nhwc"));
  const wn::tuning::trial data(ctx, *task);
  const auto run = data.runner(ctx.state().plan(task));
  const double clean = wn::tuning::time_microseconds(data.stream(), run);
  cudaMemsetAsync(data.args().data[0], 0xff, task->operands()[0].shape.size() * sizeof(float), data.stream());
  INFO(task->key().line);
  CHECK(wn::tuning::time_microseconds(data.stream(), run) / clean <= 10);
}

}  // namespace
}  // namespace test
