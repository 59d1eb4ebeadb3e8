/// Prints the errors of the methods that trade accuracy for speed, against the reference context on the same random
/// floats.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;
using values = std::vector<float>;

namespace {

values random_values(wn::index_t count) {
  std::mt19937 generator(count);
  values all(count);
  std::ranges::generate(all, [&] { return std::uniform_real_distribution(-1.0F, 1.0F)(generator); });
  return all;
}

/// Prints the RMS error and the largest error, both relative to the RMS of the reference result.
void report(const std::string& name, const values& result, const values& right) {
  double squares = 0, errors = 0, worst = 0;
  for (std::size_t i = 0; i < right.size(); ++i) {
    const double error = std::abs(static_cast<double>(result[i]) - right[i]);
    squares += std::pow(right[i], 2);
    errors += error * error;
    worst = std::max(error, worst);
  }
  std::printf("%-32s typical %.1e, largest %.1e\n", name.c_str(), std::sqrt(errors / squares),
              worst / std::sqrt(squares / static_cast<double>(right.size())));
}

/// Runs `compute(first input, second input, output)` on fresh copies.
template <class Compute>
values result_of(const wn::context& ctx, const wn::layout& first, const wn::layout& second, const wn::layout& out,
                 const Compute& compute) {
  const wn::buffer<float> x(ctx, random_values(first.size())), y(ctx, random_values(second.size()));
  wn::buffer<float> z(ctx, out.size());
  compute(x.view(first), y.view(second), z.view(out));
  return z.download();
}

bool has_kernel(const wn::context& gpu, const std::string& line, const std::string& kernel) {
  return std::ranges::any_of(wn::candidates(gpu, line),
                             [&](const wn::candidate& each) { return each.name.starts_with(kernel); });
}

void measure_gemm(const wn::context& gpu, wn::index_t k) {
  wn::gemm_problem p{wn::row_major(256, k), wn::row_major(k, 128), wn::row_major(256, 128)};
  const auto product = [&](const wn::context& ctx, const std::string& pin) {
    return result_of(ctx, p.a, p.b, p.c, wn::gemm_plan<float>(ctx, p, {.pin = pin}));
  };
  const values right = product(wn::context::reference(), "");
  const std::string head = "gemm k=" + std::to_string(k);
  report(head + " strict", product(gpu, "large:splits=1"), right);
  if (has_kernel(gpu, "gemm type=f32 m=256 n=128 k=64", "large_wide"))
    report(head + " strict, widened", product(gpu, "large_wide:splits=1"), right);
  for (const auto& [precision, name] :
       {std::pair{wn::gemm_precision::tf32x3, " tf32x3"}, {wn::gemm_precision::tf32, " tf32"}}) {
    p.precision = precision;
    report(head + name, product(gpu, "large_mma:splits=1"), right);
    if (has_kernel(gpu, "gemm type=f32 m=256 n=128 k=64 precision=tf32", "warpgroup"))
      report(head + name + ", wgmma", product(gpu, "warpgroup"), right);
  }
}

void measure_conv(const wn::context& gpu, wn::index_t channels) {
  const wn::conv_problem p{wn::row_major(2, channels, 29, 31), wn::row_major(33, channels, 3, 3),
                           wn::row_major(2, 33, 27, 29)};
  const auto sum = [&](const wn::context& ctx, const std::string& pin) {
    return result_of(ctx, p.x, p.w, p.y, wn::conv_plan<float>(ctx, p, {.pin = pin}));
  };
  const values right = sum(wn::context::reference(), "");
  const std::string direct = channels < 16 ? "direct" : "plain",
                    winograd = channels < 16 ? "winograd_thin" : "winograd";
  for (const std::string& pin :
       std::vector<std::string>{direct, winograd + ":tile=2", winograd + ":tile=4", "implicit", "winograd_split:tile=2",
                                "winograd_split:tile=4", "winograd_wide:tile=4", "fused"}) {
    if (has_kernel(gpu, "conv type=f32 batch=2 h=29 w=31 k=33 c=" + std::to_string(channels),
                   pin.substr(0, pin.find(':'))))
      report("conv c=" + std::to_string(channels) + " " + pin, sum(gpu, pin), right);
  }
}

}  // namespace

int main() try {
  const wn::context gpu;
  for (const wn::index_t k : {64, 512, 4096}) measure_gemm(gpu, k);
  for (const wn::index_t channels : {3, 64, 512}) measure_conv(gpu, channels);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
