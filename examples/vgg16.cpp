/// The 16 convolutions of the VGG16 benchmark at batch 64, each timed, and checked on a sample of its outputs against
/// the direct sum in double precision. With --reference it runs shrunken layers on the host.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string_view>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;
using wn::index_t;

namespace {

struct layer {
  index_t channels, side, filters;
};

constexpr std::array<layer, 16> layers{{{3, 224, 64},
                                        {64, 224, 64},
                                        {64, 112, 128},
                                        {128, 112, 128},
                                        {128, 56, 256},
                                        {256, 56, 256},
                                        {256, 56, 256},
                                        {256, 56, 256},
                                        {256, 28, 512},
                                        {512, 28, 512},
                                        {512, 28, 512},
                                        {512, 28, 512},
                                        {512, 14, 512},
                                        {512, 14, 512},
                                        {512, 14, 512},
                                        {512, 14, 512}}};

/// Every layer reads its images and its filter from the start of these, and writes to the start of `y`.
struct arrays {
  std::vector<float> host_x, host_w;
  wn::buffer<float> x, w, y;
};

std::vector<float> random_values(index_t count) {
  std::minstd_rand generator(count);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(-1.0F, 1.0F)(generator); });
  return values;
}

/// The largest error of some outputs, over the root of the mean square of those outputs.
double sampled_error(const wn::context& ctx, const arrays& data, const wn::conv_problem& p) {
  constexpr index_t samples = 4099;
  const index_t step = (p.y.size() - 1) / samples | 1, count = std::min(samples, (p.y.size() - 1) / step + 1);
  wn::buffer<float> picked(ctx, count);
  wn::contract(ctx, "i->i", {{data.y.data(), {{count}, {step}}}}, picked.view(count));
  double worst = 0, squares = 0;
  for (index_t at = 0; const float value : picked.download()) {
    const auto index = [&](int axis) { return at / p.y.stride(axis) % p.y.extent(axis); };
    double sum = 0;
    for (index_t term = 0; term < p.w.stride(0); ++term) {
      const index_t pixel = index(0) * p.x.stride(0) + term / 9 * p.x.stride(1) +
                            (index(2) + term / 3 % 3) * p.x.stride(2) + index(3) + term % 3;
      sum += static_cast<double>(data.host_w[index(1) * p.w.stride(0) + term]) * data.host_x[pixel];
    }
    worst = std::isnan(value) ? HUGE_VAL : std::max(worst, std::abs(value - sum));
    squares += sum * sum;
    at += step;
  }
  return worst / std::sqrt(squares / static_cast<double>(count));
}

bool run_layers(const wn::context& ctx, index_t batch, index_t shrink, int runs) {
  std::vector<wn::conv_problem> problems;
  index_t most_x = 0, most_w = 0, most_y = 0;
  for (const layer& each : layers) {
    const index_t c = (each.channels - 1) / shrink + 1, k = each.filters / shrink,
                  side = std::max<index_t>(each.side / shrink, 5);
    const wn::conv_problem& p = problems.emplace_back(wn::conv_problem{
        wn::row_major(batch, c, side, side), wn::row_major(k, c, 3, 3), wn::row_major(batch, k, side - 2, side - 2)});
    most_x = std::max(most_x, p.x.size()), most_w = std::max(most_w, p.w.size()), most_y = std::max(most_y, p.y.size());
  }
  arrays data{random_values(most_x),
              random_values(most_w),
              {ctx, data.host_x},
              {ctx, data.host_w},
              wn::buffer<float>(ctx, most_y)};

  double total = 0, worst = 0;
  std::puts("channels  side  filters        us   TFLOP/s as a direct sum    error  kernel");
  for (const wn::conv_problem& p : problems) {
    const wn::conv_plan<float> plan(ctx, p);
    const auto time = [&](int calls) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < calls; ++call) plan(data.x.view(p.x), data.w.view(p.w), data.y.view(p.y));
      ctx.wait();
      return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
    };
    time(1);
    const double microseconds = time(runs), error = sampled_error(ctx, data, p);
    const double flops = 2.0 * static_cast<double>(p.y.size() * p.w.stride(0));
    std::printf("%8ld %5ld %8ld %9.0f %25.1f %8.1e  %s\n", p.x.extent(1), p.x.extent(2), p.y.extent(1), microseconds,
                flops / microseconds / 1e6, error, plan.report().kernel.name.c_str());
    total += microseconds;
    worst = std::max(worst, error);
  }
  std::printf("All %zu layers take %.1f ms.\n", problems.size(), total / 1e3);
  return worst < 1e-4;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: vgg16 [--reference]\n", stderr);
    return 2;
  }
  return (on_gpu ? run_layers(wn::context(), 64, 1, 10) : run_layers(wn::context::reference(), 2, 16, 1)) ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
