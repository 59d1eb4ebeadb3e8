#include <future>

#include "host/jit/compiler.hpp"
#include "host/support/files.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;

const std::string small_product = "gemm type=f32 m=6 n=5 k=4 batch=1e6";

program_result explain_in_a_new_process(const std::string& file = device_file("a100")) {
  return run_program("warpnest-tune",
                     {"--explain", "--device-file", file, small_product, "gemm type=f32 m=7 n=5 k=4 batch=1e6"});
}

TEST_CASE("a compiled kernel is reused, whatever the batch") {
  const temporary_folder cache;
  const wn::plan first(described("a100", {.cache_dir = cache.path()}), small_product);
  REQUIRE(cache.files().size() == 1);
  const auto written = std::filesystem::last_write_time(cache.files()[0]);

  const wn::plan second(described("a100", {.cache_dir = cache.path()}), "gemm type=f32 m=6 n=5 k=4 batch=777777",
                        {.pin = first.report().kernel.name});

  REQUIRE(cache.files().size() == 1);
  CHECK(std::filesystem::last_write_time(cache.files()[0]) == written);
  CHECK(second.report().launches[0].registers == first.report().launches[0].registers);
}

TEST_CASE("a kernel's key has the name and size of NVRTC's library, which tell its patch releases apart") {
  const std::string key =
      core::binary_key({"cuda/gemm/thin.cuh", "kernel", wn::dtype::f32, "shape", {1}, 32}, {80, false});
  CHECK_THAT(key, Catch::Matchers::Matches(R"(.*libnvrtc[^,]*,\d{7,10} .*)"));
}

TEST_CASE("a damaged cache entry is compiled again") {
  const temporary_folder cache;
  const auto explain_anew = [&] {
    return wn::plan(described("a100", {.cache_dir = cache.path()}), small_product).explain();
  };
  const std::string explanation = explain_anew();
  const auto path = cache.files().at(0);
  const std::string good = core::read_file(path);
  std::string changed = good;
  changed[good.size() - 100] ^= 1;

  for (const std::string& damaged : {changed, good.substr(0, good.size() / 2), std::string()}) {
    core::replace_file(path, damaged);
    CHECK(explain_anew() == explanation);
    CHECK(core::read_file(path) != damaged);
    CHECK(core::read_file(path).size() == good.size());
  }
}

TEST_CASE("16 processes can start on one empty cache", "[threads]") {
  const temporary_folder cache;
  const scoped_variable variable("WARPNEST_CACHE_DIR", cache.path().string());
  std::vector<std::future<program_result>> processes(16);
  for (auto& process : processes) process = std::async(std::launch::async, [] { return explain_in_a_new_process(); });
  std::vector<std::string> outputs;
  outputs.reserve(processes.size());
  for (auto& process : processes) outputs.push_back(process.get().output);

  const program_result alone = explain_in_a_new_process();
  CHECK(count_of(alone.output, "(specialised)") == 2);
  CHECK(outputs == std::vector(16, alone.output));
  CHECK(cache.files().size() == 2);
}

TEST_CASE("threads can compile into one empty cache", "[threads]") {
  const temporary_folder cache;
  const wn::context ctx = described("a100", {.cache_dir = cache.path()});
  std::vector<std::future<std::string>> threads;
  for (const std::string& each : {small_product, small_product, std::string("gemm type=f32 m=2 n=2 k=2 batch=1e6")})
    threads.push_back(std::async(std::launch::async, [&ctx, each] { return wn::plan(ctx, each).explain(); }));
  CHECK(threads[0].get() == threads[1].get());
  CHECK_THAT(threads[2].get(), ContainsSubstring("(specialised)"));
  CHECK(cache.files().size() == 2);
}

TEST_CASE("without a home that can be written, planning works with one warning") {
  const scoped_variable home("HOME", GENERATE(as<std::optional<std::string>>{}, std::nullopt, "/dev/null/home"));
  const scoped_variable cache("WARPNEST_CACHE_DIR", std::nullopt), xdg_cache("XDG_CACHE_HOME", std::nullopt);
  const scoped_variable config("WARPNEST_CONFIG_DIR", std::nullopt), xdg_config("XDG_CONFIG_HOME", std::nullopt);
  const program_result result = explain_in_a_new_process();
  CHECK(result.status == 0);
  CHECK(count_of(result.output, "(specialised)") == 2);
  CHECK(count_of(result.output, "warning") == 1);
}

TEST_CASE("with a full home, planning works with one warning and leaves nothing behind") {
  const temporary_folder cache;
  const scoped_variable variable("WARPNEST_CACHE_DIR", cache.path().string());
  // A limit of no bytes on each file fails every write, as a full disk does. The pipe is not subject to it.
  // ThreadSanitizer would fail on a file of its own in TMPDIR.
  const program_result result =
      run_program("/bin/sh", {"-c", R"((trap '' XFSZ; ulimit -f 0; TMPDIR=/dev/null "$0" "$@") 2>&1 | cat)",
                              program_folder() / "warpnest-tune", "--explain", "--device-file", device_file("a100"),
                              small_product, "gemm type=f32 m=7 n=5 k=4 batch=1e6"});
  CHECK(count_of(result.output, "(specialised)") == 2);
  CHECK(count_of(result.output, "warning") == 1);
  CHECK(cache.files().empty());
}

TEST_CASE("when a compile fails a precompiled kernel is planned, with one warning") {
  const temporary_folder folder;
  core::device_info unknown = core::read_device_file(device_file("a100"));
  unknown.architecture = 35;  // Older than any that NVRTC has.
  const std::string file = folder.write("gpu.json", core::describe(unknown, "A test."));

  const program_result result = explain_in_a_new_process(file);

  CHECK(result.status == 0);
  CHECK(count_of(result.output, "did not compile") == 2);
  CHECK(count_of(result.output, "(specialised)") == 0);
  CHECK(count_of(result.output, "warning") == 1);
  CHECK_THAT(message_of([&] { return wn::plan(wn::context::described(file), small_product, {.pin = "staged"}); },
                        wn::errc::compile_failed),
             ContainsSubstring("sm_35"));
}

}  // namespace
}  // namespace test
