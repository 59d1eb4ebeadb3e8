/// A context under long and hard use.
#include <malloc.h>

#include <future>
#include <random>

#include "host/jit/loaded_kernels.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

namespace core = wn::core;
using wn::row_major;

constexpr index_t capacity = 1 << 15;

/// One thread's calls, on a stream of its own. All inputs are ones, so each result is a count of terms.
class random_caller {
 public:
  random_caller(const wn::context& ctx, unsigned seed)
      : ctx_(ctx),
        random_(seed),
        ones_(ctx, std::vector<double>(capacity, 1)),
        out_(ctx, std::vector<double>(capacity, nan)),
        float_ones_(ctx, std::vector<float>(capacity, 1)),
        float_out_(ctx, std::vector<float>(capacity, static_cast<float>(nan))),
        stream_(ctx.kind() == wn::context_kind::gpu ? core::make_stream()
                                                    : core::cuda_owner<cudaStream_t>(nullptr, cudaStreamDestroy)) {}

  /// Returns whether the result is right.
  bool call() {
    cudaStream_t stream = stream_.get();
    const index_t batch = up_to(200), m = up_to(8), n = up_to(8), k = up_to(8);
    switch (up_to(10)) {
      case 1:
        wn::sum(ctx_, ones_.view(m, 10 * batch), out_.view(m), {.axes = {1}, .stream = stream});
        return all_are(out_, m, 10 * batch);
      case 2:
        wn::contract(ctx_, "eij,ej->ei", {ones_.view(batch, m, k), ones_.view(batch, k)}, out_.view(batch, m),
                     {.stream = stream});
        return all_are(out_, batch * m, k);
      case 3: {
        const auto field = ones_.view(m * k, n, n, n);
        wn::spectral::sum(ctx_, ones_.view(n, n), field, field, field, out_.view(field.layout()), {stream});
        return all_are(out_, field.layout().size(), 3 * n);
      }
      case 4: {
        const std::vector<double> halves(8 * n, 0.5);
        const wn::line_operator<double> times_four(ctx_, {{{halves.data(), row_major(8 * n, 1)}}});
        wn::solve_lines(ctx_, {{times_four, 1}}, ones_.view(batch, 8 * n), out_.view(batch, 8 * n), {.stream = stream});
        return all_are(out_, batch * 8 * n, 4);
      }
      case 5: {
        const wn::field_tables<double> tables(ctx_, {ones_.view(m, 2 * n)});
        wn::field_sum(ctx_, tables, {ones_.view(m, 2 * n)}, {out_.view(m, 2 * n)}, {.stream = stream});
        return all_are(out_, m * 2 * n, m * 2 * n);
      }
      case 6:
        wn::conv(ctx_, float_ones_.view(m, 2, n + 2, k + 2), float_ones_.view(3, 2, 3, 3), float_out_.view(m, 3, n, k),
                 {.stream = stream});
        return all_are(float_out_, m * 3 * n * k, 18);
      default:
        wn::gemm(ctx_, ones_.view(batch, m, k), ones_.view(batch, k, n), out_.view(batch, m, n), {.stream = stream});
        return all_are(out_, batch * m * n, k);
    }
  }

 private:
  index_t up_to(index_t most) { return 1 + static_cast<index_t>(random_() % most); }

  /// It also poisons the results again, for the next call.
  template <class T>
  bool all_are(wn::buffer<T>& results, index_t count, index_t expected) {
    std::vector<T> values(count);
    if (stream_) {
      cudaMemcpyAsync(values.data(), results.data(), count * sizeof(T), cudaMemcpyDefault, stream_.get());
      core::check(cudaStreamSynchronize(stream_.get()), "reading a result");
    } else {
      std::copy_n(results.data(), count, values.data());
    }
    wn::fill(ctx_, static_cast<T>(nan), results.view(count), {stream_.get()});
    return std::ranges::all_of(values, [&](T value) { return std::abs(value - static_cast<T>(expected)) < 1e-3; });
  }

