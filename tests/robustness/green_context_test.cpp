/// Runs on a partition of the GPU that is too small for a thread block cluster.
#include <cuda.h>

#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

/// The tests do not link the driver, so that they start on a machine without one.
template <class Function>
Function* from_driver(const char* name) {
  constexpr unsigned first_with_green_streams = 12050;
  void* address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, first_with_green_streams, cudaEnableDefault, nullptr);
  if (address == nullptr) SKIP("the driver has no " << name);
  return reinterpret_cast<Function*>(address);
}

#define DRIVER(function, ...) REQUIRE(from_driver<decltype(function)>(#function)(__VA_ARGS__) == CUDA_SUCCESS)

TEST_CASE("a plan that has clusters is right on the stream of a green context of two SMs", "[gpu]") {
  const wn::context ctx = gpu();
  constexpr index_t planes = 40, length = 2430, width = 64, size = planes * length * width;
  const std::vector<double> halves(length, 0.5);
  const wn::line_operator<double> times_four(ctx, {{{halves.data(), wn::row_major(length, 1)}}});
  const auto ones = upload(ctx, std::vector<double>(size, 1));
  auto out = upload(ctx, std::vector<double>(size, nan));
  const wn::layout shape = wn::row_major(planes, length, width);
  const wn::lines_plan<double> plan(ctx, {{times_four, 1}}, {shape, shape});
  if (!plan.report().kernel.name.starts_with("clusters")) SKIP("this GPU takes no clusters here");

  CUdevResource all{}, two{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUstream stream = nullptr;
  unsigned groups = 1;
  DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &two, &groups, &all, nullptr, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 2);
  DRIVER(cuDevResourceGenerateDesc, &description, &two, 1);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);

  const auto run = [&] { plan(ones.view(shape), out.view(shape), {.stream = stream}); };
  if (GENERATE(false, true)) {
    const auto graph = wn::tuning::capture(stream, run);
    REQUIRE(cudaGraphLaunch(graph.get(), stream) == cudaSuccess);
  } else {
    run();
  }
  REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
  CHECK(out.download() == std::vector<double>(size, 4));
  cudaStreamDestroy(stream);
  DRIVER(cuGreenCtxDestroy, green);
}

}  // namespace
}  // namespace test
