/// How long constant data and workspace memory live, beside graphs and other threads.
#include <future>

#include "host/plan/context_state.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using wn::row_major;
using floats = std::vector<float>;

/// An operation on constant data, from 16x16 ones to 16x16 results whose middle one is known.
struct constant_user {
  /// Makes the constant from ones at this address, enqueues the operation, and drops the constant.
  std::function<void(const wn::context&, const float* ones, const float* in, float* out, cudaStream_t)> enqueue;
  float middle;
};

auto constant_users() {
  const auto field = [](const wn::context& ctx, const float* ones, const float* in, float* out, cudaStream_t stream) {
    const wn::field_tables<float> tables(ctx, {{ones, row_major(16, 16)}});
    wn::field_sum(ctx, tables, {{in, row_major(16, 16)}}, {{out, row_major(16, 16)}}, {.stream = stream});
  };
  const auto conv = [](const wn::context& ctx, const float* ones, const float* in, float* out, cudaStream_t stream) {
    const wn::conv_filter<float> filter(ctx, {ones, row_major(1, 1, 3, 3)});
    wn::conv(ctx, {in, row_major(1, 1, 16, 16)}, filter, {out, row_major(1, 1, 16, 16)},
             {.padding = 1, .stream = stream});
  };
  const auto lines = [](const wn::context& ctx, const float* ones, const float* in, float* out, cudaStream_t stream) {
    const wn::line_operator<float> identity(ctx, {wn::line_system<float>{{ones, row_major(16, 1)}}});
    wn::solve_lines(ctx, {{identity, 0}}, {in, row_major(16, 16)}, wn::view{out, row_major(16, 16)},
                    {.stream = stream});
  };
  return Catch::Generators::from_range(std::vector<constant_user>{{field, 256}, {conv, 9}, {lines, 1}});
}

bool has_middle(const wn::buffer<float>& out, float expected) {
  return std::abs(out.download()[136] - expected) < 1e-3;
}

TEST_CASE("a graph keeps the tables, the filter or the operator that it captured", "[gpu]") {
  const wn::context ctx = gpu();
  const constant_user user = GENERATE(constant_users());
  const floats ones(256, 1), fives(256, 5);
  wn::buffer<float> in(ctx, ones), out(ctx, floats(256)), other(ctx, floats(256));
  const auto stream = wn::tuning::make_stream();
  const auto graph = wn::tuning::capture(
      stream.get(), [&] { user.enqueue(wn::context(), ones.data(), in.data(), out.data(), stream.get()); });
  user.enqueue(ctx, fives.data(), in.data(), other.data(), stream.get());
  std::vector<wn::buffer<float>> reusers;
  while (reusers.size() < 64) reusers.emplace_back(ctx, fives);
  REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
  CHECK(has_middle(out, user.middle));
}