  wn::context ctx_;
  std::mt19937 random_;
  const wn::buffer<double> ones_;
  wn::buffer<double> out_;
  const wn::buffer<float> float_ones_;
  wn::buffer<float> float_out_;
  core::cuda_owner<cudaStream_t> stream_;
};

int wrong_calls(const wn::context& ctx, unsigned seed, int each) {
  std::vector<std::future<int>> threads;
  for (unsigned thread = 0; thread < 16; ++thread) {
    threads.push_back(std::async(std::launch::async, [&, thread] {
      random_caller caller(ctx, 100 * seed + thread);
      int wrong = 0;
      for (int i = 0; i < each; ++i) wrong += caller.call() ? 0 : 1;
      return wrong;
    }));
  }
  int wrong = 0;
  for (std::future<int>& thread : threads) wrong += thread.get();
  return wrong;
}

double free_gpu_mib() {
  std::size_t free_bytes = 0, all_bytes = 0;
  if (wn::context::gpu_available()) cudaMemGetInfo(&free_bytes, &all_bytes);
  return static_cast<double>(free_bytes) / (1 << 20);
}

double heap_mib() { return static_cast<double>(mallinfo2().uordblks) / (1 << 20); }

TEST_CASE("random calls on many threads and streams are right, in flat memory and bounded plans", "[soak][threads]") {
  const wn::context ctx = GENERATE(runnable_contexts());
  CHECK(wrong_calls(ctx, 1, 250) == 0);
  REQUIRE(ctx.state().kept.size() == core::most_kept_plans);
  const double heap = heap_mib(), free_on_gpu = free_gpu_mib();

  CHECK(wrong_calls(ctx, 2, 500) == 0);

  CHECK(ctx.state().kept.size() == core::most_kept_plans);
  CHECK(core::loaded_kernel_count() <= core::most_kept_plans + core::most_resized_plans + core::most_kept_kernels);
  CHECK(heap_mib() - heap < 1 + heap / 10);
  CHECK(free_on_gpu - free_gpu_mib() < 16);
}

TEST_CASE("a plan in use outlasts any number of others, and one out of use is dropped") {
  const scoped_variable logging("WARPNEST_LOG", "1");
  const wn::context ctx = wn::context::reference();
  auto memory = upload(ctx, std::vector<double>(4000));
  const auto plans_made_by = [&](const auto& calls) {
    const captured_warnings log;
    calls();
    return count_of(log.text(), "chosen by");
  };
  const auto fill = [&](index_t count) { wn::fill(ctx, 1.0, memory.view(count)); };
  const auto each_beside_the_first = [&] {
    for (index_t count = 2; count <= 3000; ++count) fill(count), fill(1);
  };
  CHECK(plans_made_by(each_beside_the_first) == 3000);
  CHECK(plans_made_by([&] { fill(1), fill(3000); }) == 0);
  CHECK(plans_made_by([&] { fill(2); }) == 1);
}

