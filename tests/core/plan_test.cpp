#include "tests/support/support.hpp"

namespace test {
namespace {

const std::string line = "gemm type=f64 m=9 n=9 k=9 batch=1e5";

TEST_CASE("a plan explains its kernel, its launch and who chose them") {
  const wn::plan plan(described("a100"), line);
  const wn::launch_report& launch = plan.report().launches.at(0);
  CHECK(plan.report().kernel.name == plan.candidates().front().name);
  CHECK_THAT(plan.explain(), ContainsSubstring(plan.report().kernel.name) && ContainsSubstring("chosen by  model") &&
                                 ContainsSubstring("grid " + std::to_string(launch.grid)) &&
                                 ContainsSubstring("block " + std::to_string(launch.block)) &&
                                 ContainsSubstring("occupancy") && ContainsSubstring("waves"));
}

TEST_CASE("a plan prints nothing, unless WARPNEST_LOG asks for its explanation") {
  const captured_warnings printed;
  const wn::plan quiet(described("a100"), line);
  CHECK(printed.text().empty());
  const scoped_variable log("WARPNEST_LOG", "1");
  const wn::plan logged(described("a100"), line);
  CHECK(printed.text() == logged.explain());
}

TEST_CASE("a pin fixes the parameters that it names") {
  const wn::context ctx = described("a100");
  const std::string last = wn::candidates(ctx, line).back().name;
  const wn::plan whole(ctx, line, {.pin = last});
  CHECK(whole.report().kernel.name == last);
  CHECK(whole.report().chosen_by == wn::chooser::pinned);
  CHECK_THAT(wn::plan(ctx, line, {.pin = "Staged: tile_n = 2, group=7"}).report().kernel.name,
             ContainsSubstring("staged:group=7,") && ContainsSubstring("tile_n=2,"));
}

TEST_CASE("a bad pin is refused with its cause") {
  const auto pinning = [](const std::string& pin, bool allow_vendor = true) {
    return message_of([&] { return wn::plan(described("t4"), line, {pin, allow_vendor}); });
  };
  CHECK_THAT(pinning("fastest"), ContainsSubstring("no kernel \"fastest\"; its kernels are staged, mma"));
  CHECK_THAT(pinning("staged:tile=4"), ContainsSubstring("no parameter \"tile\"; it has group, tile_m"));
  CHECK_THAT(pinning("staged:group=four"), ContainsSubstring("name=number"));
  CHECK_THAT(pinning("staged:group=2147483647,slices=2147483647"), ContainsSubstring("not legal"));
  CHECK_THAT(pinning("tiled:size=12"), ContainsSubstring("a legal one is tiled:size="));
  CHECK_THAT(message_of([] { return wn::plan(wn::context::reference(), line, {"fastest"}); }),
             ContainsSubstring("no kernel"));
  CHECK_THAT(pinning("mma"), ContainsSubstring("not legal"));
  CHECK_THAT(pinning("cublas", false), ContainsSubstring("vendor kernel, and those are switched off"));
}

TEST_CASE("a vendor's kernel is reported as one, and can be forbidden") {
  const std::string large = "gemm type=f32 m=8192 n=8192 k=8192";
  const wn::context ctx = described("h100", {.allow_jit = false});
  CHECK_THAT(wn::plan(ctx, large).explain(), ContainsSubstring("cublas (vendor)"));
  CHECK(wn::plan(ctx, large, {.allow_vendor = false}).report().kernel.sort == wn::kernel_sort::general);
}

TEST_CASE("a plan that splits k falls back on a kernel that does too") {
  const wn::plan plan(described("h100"), "gemm type=f64 m=8 n=8 k=1e6");
  CHECK_THAT(plan.report().fallback, ContainsSubstring("blocks_per_sm=4"));
}

TEST_CASE("a described context cannot run or allocate") {
  const wn::context ctx = described("t4");
  double a = 1, c = 7;
  const wn::layout one = wn::row_major(1, 1);
  CHECK_THAT(message_of([&] { wn::gemm(ctx, {&a, one}, {&a, one}, {&c, one}); }, wn::errc::no_device),
             ContainsSubstring("only describes Tesla T4"));
  CHECK_THAT(message_of([&] { return wn::buffer<float>(ctx, 1); }, wn::errc::no_device),
             ContainsSubstring("cannot allocate"));
  CHECK(c == 7);
}

TEST_CASE("a GPU that is not there is an error, and never a silent fall back to the host") {
  CHECK_THAT(message_of([] { return wn::context(1000); }, wn::errc::no_device), ContainsSubstring("no GPU"));
}

}  // namespace
}  // namespace test
