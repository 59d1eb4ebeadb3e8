/// GPUs that report odd properties or lack features, on a mock of the CUDA runtime.
#include <cmath>

#include "host/plan/context_state.hpp"
#include "tests/mock/cuda_mock.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

std::string choice_for(const std::string& line) {
  return wn::candidates(wn::context({.allow_vendor = false}), line).front().name;
}

TEST_CASE("a GPU that reports no clocks still gets finite estimates") {
  mock::restart();
  mock::state().clock_khz = 0;
  const wn::plan plan(wn::context(), "reduce op=sum type=f32 n=1e8");
  CHECK(std::isfinite(plan.report().kernel.estimated_microseconds));
  CHECK(plan.report().kernel.name != "plain");
}

TEST_CASE("FP32 products are widened only on a GPU that is known to be built for FP64") {
  mock::restart();
  const std::string line = "gemm type=f32 m=4096 n=4096 k=4096";
  mock::state().name = "NVIDIA H100 PCIe";
  CHECK(choice_for(line).starts_with("large_wide:"));
  mock::state().name = "NVIDIA H20";
  CHECK(choice_for(line).starts_with("large:"));
}

TEST_CASE("a GPU without memory pools keeps one block for its workspaces, and orders the runs that share it") {
  mock::restart();
  mock::state().has_pools = false;
  const wn::context ctx;
  wn::buffer<float> x(ctx, 1), sum(ctx, 1);
  const wn::view<float> many{x.data(), wn::layout{{10000000}, {0}}};
  const int before = mock::state().allocations;
  for (int run = 0; run < 3; ++run) wn::sum(ctx, many, sum.view(1));
  CHECK(mock::state().allocations == before + 1);
  CHECK(mock::state().event_waits == 2);
  CHECK(ctx.state().runtime->pool().reserved_bytes() > 0);
  ctx.trim();
  CHECK(ctx.state().runtime->pool().reserved_bytes() == 0);
}

TEST_CASE("a partition too small for a cluster gets the best specialised kernel that needs none") {
  mock::restart();
  const captured_warnings warnings;
  const auto kernel = [] {
    return wn::plan(wn::context(), "lines type=f64 grid=243x2430x35 variables=7 band=4 axes=j").report().kernel;
  };
  CHECK(kernel().name.starts_with("clusters"));
  mock::state().fits_clusters = false;
  CHECK(!kernel().name.starts_with("clusters"));
  CHECK(kernel().sort == wn::kernel_sort::specialised);
  CHECK(warnings.text().empty());
}

TEST_CASE("a plan does without its clusters on just the streams that have no room for them") {
  mock::restart();
  const wn::context ctx;
  const std::vector<double> band(2430, 1);
  const wn::line_operator<double> identity(ctx, {{{band.data(), wn::row_major(2430, 1)}}});
  const wn::layout shape = wn::row_major(40, 2430, 64);
  const wn::lines_plan<double> plan(ctx, {{identity, 1}}, {shape, shape});
  wn::buffer<double> state(ctx, shape.size());
  for (cudaStream_t stream : {cudaStream_t{}, mock::small_partition_stream(), cudaStreamPerThread}) {
    plan(state.view(shape), state.view(shape), {.stream = stream});
    CHECK(mock::state().launches.back().has_clusters == (stream != mock::small_partition_stream()));
  }
}

TEST_CASE("WARPNEST_AS_GPU loads an older GPU's PTX, within that GPU's limits") {
  mock::restart();
  const scoped_variable as("WARPNEST_AS_GPU", device_file("t4"));
  const wn::context ctx;
  const wn::layout shape = wn::row_major(2, 5, 5);
  wn::buffer<float> a(ctx, shape.size()), c(ctx, shape.size());
  wn::gemm_plan<float>(ctx, {shape, shape, shape}, {.pin = "staged"})(a.view(shape), a.view(shape), c.view(shape));
  CHECK_THAT(mock::state().last_loaded, ContainsSubstring(".target sm_75"));
  wn::sum(ctx, a.view(32), c.view(1));
  CHECK(!mock::state().launches.back().has_early_start);
  CHECK(ctx.state().runtime->device.shared_bytes_per_block == 64 << 10);
  CHECK_THAT(message_of([&] { wn::core::table_path(ctx.state().runtime->options, {}); }),
             ContainsSubstring("not its speeds"));

  const scoped_variable newer("WARPNEST_AS_GPU", device_file("b200"));
  CHECK_THAT(message_of([] { wn::context(); }), ContainsSubstring("newer"));
  mock::state().architecture = 100;
  const scoped_variable hopper("WARPNEST_AS_GPU", device_file("h100"));
  CHECK_THAT(message_of([] { wn::context(); }), ContainsSubstring("too early"));
}

}  // namespace
}  // namespace test
