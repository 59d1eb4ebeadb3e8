#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

const std::string line = "gemm type=f32 m=2 n=3 k=2 batch=1e6";

program_result tune(const std::vector<std::string>& arguments) { return run_program("warpnest-tune", arguments); }

TEST_CASE("warpnest-tune exits with 2 on a bad call, and says why") {
  const auto [arguments, cause] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"--bogus"}, "--bogus"},
      {{"--explain"}, "give a problem"},
      {{"gemm", "m=3"}, "put each problem in quotes"},
      {{line + " bacth=3"}, "no key \"bacth\""},
      {{"--workload", "/nowhere/w.txt"}, "cannot read /nowhere/w.txt"},
      {{"--device-file", device_file("t4"), line}, "a described GPU cannot be tuned"},
  }));
  const program_result result = tune(arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.output, ContainsSubstring(cause));
}

TEST_CASE("warpnest-tune exits with 1 where there is no GPU, and writes nothing") {
  const temporary_folder folder;
  const scoped_variable hidden("CUDA_VISIBLE_DEVICES", "");
  const program_result result = tune({line, "--out", folder.path()});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("no GPU can be used"));
  CHECK(folder.files().empty());
}

TEST_CASE("after --precompile for a described GPU, no candidate needs the compiler") {
  const temporary_folder cache, folder;
  const scoped_variable variable("WARPNEST_CACHE_DIR", cache.path().string());
  const std::string workload = folder.write("w.txt", line + "\n");
  REQUIRE(tune({"--precompile", "--device-file", device_file("l40"), "--workload", workload}).status == 0);
  const std::size_t kernels = cache.files().size();
  CHECK(kernels > 1);

  const wn::context ctx = described("l40");
  for (const wn::candidate& each : wn::candidates(ctx, line)) const wn::plan plan(ctx, line, {.pin = each.name});
  CHECK(cache.files().size() == kernels);
}

TEST_CASE("the library finds what warpnest-tune saved, with no further step", "[gpu]") {
  gpu();
  const temporary_folder folder;
  const scoped_variable config("WARPNEST_CONFIG_DIR", folder.path().string());
  const program_result result = tune({line, "--candidates", "4"});
  REQUIRE(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring("as fast as the model's choice"));

  const wn::plan plan(gpu(), line);
  CHECK(plan.report().chosen_by == wn::chooser::table);
  CHECK_THAT(result.output, ContainsSubstring(plan.report().kernel.name));
  CHECK_THAT(tune({"--check", "--candidates", "4"}).output, ContainsSubstring("Timed again: 1."));
}

TEST_CASE("a candidate that is wrong, faults or hangs is reported and never wins", "[gpu]") {
  const temporary_folder folder;
  const auto path = wn::core::table_path(folder.path(), gpu().state().runtime->device);

  const program_result result =
      run_program("warpnest-tune-faulty", {"copy type=f64 n=100000", "--timeout", "10", "--out", folder.path()});

  INFO(result.output);
  REQUIRE(result.status == 0);
  for (const char* report :
       {"skipped idle: wrong in 100000 elements", "skipped one_wrong: wrong in 1 element",
        "skipped overruns: wrote to 1 places", "skipped faults: CUDA failed", "skipped hangs: hung"}) {
    CHECK_THAT(result.output, ContainsSubstring(report));
  }
  CHECK(wn::core::parse_table(wn::core::read_file(path), path).entries.at(0).kernel == "slow_but_right");
}

}  // namespace
}  // namespace test
