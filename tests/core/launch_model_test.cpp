#include "host/model/launch_model.hpp"

#include <cmath>

#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;

core::device_info device(const std::string& name) { return core::read_device_file(device_file(name)); }

TEST_CASE("occupancy is limited by registers, threads, blocks and shared memory") {
  CHECK(core::resident_blocks(device("l40"), {128, 48, 0, 0}) == 10);
  CHECK(core::resident_blocks(device("t4"), {256, 32, 0, 0}) == 4);
  CHECK(core::resident_blocks(device("h100"), {32, 32, 0, 0}) == 32);
  CHECK(core::resident_blocks(device("h100"), {128, 32, 0, 100 << 10}) == 2);
  CHECK(core::resident_blocks(device("t4"), {128, 32, 0, 100 << 10}) == 0);
  core::device_info future = device("h100");
  future.architecture = 990;
  CHECK(core::resident_blocks(future, {128, 64, 0, 0}) == 8);
}

TEST_CASE("a described GPU has the occupancy of the live one", "[gpu]") {
  const wn::context live = gpu();
  const temporary_folder folder;
  const auto copy =
      wn::context::described(folder.write("gpu.json", core::describe(live.state().runtime->device, "A test.")));
  const std::string line = GENERATE("gemm type=f32 m=5 n=5 k=5 batch=1e6", "gemm type=f64 m=64 n=64 k=64 batch=1e4");
  CHECK(wn::plan(copy, line).explain() == wn::plan(live, line).explain());
}

TEST_CASE("the model charges for too few blocks and for too few bytes in flight") {
  const auto estimate = [](index_t pieces, int shared_bytes) {
    constexpr double bytes = 1e9;
    return core::estimate_microseconds(device("h100"), {.source = wn::kernels::instance{nullptr, 32, 0},
                                                        .threads = 128,
                                                        .shared_bytes = shared_bytes,
                                                        .pieces = pieces,
                                                        .counts = {.bytes = bytes / static_cast<double>(pieces),
                                                                   .events = {{"launch.serial_step", 1}}},
                                                        .memory_bytes = bytes});
  };
  const double good = estimate(100000, 0);
  CHECK((good > 1e9 / 3352e3 && good < 1.25 * 1e9 / 3352e3));
  CHECK(estimate(8, 0) > 4 * good);
  CHECK(estimate(100000, 200 << 10) > 1.5 * good);
  CHECK(std::isinf(estimate(index_t{1} << 31, 0)));
}

TEST_CASE("an SM holds just its share of a small grid that overlaps the launch before it") {
  const auto resident = [](const std::string& gpu, index_t blocks, bool overlaps, double round_trips = 10) {
    core::launch_spec spec{.source = wn::kernels::instance{nullptr, 32, 2048},
                           .threads = 64,
                           .pieces = blocks,
                           .counts = {.events = {{"launch.serial_step", round_trips}}},
                           .dependent_launch = overlaps};
    const core::block_resources block = core::resources_of(spec);
    core::spread_evenly(device(gpu), spec, block, core::resident_blocks(device(gpu), block));
    return core::resident_blocks(device(gpu), core::resources_of(spec));
  };
  const index_t share = GENERATE(range(1, 32));
  CHECK(resident("h100", 132 * share - 5, true) == share);
  CHECK(resident("h100", 132 * share - 5, false) == 32);
  // Even the least work takes 1.5 us from five blocks an SM on, and a shorter launch is left alone.
  CHECK(resident("h100", 132 * share - 5, true, 1) == (share < 5 ? 32 : share));
  CHECK(resident("a100", 108 * share - 5, true) == 32);
  CHECK(resident("h100", 132 * share * 100, true) == 32);
}

// A field sum exceeds this where its plan changes to apart=1, as docs/field.md says.
TEST_CASE("ten times the work needs at most ten times the workspace") {
  const auto [words, least] =
      GENERATE(table<std::string, index_t>({{"gemm type=f64 m=8 n=8 k=", 2000000},
                                            {"reduce op=dot type=f64 n=", 20000000},
                                            {"reduce op=sum type=f32 n=40 rows=", 1500000},
                                            {"contract type=f64 spec=eqa,eq,eqb->eab q=27 a=20 b=20 e=", 20000},
                                            {"spectral op=laplacian type=f64 n=8 elements=", 8000},
                                            {"lines type=f64 variables=7 band=4 axes=ji grid=243x243x", 35},
                                            {"field type=f32 layers=1 grid=512x", 200},
                                            {"conv type=f32 c=128 h=56 w=56 k=256 batch=", 32}}));
  const wn::context ctx = described("h100", {.use_tables = false});
  const auto workspace = [&](index_t size) { return wn::plan(ctx, words + std::to_string(size)).workspace_bytes(); };
  INFO(words);
  CHECK(workspace(10 * least) <= 10 * workspace(least));
}

TEST_CASE("bank conflicts are counted as the hardware serves them") {
  const auto cycles = [](int stride, int bytes, int lanes_per_address = 1) {
    std::array<int, 32> offsets{};
    for (int lane = 0; lane < 32; ++lane) offsets[lane] = lane / lanes_per_address * stride;
    return core::shared_access_cycles(offsets, bytes);
  };
  CHECK(cycles(4, 4) == 1);
  CHECK(cycles(0, 4) == 1);
  CHECK(cycles(8, 4) == 2);
  CHECK(cycles(128, 4) == 32);
  CHECK(cycles(132, 4) == 1);
  CHECK(cycles(16, 16) == 4);
  CHECK(cycles(16, 16, 2) == 2);
}

TEST_CASE("each device file says where its figures come from") {
  for (const auto& file : std::filesystem::directory_iterator(source_path("configs/devices"))) {
    CHECK_THAT(core::read_file(file), ContainsSubstring("\"source\": \"From NVIDIA's specifications") ||
                                          ContainsSubstring("\"source\": \"Read from a card"));
  }
}

TEST_CASE("a bad device file is refused with its cause") {
  const temporary_folder folder;
  const auto opening = [&](const std::string& text, wn::errc code = wn::errc::bad_file) {
    return message_of([&] { wn::context::described(folder.write("gpu.json", text)); }, code);
  };
  core::device_info empty = device("t4");
  empty.sm_count = 0;
  CHECK_THAT(opening("{\n name"), ContainsSubstring("gpu.json:2: this is not JSON"));
  CHECK_THAT(opening(R"({"name": "x"})"), ContainsSubstring("\"architecture\" is missing"));
  CHECK_THAT(opening(core::describe(empty, "")), ContainsSubstring("\"sm_count\" is 0"));
  CHECK_THAT(opening(std::string(100000, '['), wn::errc::limit_exceeded), ContainsSubstring("limit of 16"));
}

}  // namespace
}  // namespace test
