/// cuBLAS as a candidate.
#include "host/ops/operations.hpp"
#include "tests/support/support.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

TEST_CASE("cuBLAS keeps every bit of a strict FP32 product", "[gpu]") {
  const wn::context ctx = gpu();
  const wn::layout shape = wn::row_major(512, 512);
  const wn::buffer<float> a(ctx, std::vector<float>(shape.size(), 1 + 0x1p-12F)),
      ones(ctx, std::vector<float>(shape.size(), 1));
  wn::buffer<float> c(ctx, shape.size());
  wn::gemm_plan<float>(ctx, {shape, shape, shape}, {.pin = "cublas"})(a.view(shape), ones.view(shape), c.view(shape));
  CHECK(c.download() == std::vector<float>(shape.size(), 512.125F));
}

TEST_CASE("no environment variable lowers cuBLAS's precision", "[gpu]") {
  gpu();
  const scoped_variable override(GENERATE("NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION"), "1");
  const program_result run = run_program("warpnest-tests", {"cuBLAS keeps every bit of a strict FP32 product"});
  INFO(run.output);
  CHECK(run.status == 0);
}

TEST_CASE("cuBLAS gets a work area for one product with a long sum") {
  const std::string line = "gemm type=f32 m=64 n=64 k=1e6";
  CHECK(wn::plan(described("h100"), line, {.pin = "cublas"}).workspace_bytes() == 32 << 20);
  CHECK(wn::plan(described("h100"), "gemm type=f32 m=64 n=64 k=64 batch=1e4", {.pin = "cublas"}).workspace_bytes() ==
        0);
}

TEST_CASE("cuBLAS uses split-K on one product with a long sum", "[gpu][timing]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem("gemm type=f32 m=64 n=64 k=1e6");
  wn::tuning::trial data(ctx, *task);
  const auto vendor = data.runner(ctx.state().plan(task, {.pin = "cublas"})),
             own = data.runner(ctx.state().plan(task, {.allow_vendor = false}));
  CHECK(data.check(vendor).empty());
  CHECK(wn::tuning::time_microseconds(data.stream(), vendor) < 5 * wn::tuning::time_microseconds(data.stream(), own));
}

}  // namespace
}  // namespace test
