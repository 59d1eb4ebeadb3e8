/// Machines that the tests cannot have, or must not disturb, on a mock of the CUDA runtime.
#include "host/ops/operations.hpp"
#include "host/plan/candidates.hpp"
#include "host/support/files.hpp"
#include "tests/mock/cuda_mock.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

/// Runs a product on a specialised kernel and on cuBLAS.
void multiply(const wn::context& ctx) {
  const wn::layout shape = wn::row_major(2, 4, 4);
  wn::buffer<float> a(ctx, shape.size()), c(ctx, shape.size());
  for (const char* pin : {"staged", "cublas"})
    wn::gemm_plan<float>(ctx, {shape, shape, shape}, {.pin = pin})(a.view(shape), a.view(shape), c.view(shape));
  ctx.wait();
}

TEST_CASE("a context for GPU 1 never starts GPU 0") {
  mock::restart();
  multiply(wn::context(1));
  int current = -1;
  cudaGetDevice(&current);
  CHECK(current == 0);
  CHECK(!mock::state().gpus[0].has_context);
  CHECK((mock::state().launches.size() == 1 && mock::state().launches[0].device == 1));
}

TEST_CASE("a new context works after cudaDeviceReset, and an old one says what happened") {
  mock::restart();
  const int device = GENERATE(0, 1);
  {
    const wn::context old(device);
    const wn::buffer<float> of_the_old(old, 1);
    multiply(old);
    mock::reset(device);
    multiply(wn::context(device));
    CHECK_THAT(message_of([&] { multiply(old); }, wn::errc::no_device), ContainsSubstring("was reset"));
  }
  CHECK((mock::state().launches.size() == 2 && mock::state().vendor_calls == 2));
  CHECK(mock::state().stale_uses == 0);
}

TEST_CASE("a GPU that can reach pageable memory takes it only if the context allows that") {
  mock::restart();
  const bool reaches = mock::state().reaches_pageable_memory = GENERATE(false, true);
  std::vector<double> host(4);
  const auto filling = [&](bool allowed) {
    const wn::context ctx({.allow_pageable_memory = allowed});
    return message_of([&] { wn::fill(ctx, 1.0, wn::view{host.data(), wn::row_major(4)}); });
  };
  CHECK_THAT(filling(false), ContainsSubstring(reaches ? "allow_pageable_memory" : "cannot reach"));
  CHECK_THAT(filling(true), ContainsSubstring(reaches ? "no error" : "cannot reach"));
  CHECK(mock::state().launches.size() == (reaches ? 1 : 0));
}

TEST_CASE("a call on sm_100 never ends with a kernel that triggers the next one early") {
  mock::restart();
  mock::state().architecture = 100;
  const int compiled_for = mock::state().kernels_compiled_for = GENERATE(90, 100);
  const wn::context ctx;
  wn::buffer<float> x(ctx, 32), sum(ctx, 1);
  wn::sum(ctx, x.view(32), sum.view(1));
  // Code for sm_90 has the trigger, so an ordinary launch must follow it.
  CHECK(mock::state().launches.front().has_early_start);
  CHECK(mock::state().launches.back().has_early_start == (compiled_for == 100));
}

TEST_CASE("every candidate enqueues the launches that its recipe lists") {
  namespace core = wn::core;
  mock::restart();
  const core::device_info device = core::read_device_file(device_file("h100"));
  const std::string path = source_path(GENERATE("tests/volta.txt", "benchmarks/workloads/demo.txt"));
  for (const auto& [line, task] : wn::tuning::parse_workload(core::read_file(path), path)) {
    const std::vector<core::constant_use> constants = task->sample_constants(wn::context::reference());
    void* memory = nullptr;  // No kernel runs, but recipes work out addresses from it.
    cudaMalloc(&memory, 1);
    core::call args{{.alpha = core::one_of(task->type()), .workspace = memory}, {}, constants};
    args.data.fill(memory);
    args.derived.fill(memory);
    for (const core::solution& each : core::ranked_solutions(*task, device)) {
      if (each.steps.prepare) continue;  // It calls cuBLAS or cuFFT.
      INFO(line << " with " << each.name());
      mock::state().launches.clear();
      each.steps.enqueue(std::vector<core::launch>(each.steps.launches.size()), args);
      CHECK(mock::state().launches.size() >= each.steps.launches.size());
    }
  }
}

}  // namespace
}  // namespace test
