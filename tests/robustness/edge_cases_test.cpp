/// The inputs that have broken other GPU libraries, put to every operation alike.
#include <cuda_runtime.h>

#include <future>

#include "host/arrays/element_types.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;
using wn::tuning::trial;

auto families() { return Catch::Generators::from_range(family::all()); }

std::size_t bytes_of(const core::operand& packed) { return packed.shape.size() * core::size_of(packed.type); }

/// Waits for the call's stream.
std::vector<std::byte> last_output(const core::problem& task, const core::call& args) {
  std::vector<std::byte> bytes(bytes_of(task.operands().back()));
  cudaMemcpyAsync(bytes.data(), args.data[task.operands().size() - 1], bytes.size(), cudaMemcpyDefault, args.stream);
  core::check(cudaStreamSynchronize(args.stream), "reading a result");
  return bytes;
}

TEST_CASE("every operation with an input has a family of lines for these tests") {
  for (const core::operation* op : wn::ops::operations()) {
    INFO(op->name);
    const auto is_its = [&](const family& each) { return each.before.starts_with(formatted("{} ", op->name)); };
    CHECK((op->operands.size() < 2 || std::ranges::any_of(family::all(), is_its)));
  }
}

TEST_CASE("every operation does nothing for an empty batch with null pointers") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const std::string line = GENERATE(families()).line(0);
  INFO(line);
  CHECK_NOTHROW(ctx.state().plan(wn::ops::parse_problem(line))->run(core::call{}));
}

TEST_CASE("every operation refuses an output with a stride of 0, or on top of an input") {
  const family each = GENERATE(families());
  INFO(each.before);
  CHECK_THAT(message_of([&] { wn::ops::parse_problem(each.line(5, each.shared_output)); }),
             ContainsSubstring("the output ") && ContainsSubstring("has a stride of 0"));

  const auto task = wn::ops::parse_problem(each.line(5));
  const wn::context ctx = wn::context::reference();
  auto memory = upload(ctx, std::vector<double>(4096, 7));
  core::call args{{.alpha = core::one_of(task->operands().front().type)}};
  args.data.fill(memory.data());
  args.data[task->operands().size() - 1] = memory.data() + 1;
  CHECK_THAT(message_of([&] { ctx.state().plan(task)->run(args); }),
             ContainsSubstring("the output " + task->operands().back().name + " shares memory with"));
  CHECK(memory.download() == std::vector<double>(4096, 7));
}

TEST_CASE("every operation refuses a device scalar that lies in its output") {
  const auto task = wn::ops::parse_problem(GENERATE(families()).line(5));
  const wn::context ctx = GENERATE(runnable_contexts());
  auto memory = upload(ctx, std::vector<double>(16384, 7));
  const core::operand& out = task->operands().back();
  core::call args{{.alpha = core::one_of(out.type)}};
  for (std::size_t i = 0; i < task->operands().size(); ++i) args.data[i] = memory.data() + 1024 * i;
  const void* const last =
      static_cast<std::byte*>(args.data[task->operands().size() - 1]) + bytes_of(out) - core::size_of(out.type);
  const core::shared_plan plan = ctx.state().plan(task, {.pin = "plain"});
  const auto refusal = [&](wn::detail::any_scalar wn::detail::any_options::* factor, const void* pointer,
                           const void* divisor) {
    core::call with = args;
    (with.*factor).pointer = pointer;
    (with.*factor).divisor = divisor;
    return message_of([&] { plan->run(with); });
  };
  CHECK_THAT(refusal(&core::call::alpha, last, nullptr), ContainsSubstring("shares memory with alpha"));
  CHECK_THAT(refusal(&core::call::beta, memory.data(), last), ContainsSubstring("shares memory with beta"));
  CHECK(memory.download() == std::vector<double>(16384, 7));
}

TEST_CASE("every operation fills one GPU name with 1, 16, 78 and 132 SMs") {
  const temporary_folder folder;
  core::device_info slice = core::read_device_file(device_file("h100"));
  slice.sm_count = GENERATE(1, 16, 78, 132);
  const wn::context ctx = wn::context::described(folder.write("gpu.json", core::describe(slice, "A test.")));
  const family each = GENERATE(families());
  check_launch(ctx, each.before.starts_with("field") ? "field type=f64 grid=512x512" : each.line(1000000), true);
}

TEST_CASE("every operation computes 65535, 65536 and 65537 pieces", "[gpu]") {
  const family each = GENERATE(families());
  for (const index_t count : {65535, 65536, 65537})
    check_precompiled_and_favourites(
        each.before.starts_with("field") ? formatted("field type=f64 tables=1 grid=2x{}", count) : each.line(count));
}

TEST_CASE("every operation takes an input with a stride of 0", "[gpu]") {
  const family each = GENERATE(families());
  check_precompiled_and_favourites(each.line(37, each.shared_input));
}

TEST_CASE("every kernel planned for aligned pointers is right one element off", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const family each = GENERATE(families());
  // Their kernels ask for no alignment, so their lines have no such key.
  for (const char* name : {"field", "linalg", "banded", "gather_scatter"}) {
    if (each.before.starts_with(name)) return;
  }
  const auto shifted =
      wn::ops::parse_problem(each.line(37, each.before.find("f32") == std::string::npos ? "align=8" : "align=4"));
  trial data(ctx, *shifted);
  for (const core::shared_plan& plan : plan_each_kernel(ctx, each.line(37))) {
    INFO(core::explain(plan->report()));
    CHECK(data.check(data.runner(plan)).empty());
  }
}

