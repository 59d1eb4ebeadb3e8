/// STREAM's dot product of 10^8 doubles: one loop on two grids that a directive compiler might give it, and warpnest.
/// With --reference it runs a short one on the host, and needs no GPU.
#include <cmath>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <string_view>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace {

constexpr int threads = 128;
constexpr double a_value = 0.125, b_value = 0.25;  // Every partial sum is exact, so all must agree to the bit.

__global__ void loop(const double* a, const double* b, wn::index_t n, double* result) {
  using block_sum = cub::BlockReduce<double, threads>;
  __shared__ block_sum::TempStorage scratch;
  double sum = 0;
  const wn::index_t stride = wn::index_t{gridDim.x} * threads;
  for (wn::index_t j = wn::index_t{blockIdx.x} * threads + threadIdx.x; j < n; j += stride) sum += a[j] * b[j];
  sum = block_sum(scratch).Sum(sum);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

template <class Enqueue>
double microseconds(const Enqueue& enqueue) {
  constexpr int runs = 10;
  cudaEvent_t start = nullptr, stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  enqueue();
  cudaEventRecord(start);
  for (int run = 0; run < runs; ++run) enqueue();
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return 1e3 * milliseconds / runs;
}

bool run(const wn::context& ctx, wn::index_t n) {
  wn::buffer<double> a(ctx, n), b(ctx, n), result(ctx, 1);
  wn::fill(ctx, a_value, a.view(n));
  wn::fill(ctx, b_value, b.view(n));
  const double expected = a_value * b_value * static_cast<double>(n);

  const double dot = wn::dot_and_wait(ctx, a.view(n), b.view(n));
  bool right = dot == expected;
  std::printf("a dot product of %ld doubles on %s: %.17g, which is %s\n", n, ctx.name().c_str(), dot,
              right ? "right" : "WRONG");
  if (ctx.kind() != wn::context_kind::gpu) return right;

  const auto report = [&](const char* name, const auto& enqueue) {
    result.upload({NAN});
    const double time = microseconds(enqueue);
    const bool agrees = result.download()[0] == expected;
    std::printf("  %-16s %9.1f us %7.0f GB/s  %s\n", name, time, 16e-3 * static_cast<double>(n) / time,
                agrees ? "right" : "WRONG");
    right = right && agrees;
  };
  const auto on_grid = [&](unsigned blocks) {
    cudaMemsetAsync(result.data(), 0, sizeof(double));
    loop<<<blocks, threads>>>(a.data(), b.data(), n, result.data());
  };
  report("781,250 blocks", [&] { on_grid(781250); });
  report("128 blocks", [&] { on_grid(128); });
  report("warpnest", [&] { wn::dot(ctx, a.view(n), b.view(n), result.view()); });
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  const bool reference = argc == 2 && std::string_view(argv[1]) == "--reference";
  if (argc > 1 && !reference) {
    std::fprintf(stderr, "usage: stream_dot [--reference]\n");
    return 2;
  }
  try {
    return run(reference ? wn::context::reference() : wn::context(), reference ? 100000 : 100000000) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "stream_dot: %s\n", failure.what());
    return 1;
  }
}
