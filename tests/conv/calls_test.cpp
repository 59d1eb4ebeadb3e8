#include <algorithm>
#include <cmath>
#include <future>

#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using wn::conv_method;
using wn::row_major;
using wn::core::formatted;
using values = std::vector<float>;

constexpr float poison = std::numeric_limits<float>::quiet_NaN();

/// Constant images of 144 channels under a constant filter, with a padding of 1.
struct constant_layer {
  constant_layer(const wn::context& ctx, index_t batch, float pixel)
      : layouts{.x = row_major(batch, 144, 13, 11),
                .w = row_major(2, 144, 3, 3),
                .y = row_major(batch, 2, 13, 11),
                .padding = 1},
        x(ctx, values(layouts.x.size(), pixel)),
        w(ctx, values(layouts.w.size(), 1)),
        y(ctx, values(layouts.y.size(), poison)) {}

  [[nodiscard]] bool has_known_answer(float factor) const {
    index_t at = 0;
    return std::ranges::all_of(y.download(), [&](float value) {
      const int edges = (at % 11 % 10 == 0 ? 1 : 0) + (at / 11 % 13 % 12 == 0 ? 1 : 0);
      ++at;
      return std::abs(value - factor * std::array{1296.0F, 864.0F, 576.0F}[edges]) < 0.05F * factor;
    });
  }

  wn::conv_problem layouts;
  wn::buffer<float> x, w, y;
};

TEST_CASE("all ones give 1296 inside, 864 on an edge and 576 at a corner, by every method") {
  const auto ctx = GENERATE(runnable_contexts());
  for (const char* pin : {"winograd_staged:tile=4", "winograd_staged:tile=2", "winograd_general", "plain"}) {
    constant_layer layer(ctx, 2, 1);
    const wn::conv_problem& p = layer.layouts;
    wn::conv_plan<float>(ctx, p, {.pin = pin})(layer.x.view(p.x), layer.w.view(p.w), layer.y.view(p.y));
    CHECK(layer.has_known_answer(1));
  }
}

TEST_CASE("conv is a correlation, with the same result in NCHW and NHWC") {
  const auto ctx = GENERATE(runnable_contexts());
  // The filter's one tap reads the pixel to the upper right, in channel 1.
  values taps(18), planar(24), interleaved(24);
  taps[9 + 2] = 1;
  for (int at = 0; at < 24; ++at) planar[at] = interleaved[at % 12 * 2 + at / 12] = static_cast<float>(at);
  const wn::conv_filter<float> filter(ctx, {taps.data(), row_major(1, 2, 3, 3)});
  const wn::buffer<float> nchw(ctx, planar), nhwc(ctx, interleaved);
  for (const auto& x : {nchw.view(1, 2, 3, 4), nhwc.view(1, 3, 4, 2).permuted({0, 3, 1, 2})}) {
    wn::buffer<float> y(ctx, {100, 200});
    wn::conv(ctx, x, filter, y.view(1, 1, 1, 2), {.method = conv_method::f2x2, .alpha = 2, .beta = 1});
    CHECK(y.download() == values{128, 230});
  }
}

TEST_CASE("a kept filter is a copy, and a new one from the same address has the new values") {
  const auto ctx = GENERATE(runnable_contexts());
  constant_layer layer(ctx, 3, 1);
  const wn::conv_problem& p = layer.layouts;
  const wn::conv_plan<float> plan(ctx, {ctx, layer.w.view(p.w)}, p, {.pin = "winograd_staged"});
  for (const float weight : {2.0F, 3.0F}) {
    layer.w.upload(values(p.w.size(), weight));
    wn::conv(ctx, layer.x.view(p.x), wn::conv_filter<float>(ctx, layer.w.view(p.w)), layer.y.view(p.y), {.padding = 1});
    CHECK(layer.has_known_answer(weight));
  }
  plan(layer.x.view(p.x), layer.y.view(p.y));
  CHECK(layer.has_known_answer(1));
  CHECK_THAT(message_of([&] { plan(layer.x.view(p.x), layer.w.view(p.w), layer.y.view(p.y)); }),
             ContainsSubstring("w came, but the plan was made without it"));
}

TEST_CASE("another filter size, stride or padding gets an error that says what is supported") {
  const auto refusal = [](const wn::conv_problem& given) {
    return message_of([&] { wn::conv_plan<float>(wn::context::reference(), given); });
  };
  const wn::layout x = row_major(2, 4, 8, 8), w = row_major(5, 4, 3, 3), y = row_major(2, 5, 6, 6);
  const std::string supported = ", but only 3x3 filters are supported, with a stride of 1 and a padding of 0 or 1";
  CHECK(refusal({x, row_major(5, 4, 5, 5), y}) == "conv: w is 5x4x5x5, so the filter is 5x5" + supported);
  CHECK(refusal({.x = x, .w = w, .y = y, .stride = 2}) == "conv: the stride is 2" + supported);
  CHECK(refusal({x, w, y, 2}) == "conv: the padding is 2" + supported);
  CHECK_THAT(refusal({x, w, y, 1}), ContainsSubstring("y is 2x5x6x6, but must be 2x5x8x8"));
  CHECK_THAT(refusal({x, row_major(5, 3, 3, 3), y}), ContainsSubstring("w has 3 channels, but x has 4"));
  CHECK_THAT(refusal({row_major(4, 8, 8), w, y}), ContainsSubstring("x has rank 3"));
}

