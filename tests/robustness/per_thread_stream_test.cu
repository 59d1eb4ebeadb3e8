/// This file is compiled with `--default-stream per-thread`.
#include "tests/bindings/twins.hpp"
#include "tuning/timer.hpp"
#include "warpnest/nest.cuh"
#include "warpnest/transform_reduce.cuh"

namespace test {
namespace per_thread {

using values = std::vector<double>;

void with_lambdas(const wn::context& ctx, double* out) {
  const auto one = [] __host__ __device__(index_t) { return 1.0; };
  wn::transform_reduce(ctx, 5, one, cuda::std::plus<>{}, 0.0, out);
  wn::nest<double>(
      ctx, wn::extents{1}, wn::extents{6}, [] __host__ __device__(index_t, index_t) { return 1.0; },
      [=] __host__ __device__(index_t, double sum) { out[1] = sum; });
}

TEST_CASE("a stream that is left out, or null, is the thread's own under --default-stream per-thread") {
  CHECK(wn::run_options{}.stream == cudaStreamPerThread);
  CHECK(wn::gemm_options<float>{.stream = nullptr}.stream == cudaStreamPerThread);
  CHECK(wn::reduce_options{.stream = cudaStreamLegacy}.stream == cudaStreamLegacy);
}

TEST_CASE("calls that name no stream are captured with the thread's default stream", "[gpu]") {
  const wn::context& ctx = gpu();
  wn_context* in_c = nullptr;  // Made in this file, whose default stream it takes.
  REQUIRE(wn_create_context(WN_CURRENT_DEVICE, nullptr, &in_c) == WN_SUCCESS);
  auto out = upload(ctx, values(8));
  const auto at = [&](int i) { return wn::view{out.data() + i, wn::row_major(1, 1)}; };
  wn_plan* plan = nullptr;
  const wn_view last = c_view(at(7));
  REQUIRE(wn_plan_fill(in_c, wn_real(8), last, nullptr, &plan) == WN_SUCCESS);
  const auto graph = wn::tuning::capture(cudaStreamPerThread, [&] {
    with_lambdas(ctx, out.data());
    wn::fill(ctx, 2, at(2));
    wn::gemm(ctx, at(2), at(2), at(3));
    wn::sum(ctx, at(3), at(4));
    wn::axpby_plan<double>(ctx, {at(0).layout(), at(0).layout()})(at(2), at(5));
    CHECK(wn_fill(in_c, wn_real(7), c_view(at(6)), nullptr) == WN_SUCCESS);
    CHECK(wn_run(plan, &last, 1, nullptr) == WN_SUCCESS);
  });
  wn_destroy_plan(plan);
  wn_destroy_context(in_c);
  CHECK(out.download() == values(8));
  REQUIRE(cudaGraphLaunch(graph.get(), cudaStreamPerThread) == cudaSuccess);
  CHECK(out.download() == values{5, 6, 2, 4, 4, 2, 7, 8});
}

}  // namespace per_thread
}  // namespace test
