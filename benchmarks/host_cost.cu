/// Measures the host's overhead: the time to plan, to enqueue compared with a bare launch, to meet a new size, and to
/// describe a batch of unequal sizes.
/// Run it twice on one WARPNEST_CACHE_DIR that starts empty, to see planning with a cold cache and with a warm one.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

#include "host/jit/loaded_kernels.hpp"
#include "tuning/timer.hpp"
#include "warpnest/warpnest.hpp"

namespace {

namespace wn = warpnest;

__global__ void bare(const double* /*a*/, const double* /*b*/, double* /*c*/) {}

template <class Action>
double microseconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

void time_planning(const wn::context& gpu) {
  for (const char* line :
       {"gemm type=f64 m=13 n=13 k=13 batch=132364 trans=tn", "gemm type=f32 m=64 n=64 k=64 batch=1e4",
        "gemm type=f64 m=47 n=31 k=55 batch=1e4", "gemm type=f32 m=3 n=5 k=7 batch=1e6 trans=nt",
        "gemm type=f64 m=8 n=8 k=1e6 batch=2 trans=tn", "gemm type=f64 m=100 n=90 k=80 batch=50"}) {
    const double time = microseconds([&] { const wn::plan made(gpu, line, {.allow_vendor = false}); });
    std::printf("planning %9.2f ms  %s\n", time / 1e3, line);
  }
}

void time_enqueueing(const wn::context& gpu) {
  constexpr int calls = 200;  // Too few to fill the stream's queue, so that the GPU's speed does not count.
  constexpr int rounds = 51;
  constexpr int size = 4;
  constexpr std::size_t elements = std::size_t{size} * size;
  const auto owner = wn::tuning::make_stream();
  cudaStream_t stream = owner.get();
  wn::buffer<double> memory(gpu, std::vector<double>(6 * elements, 1.0));
  std::vector<wn::view<double>> v;
  v.reserve(6);
  for (std::size_t i = 0; i < 6; ++i) v.emplace_back(memory.data() + i * elements, wn::row_major(1, size, size));
  const wn::gemm_plan<double> plan(gpu, {v[0].layout(), v[1].layout(), v[2].layout()});

  constexpr wn::index_t n = 100000;
  const wn::buffer<double> x(gpu, std::vector<double>(n, 1.0));
  const wn::view total{memory.data(), wn::layout()};
  const wn::reduce_plan<double> long_sum(gpu, {.inputs = {wn::row_major(n)}});
  wn::buffer<std::byte> workspace(gpu, long_sum.workspace_bytes());

  const std::vector<std::pair<const char*, std::function<void(int)>>> forms{
      {"a bare launch", [&](int) { bare<<<1, 32, 0, stream>>>(v[0].data(), v[1].data(), v[2].data()); }},
      {"a plan", [&](int) { plan(v[0], v[1], v[2], {.stream = stream}); }},
      {"a plan on other pointers each time",
       [&](int i) { plan(v[i % 2], v[2 + i % 2], v[4 + i % 2], {.stream = stream}); }},
      {"the one-call form", [&](int) { wn::gemm(gpu, v[0], v[1], v[2], {.stream = stream}); }},
      {"a long sum, with its own workspace",
       [&](int) { long_sum({x.view(n)}, total, {.stream = stream, .workspace = workspace.data()}); }},
      {"a long sum, with a pooled workspace", [&](int) { long_sum({x.view(n)}, total, {.stream = stream}); }},
      {"the one-call form on other pointers",
       [&](int i) { wn::gemm(gpu, v[i % 2], v[2 + i % 2], v[4 + i % 2], {.stream = stream}); }}};
  std::vector<std::vector<double>> samples(forms.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t f = 0; f < forms.size(); ++f) {
      gpu.wait();
      samples[f].push_back(microseconds([&] {
                             for (int i = 0; i < calls; ++i) forms[f].second(i);
                           }) /
                           calls);
    }
  }
  gpu.wait();
  for (std::size_t f = 0; f < forms.size(); ++f) {
    const double time = wn::tuning::median(samples[f]);
    std::printf("enqueueing %5.2f us, %.2f times a bare launch: %s\n", time, time / wn::tuning::median(samples[0]),
                forms[f].first);
  }
}