TEST_CASE("kernels that no plan holds are unloaded, but never under a graph or a queue", "[gpu][soak]") {
  const wn::context ctx = gpu();
  const std::size_t held_before = core::loaded_kernel_count();
  const auto stream = core::make_stream();
  const auto ones = upload(ctx, std::vector<double>(capacity, 1));
  auto captured = upload(ctx, std::vector<double>(900, nan)), queued = upload(ctx, std::vector<double>(900, 0));
  const auto graph = wn::tuning::capture(stream.get(), [&] {
    wn::gemm(ctx, ones.view(100, 3, 17), ones.view(100, 17, 3), captured.view(100, 3, 3), {.stream = stream.get()});
  });
  auto plan = std::make_optional<wn::gemm_plan<double>>(
      ctx, wn::gemm_problem{row_major(100, 3, 19), row_major(100, 19, 3), row_major(100, 3, 3)},
      wn::plan_options{"staged"});

  // Enough other plans and kernels to push both out of what the context and the process keep.
  std::vector<std::future<void>> threads;
  for (int m = 1; m <= 8; ++m) {
    for (int n = 1; n <= 8; ++n) {
      threads.push_back(std::async(std::launch::async, [&, m, n] {
        for (int k = 2; k <= 8; ++k)
          wn::plan(ctx, core::formatted("gemm type=f64 batch=99 m={} n={} k={}", m, n, k), {"staged"});
      }));
    }
  }
  for (std::future<void>& thread : threads) thread.get();
  wn::buffer<double> scratch(ctx, capacity);
  for (index_t i = 0; i < 2000; ++i) wn::fill(ctx, 0.0, scratch.view(1 + i % 15, 1 + i / 15 % 15, 1 + i / 225));
  const std::size_t loaded = core::loaded_kernel_count();
  CHECK(loaded <= held_before + core::most_kept_kernels + 2);

  wn::tuning::hold_stream(stream.get(), 2e5);
  for (int run = 0; run < 50; ++run)
    (*plan)(ones.view(100, 3, 19), ones.view(100, 19, 3), queued.view(100, 3, 3), {.beta = 1, .stream = stream.get()});
  // Nor does the unloading spoil a capture.
  const auto other = core::make_stream();
  wn::tuning::capture(other.get(), [&] { plan.reset(); });
  CHECK(core::loaded_kernel_count() == loaded - 1);
  CHECK(cudaStreamQuery(stream.get()) == cudaSuccess);
  REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
  CHECK(queued.download() == std::vector<double>(900, 50 * 19));
  CHECK(captured.download() == std::vector<double>(900, 17));
}

/// Takes all of the GPU's memory for a scope.
std::vector<wn::buffer<std::byte>> exhaust(const wn::context& ctx) {
  std::vector<wn::buffer<std::byte>> hoard;
  for (std::size_t bytes = std::size_t{1} << 38U; bytes >= 256;) {
    try {
      hoard.emplace_back(ctx, bytes);
    } catch (const wn::error&) {
      bytes /= 2;
    }
  }
  return hoard;
}

TEST_CASE("running out of GPU memory while planning is an error that leaves the context usable", "[gpu][soak]") {
  const wn::context ctx = gpu();
  constexpr index_t side = 600, cells = side * side;
  const auto ones = upload(ctx, std::vector<double>(cells, 1));
  auto out = upload(ctx, std::vector<double>(cells, nan));
  const auto grid = ones.view(side, side);
  const wn::field_tables<double> tables(ctx, {grid});
  const auto summing = [&](const char* pin) {
    wn::field_plan<double>(ctx, tables, {{grid.layout()}, {grid.layout()}}, {pin})({grid}, {out.view(side, side)});
  };
  const auto multiplying = [&](const char* pin) {
    wn::gemm_plan<double>(ctx, {grid.layout(), grid.layout(), grid.layout()}, {pin})(grid, grid, out.view(side, side));
  };
  const auto action = [&, pin = GENERATE("fused", "cufft")] { summing(pin); };
  {
    const auto hoard = exhaust(ctx);
    const std::string message = message_of(action, wn::errc::out_of_memory);
    INFO(message);
    CHECK((message != "no error" && message != "an error with another code"));
    CHECK(cudaGetLastError() == cudaSuccess);
    // These may find room in what CUDA has set aside.
    for (const char* pin : {"cublas", "large"})
      CHECK(message_of([&] { multiplying(pin); }, wn::errc::out_of_memory) != "an error with another code");
  }
  action();
  CHECK(std::abs(out.download().back() - cells) < 1e-6);
  for (const char* pin : {"cublas", "large"}) {
    multiplying(pin);
    CHECK(out.download() == std::vector<double>(cells, side));
  }
}

}  // namespace
}  // namespace test