TEST_CASE("conv of an empty batch does nothing, and of no channels gives beta y") {
  const auto ctx = GENERATE(runnable_contexts());
  float* const null = nullptr;
  wn::buffer<float> y(ctx, values{3});
  CHECK_NOTHROW(wn::conv(ctx, {null, row_major(0, 1, 3, 3)}, wn::view{null, row_major(0, 1, 3, 3)},
                         {null, row_major(0, 0, 1, 1)}));
  wn::conv(ctx, {null, row_major(1, 0, 3, 3)}, wn::view{null, row_major(1, 0, 3, 3)}, y.view(1, 1, 1, 1), {.beta = 2});
  CHECK(y.download() == values{6});
}

TEST_CASE("a conv may be planned and first run inside a capture, and replayed after larger ones", "[gpu]") {
  const wn::context ctx = gpu();
  cudaStream_t stream = nullptr;  // One that work on the default stream would wait for, which would spoil the capture.
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  constant_layer small(ctx, 40, 2), large(ctx, 300, 3);
  const wn::conv_filter<float> filter(ctx, small.w.view(small.layouts.w));
  const auto run = [&](constant_layer& layer) {
    wn::conv(ctx, layer.x.view(layer.layouts.x), filter, layer.y.view(layer.layouts.y),
             {.padding = 1, .stream = stream});
  };
  const auto graph = wn::tuning::capture(stream, [&] { run(small); });
  run(large);
  REQUIRE(cudaGraphLaunch(graph.get(), stream) == cudaSuccess);
  CHECK(small.has_known_answer(2));
  CHECK(large.has_known_answer(3));
  cudaStreamDestroy(stream);
}

TEST_CASE("one conv plan runs on 8 streams from 8 threads", "[gpu]") {
  const wn::context ctx = gpu();
  std::vector<constant_layer> layers;
  for (int pixel = 1; pixel <= 8; ++pixel) layers.emplace_back(ctx, 20, pixel);
  const wn::conv_problem& p = layers[0].layouts;
  const wn::conv_plan<float> plan(ctx, p, {.pin = "winograd_staged"});
  std::vector<std::future<bool>> threads;
  threads.reserve(layers.size());
  for (constant_layer& layer : layers) {
    threads.push_back(std::async(std::launch::async, [&, pixel = threads.size() + 1] {
      const auto stream = wn::tuning::make_stream();
      for (int run = 0; run < 20; ++run)
        plan(layer.x.view(p.x), layer.w.view(p.w), layer.y.view(p.y), {.stream = stream.get()});
      return layer.has_known_answer(static_cast<float>(pixel));
    }));
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a conv plan keeps to its method and its limit on the workspace") {
  const wn::context ctx = described("h100");
  const std::string layer = "conv type=f32 batch=64 c=64 h=224 w=224 k=64";
  CHECK(wn::plan(ctx, layer).workspace_bytes() <= wn::default_conv_workspace);
  for (const std::size_t limit : {0, 100'000, 2'000'000, 100'000'000})
    CHECK(wn::plan(ctx, formatted("{} workspace={}", layer, limit), {}).workspace_bytes() <= limit);
  for (const std::string& name : listed(ctx, layer + " method=f2x2"))
    CHECK_THAT(name, !ContainsSubstring("tile=4") && !ContainsSubstring("fused"));
  for (const std::string& name : listed(ctx, layer + " method=direct"))
    CHECK((name == "plain" || name.starts_with("implicit")));
  CHECK(listed(described("a100"), layer + " method=direct") == std::set<std::string>{"plain"});
  CHECK(wn::candidates(ctx, "conv type=f32 batch=64 c=3 h=224 w=224 k=64").front().name.starts_with("direct"));
}

TEST_CASE("a conv plan says so when its limit on the workspace leaves only the direct sum") {
  const auto explained = [](const char* words, const char* pin = "") {
    return wn::plan(described("h100"), formatted("conv type=f32 batch=8 c=64 h=56 w=56 k=64 {}", words), {pin})
        .explain();
  };
  CHECK_THAT(explained("workspace=1000"), ContainsSubstring("workspace_limit of 1000 bytes is too small"));
  CHECK_THAT(explained("workspace=1000 method=direct"), !ContainsSubstring("too small"));
  CHECK_THAT(explained("", "plain"), !ContainsSubstring("too small"));
}

TEST_CASE("a conv problem survives the trip through its line") {
  for (const char* words :
       {"batch=2 c=3 h=9 w=8 k=5",
        "batch=2 c=3 h=9 w=8 k=5 padding=1 layout=nhwc filter=kept method=f2x2 workspace=4096 align=4",
        "batch=2 c=2 h=9 w=10 k=5 x_strides=0,1,-25,2 w_strides=1,-5,30,10 y_strides=600,100,12,1",
        "batch=0 c=3 h=1 w=8 k=5"})
    CHECK(wn::ops::parse_problem(formatted("conv type=f32 {}", words))->key().line ==
          formatted("conv type=f32 {}", words));
}

TEST_CASE("each described GPU gets a legal launch of conv and of its products that fills it") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100"));
  check_launch(ctx, "conv type=f32 batch=64 c=3 h=224 w=224 k=64", true);
  check_launch(ctx, "conv type=f32 batch=64 c=128 h=56 w=56 k=256", true);
  check_launch(ctx, "gemm type=f32 m=12544 n=256 k=128 batch=36 trans=tn", true);
  check_launch(ctx, "gemm type=f64 m=2000 n=2000 k=2000", true);
}

}  // namespace
}  // namespace test
