/// The loop C[b][n][m] = sum over k of A[b][m][k] * B[b][n][k] as one call, checked against the loop itself.
/// With --reference it runs a small batch on the host, and needs no GPU.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <string_view>
#include <vector>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace {

constexpr wn::index_t m = 12, n = 7, k = 20;

std::vector<float> random_values(wn::index_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(generator);
  return values;
}

bool run(const wn::context& ctx, wn::index_t batch) {
  const std::vector<float> host_a = random_values(batch * m * k, 1), host_b = random_values(batch * n * k, 2);
  const wn::buffer<float> a(ctx, host_a), b(ctx, host_b);
  wn::buffer<float> c(ctx, batch * n * m);

  // gemm takes (batch, row, column). B and C are stored the other way round, so their views are transposed.
  wn::gemm(ctx, a.view(batch, m, k), b.view(batch, n, k).transposed(), c.view(batch, n, m).transposed());

  const std::vector<float> result = c.download();
  double worst = 0;
  bool right = true;
  for (wn::index_t output = 0; output < batch * n * m; ++output) {
    const wn::index_t i = output % m, j = output / m % n, p = output / m / n;
    double sum = 0;
    for (wn::index_t l = 0; l < k; ++l) sum += double{host_a[(p * m + i) * k + l]} * host_b[(p * n + j) * k + l];
    worst = std::max(worst, std::abs(sum - result[output]));
    right = right && std::abs(sum - result[output]) < 1e-5;
  }
  std::cout << batch << " products of " << m << "x" << k << " by " << k << "x" << n << " on " << ctx.name() << ": "
            << (right ? "right" : "WRONG") << ", at most " << worst << " from the plain loop\n";
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  const bool reference = argc == 2 && std::string_view(argv[1]) == "--reference";
  if (argc > 1 && !reference) {
    std::cerr << "usage: batched_gemm [--reference]\n";
    return 2;
  }
  try {
    return run(reference ? wn::context::reference() : wn::context(), reference ? 100 : 100000) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::cerr << "batched_gemm: " << failure.what() << '\n';
    return 1;
  }
}