/// Times one-calls whose count is new on each call, and then the same calls again.
void time_new_counts(const wn::context& gpu) {
  constexpr wn::index_t first = 70000, counts = 200, step = 37, elements = 64 * (first + counts * step);
  const auto owner = wn::tuning::make_stream();
  cudaStream_t stream = owner.get();
  const wn::buffer<double> in(gpu, std::vector<double>(elements, 1.0));
  wn::buffer<double> out(gpu, elements);
  using count = wn::index_t;
  const std::vector<std::pair<const char*, std::function<void(count)>>> forms{
      {"the batch of a GEMM",
       [&](count n) { wn::gemm(gpu, in.view(n, 5, 5), in.view(n, 5, 5), out.view(n, 5, 5), {.stream = stream}); }},
      {"the batch of eij,ej->ei",
       [&](count n) {
         wn::contract(gpu, "eij,ej->ei", {in.view(n, 6, 6), in.view(n, 6)}, out.view(n, 6), {.stream = stream});
       }},
      {"the batch of eqa,eq,eqb->eab",
       [&](count n) {
         wn::contract(gpu, "eqa,eq,eqb->eab", {in.view(n, 8, 4), in.view(n, 8), in.view(n, 8, 4)}, out.view(n, 4, 4),
                      {.stream = stream});
       }},
      {"the long axis of a transpose",
       [&](count n) { wn::contract(gpu, "ij->ji", {in.view(n, 48)}, out.view(48, n), {.stream = stream}); }},
      {"the length of a sum",
       [&](count n) { wn::sum(gpu, in.view(50 * n), wn::view{out.data(), wn::layout()}, {.stream = stream}); }},
      {"the length of an axpby",
       [&](count n) { wn::axpby(gpu, in.view(n), out.view(n), {.beta = 0, .stream = stream}); }},
      {"the elements of a spectral sum", [&](count n) {
         const auto field = in.view(n, 4, 4, 4);
         wn::spectral::sum(gpu, in.view(4, 4), field, field, field, out.view(n, 4, 4, 4), {stream});
       }}};
  for (const auto& form : forms) {
    const std::size_t kernels = wn::core::loaded_kernel_count();
    std::array<std::vector<double>, 2> passes;
    for (std::vector<double>& samples : passes) {
      for (count i = 0; i < counts; ++i) {
        if (i % 50 == 0) gpu.wait();
        samples.push_back(microseconds([&] { form.second(first + i * step); }));
      }
    }
    const double known = wn::tuning::median(passes[1]);
    std::printf("a new size adds %5.1f us to %4.1f, and %ld sizes load %zu kernels: %s\n",
                wn::tuning::median(passes[0]) - known, known, counts, wn::core::loaded_kernel_count() - kernels,
                form.first);
  }
}

void time_unequal_batch(const wn::context& gpu) {
  std::mt19937 generator(1);  // NOLINT(*-random-generator-seed, cert-*): every run times the same list.
  const auto size = [&] { return static_cast<wn::index_t>(4 + generator() % 29); };
  std::vector<wn::gemm_product> products(1'000'000);
  for (wn::index_t offset = 0; wn::gemm_product& p : products) {
    const wn::index_t m = size(), n = size(), k = size();
    p = {m, n, k, offset, m, offset, k, offset, m};
    offset += m * n;
  }
  for (const char* order : {"in order", "shuffled"}) {
    std::vector<double> samples(5);
    for (double& sample : samples) sample = microseconds([&] { const wn::unequal_batch made(gpu, products); });
    std::printf("describing %6.1f ms  a million unequal products, %s\n", wn::tuning::median(samples) / 1e3, order);
    std::ranges::shuffle(products, generator);
  }
}

}  // namespace

int main() {
  try {
    const wn::context gpu;
    gpu.wait();  // Initialises CUDA before anything is timed.
    time_planning(gpu);
    time_enqueueing(gpu);
    time_new_counts(gpu);
    time_unequal_batch(gpu);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warpnest-host-cost: %s\n", failure.what());
    return 1;
  }
}