TEST_CASE("every kernel gives the same right bits a hundred times, on 8 streams from 8 threads", "[gpu]") {
  const wn::context ctx = gpu();
  const std::string line = GENERATE(families()).line(300);
  const auto task = wn::ops::parse_problem(line);
  std::vector<trial> trials;
  trials.reserve(8);
  while (trials.size() < 8) trials.emplace_back(ctx, *task);
  for (const core::shared_plan& plan : plan_each_kernel(ctx, line)) {
    INFO(core::explain(plan->report()));
    CHECK(trials[0].check([&] { plan->run(trials[0].args()); }).empty());
    const std::vector<std::byte> first = last_output(*task, trials[0].args());
    std::vector<std::future<int>> threads;
    for (trial& data : trials) {
      threads.push_back(std::async(std::launch::async, [&] {
        int differences = 0;
        for (int run = 0; run < 13; ++run) {
          data.reset_outputs();
          plan->run(data.args());
          differences += last_output(*task, data.args()) == first ? 0 : 1;
        }
        return differences;
      }));
    }
    for (std::future<int>& thread : threads) CHECK(thread.get() == 0);
  }
}

TEST_CASE("every operation is planned and first run in a capture, and replayed after a larger one", "[gpu]") {
  const wn::context ctx = gpu();
  const family each = GENERATE(families());
  const auto small = wn::ops::parse_problem(each.line(131)), large = wn::ops::parse_problem(each.line(900));
  trial data(ctx, *small), more_data(ctx, *large);
  core::shared_plan plan;
  const auto graph = wn::tuning::capture(data.stream(), [&] { (plan = ctx.state().plan(small))->run(data.args()); });
  INFO(core::explain(plan->report()));
  CHECK(more_data.check([&] { ctx.state().plan(large)->run(more_data.args()); }).empty());
  for (int replay = 0; replay < 2; ++replay)
    CHECK(data.check([&] { cudaGraphLaunch(graph.get(), data.stream()); }).empty());
}

TEST_CASE("a graph of any kernel replays after its plan and its context are gone, and frees them when it goes",
          "[gpu]") {
  const wn::context ctx = gpu();
  const std::string line = GENERATE(families()).line(131);
  trial data(ctx, *wn::ops::parse_problem(line));
  for (core::shared_plan& plan : plan_each_kernel(wn::context(), line)) {
    INFO(core::explain(plan->report()));
    auto graph = wn::tuning::capture(data.stream(), [&] { plan->run(data.args()); });
    const std::weak_ptr<const core::plan_state> watched = std::exchange(plan, nullptr);
    CHECK(data.check([&] { cudaGraphLaunch(graph.get(), data.stream()); }).empty());
    CHECK(!watched.expired());
    graph.reset();
    CHECK(soon([&] { return watched.expired(); }));
  }
}

TEST_CASE("every operation takes operands that the capture itself allocates", "[gpu]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(GENERATE(families()).line(37));
  trial data(ctx, *task);
  const auto graph = wn::tuning::capture(data.stream(), [&] {
    core::call args = data.args();
    const std::vector<core::operand>& operands = task->operands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      cudaMallocAsync(&args.data[i], bytes_of(operands[i]), args.stream);
      cudaMemcpyAsync(args.data[i], data.args().data[i], bytes_of(operands[i]), cudaMemcpyDefault, args.stream);
    }
    ctx.state().plan(task)->run(args);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      cudaMemcpyAsync(data.args().data[i], args.data[i], bytes_of(operands[i]), cudaMemcpyDefault, args.stream);
      cudaFreeAsync(args.data[i], args.stream);
    }
  });
  CHECK(data.check([&] { cudaGraphLaunch(graph.get(), data.stream()); }).empty());
}

TEST_CASE("every operation works on managed memory, which the host reads after a wait", "[gpu]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(GENERATE(families()).line(3));
  const core::shared_plan plan = ctx.state().plan(task);
  trial data(ctx, *task);
  REQUIRE(data.check([&] { plan->run(data.args()); }).empty());
  const std::vector<std::byte> expected = last_output(*task, data.args());

  data.reset_outputs();
  ctx.wait();
  core::call args = data.args();
  std::vector<core::cuda_owner<void*>> managed;
  for (const core::operand& operand : task->operands()) {
    void*& address = args.data[managed.size()];
    const void* const values = address;
    REQUIRE(cudaMallocManaged(&address, bytes_of(operand)) == cudaSuccess);
    managed.emplace_back(address, cudaFree);
    if (operand.access != core::role::out) cudaMemcpy(address, values, bytes_of(operand), cudaMemcpyDefault);
  }
  ctx.wait();
  plan->run(args);
  ctx.wait();
  CHECK(std::memcmp(managed.back().get(), expected.data(), expected.size()) == 0);
}

TEST_CASE("every operation runs on its context's device, and leaves the current one alone", "[gpu]") {
  gpu();
  int devices = 0, current = -1;
  cudaGetDeviceCount(&devices);
  if (devices < 2) SKIP("this needs two GPUs");
  const wn::context second(1);
  const auto task = wn::ops::parse_problem(GENERATE(families()).line(37));
  const core::device_scope for_the_data{core::cuda_context(1)};
  trial data(second, *task);
  const auto from_the_first = [&] {
    const core::device_scope other{core::cuda_context(0)};
    second.state().plan(task)->run(data.args());
    cudaGetDevice(&current);
  };
  CHECK(data.check(from_the_first).empty());
  CHECK(current == 0);
}

}  // namespace
}  // namespace test
