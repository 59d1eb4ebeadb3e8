/// The `wgmma` kernel, with every legal tile.
#include <future>

#include "host/ops/gemm/problem.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

wn::context hopper() {
  const wn::context ctx = gpu();
  if (!ctx.state().runtime->device.has_wgmma()) SKIP("this GPU has no wgmma");
  return ctx;
}

TEST_CASE("the wgmma kernel is right in each type and layout, with ragged edges", "[gpu][kernels][wgmma]") {
  const wn::context ctx = hopper();
  const auto task = wn::ops::parse_problem(GENERATE(
      "gemm type=f32 m=300 n=140 k=100 batch=2 trans=tn precision=tf32",
      "gemm type=f32 m=132 n=67 k=37 batch=3 precision=tf32x3",
      "gemm type=f32 m=61 n=264 k=200 batch=2 trans=tt precision=tf32x3",
      "gemm type=f32 m=72 n=50 k=40 batch=5 b_strides=0,-50,1 c_strides=8000,2,150 precision=tf32",
      "gemm type=f16 m=264 n=136 k=200 batch=2 trans=nt", "gemm type=f16 m=40 n=70 k=72 batch=3 a_strides=72,216,1",
      "gemm type=bf16 m=129 n=259 k=136 trans=tn", "gemm type=bf16 m=136 n=33 k=51 batch=2"));
  const wn::core::solver& method = *task->op().find_solver("warpgroup");
  std::vector<std::string> pins;
  for (int number = 0; number < 12; ++number) {
    const wn::core::parameters values{64 << number % 3, 2 + number / 3 % 2, number / 6};
    if (const auto legal = wn::core::assess(*task, ctx.state().runtime->device, method, values))
      pins.push_back(legal->name());
  }
  REQUIRE(pins.size() >= 4);
  check_candidates(ctx, task, pins, error_factor(dynamic_cast<const wn::ops::gemm::problem&>(*task).canonical()));
}

TEST_CASE("the wgmma kernel is right when each block goes through many tiles", "[gpu][wgmma]") {
  hopper();
  check_precompiled_and_favourites(GENERATE("gemm type=f32 m=1100 n=700 k=200 batch=11 trans=tn precision=tf32",
                                            "gemm type=f32 m=1100 n=700 k=20 batch=11 precision=tf32x3",
                                            "gemm type=f16 m=136 n=200 k=328 batch=400 trans=nt"),
                                   4);
}

TEST_CASE("a thread's first call to CUDA may be a product that needs a tensor map", "[gpu][wgmma]") {
  const wn::context ctx = hopper();
  const wn::layout square = wn::row_major(64, 64);
  const wn::buffer<float> ones(ctx, std::vector(square.size(), 1.0F));
  wn::buffer<float> c(ctx, square.size());
  const wn::gemm_plan<float> plan(ctx, {square, square.transposed(), square, false, wn::gemm_precision::tf32},
                                  {.pin = "warpgroup"});
  std::async(std::launch::async, [&] {
    plan(ones.view(square), ones.view(square.transposed()), c.view(square));
  }).get();
  CHECK(c.download() == std::vector(square.size(), 64.0F));
}

}  // namespace
}  // namespace test