TEST_CASE("constant data lives as long as the last copy of a graph, and no longer", "[gpu]") {
  const wn::context ctx = gpu();
  const floats ones(256, 1);
  wn::buffer<float> in(ctx, ones), out(ctx, floats(256));
  const auto stream = wn::tuning::make_stream();
  std::weak_ptr<const void> watched;
  cudaGraph_t graph = nullptr, copy = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  {
    const wn::field_tables<float> tables(ctx, {{ones.data(), row_major(16, 16)}});
    watched = tables.erased().data;
    wn::field_sum(ctx, tables, {in.view(16, 16)}, {out.view(16, 16)}, {.stream = stream.get()});
  }
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphClone(&copy, graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  CHECK(!watched.expired());
  cudaGraphDestroy(copy);
  CHECK(soon([&] { return watched.expired(); }));
}

TEST_CASE("a thread may make and drop constant data while another captures", "[gpu]") {
  const wn::context ctx = gpu();
  const constant_user user = GENERATE(constant_users());
  const floats ones(256, 1);
  wn::buffer<float> in(ctx, ones), out(ctx, floats(256)), filled(ctx, floats(1));
  const float* const source = GENERATE(false, true) ? in.data() : ones.data();
  cudaStream_t blocking = nullptr;
  REQUIRE(cudaStreamCreate(&blocking) == cudaSuccess);
  const auto own = wn::tuning::make_stream();
  const auto graph = wn::tuning::capture(blocking, [&] {
    std::async(std::launch::async, [&] { user.enqueue(ctx, source, in.data(), out.data(), own.get()); }).get();
    wn::fill(ctx, 3, filled.view(1), {.stream = blocking});
  });
  REQUIRE(cudaGraphLaunch(graph.get(), blocking) == cudaSuccess);
  CHECK(filled.download() == floats{3});
  CHECK(has_middle(out, user.middle));
  cudaStreamDestroy(blocking);
}

TEST_CASE("constant data from GPU memory has the values that earlier work on any stream gives it", "[gpu]") {
  const wn::context ctx = gpu();
  const constant_user user = GENERATE(constant_users());
  wn::buffer<float> in(ctx, floats(256, 1)), source(ctx, floats(256)), out(ctx, floats(256));
  const auto stream = wn::tuning::make_stream();
  wn::fill(ctx, 7, source.view(256), {.stream = stream.get()});
  wn::tuning::hold_stream(stream.get(), 200000);
  wn::fill(ctx, 1, source.view(256), {.stream = stream.get()});
  user.enqueue(ctx, source.data(), in.data(), out.data(), stream.get());
  CHECK(has_middle(out, user.middle));
}

TEST_CASE("an idle context keeps little workspace memory, and none after trim", "[gpu]") {
  const wn::context ctx = gpu();
  const wn::conv_problem p{row_major(32, 256, 56, 56), row_major(256, 256, 3, 3), row_major(32, 256, 56, 56), 1};
  const wn::conv_plan<float> plan(ctx, p, {.pin = "winograd_staged"});
  REQUIRE(plan.workspace_bytes() > 2 * wn::core::idle_pool_bytes);
  wn::buffer<float> x(ctx, floats(p.x.size())), w(ctx, floats(p.w.size())), y(ctx, p.y.size());
  std::vector<wn::tuning::cuda_owner<cudaStream_t>> streams;
  while (streams.size() < 8) streams.push_back(wn::tuning::make_stream());
  const auto run_all = [&] {
    for (const auto& stream : streams) plan(x.view(p.x), w.view(p.w), y.view(p.y), {.stream = stream.get()});
    ctx.wait();
  };
  const wn::core::workspace_pool& pool = ctx.state().runtime->pool();
  run_all();
  CHECK(pool.reserved_bytes() <= wn::core::idle_pool_bytes);
  run_all();
  CHECK(pool.reserved_bytes() >= plan.workspace_bytes());  // A loop does not map its workspace again in every step.
  CHECK(soon([&] { return pool.reserved_bytes() <= wn::core::idle_pool_bytes; }));
  run_all();
  ctx.trim();
  CHECK(pool.reserved_bytes() == 0);
}

TEST_CASE("without memory pools, a graph's workspace is its own for as long as it lives", "[gpu]") {
  const wn::context ctx = gpu();
  wn::core::block_pool pool(ctx.state().runtime->cuda);
  const auto stream = wn::core::make_stream();
  const auto borrow_and_clear = [&] {
    void* const memory = pool.borrow(4096, stream.get());
    cudaMemsetAsync(memory, 0, 4096, stream.get());
    pool.give_back(memory, stream.get());
    return memory;
  };
  std::vector<void*> captured;
  const auto graph = wn::tuning::capture(stream.get(), [&] { captured = {borrow_and_clear(), borrow_and_clear()}; });
  CHECK(captured[0] == captured[1]);
  CHECK(borrow_and_clear() != captured[0]);
  pool.trim();
  REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
  CHECK(cudaStreamSynchronize(stream.get()) == cudaSuccess);
}

}  // namespace
}  // namespace test
