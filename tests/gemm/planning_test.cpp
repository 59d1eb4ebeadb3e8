#include <set>

#include "cuda/gemm/shape.hpp"
#include "host/jit/kernel_cache.hpp"
#include "host/model/launch_model.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/parallel.hpp"
#include "tests/gemm/random_problems.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;
using wn::ops::parse_problem;

std::string canonical(const std::string& line) { return parse_problem(line)->key().line; }

TEST_CASE("products that differ only in spelling have one line") {
  const wn::gemm_plan<double> by_rows(wn::context::reference(),
                                      {wn::row_major(9, 2, 4), wn::row_major(9, 4, 3), wn::row_major(9, 2, 3)});
  CHECK(by_rows.report().problem == "gemm type=f64 m=3 n=2 k=4 batch=9 trans=nn");
  CHECK(canonical("gemm k=4 n=3 m=2 type=f32") == "gemm type=f32 m=2 n=3 k=4 batch=1 trans=nn");
  CHECK(canonical("gemm type=f32 m=2 n=3 k=4 batch=5 a_strides=8,4,1") == "gemm type=f32 m=2 n=3 k=4 batch=5 trans=tn");
  CHECK(canonical("gemm type=f32 m=2 n=3 k=4 batch=5 a_strides=0,1,2") ==
        "gemm type=f32 m=2 n=15 k=4 batch=1 trans=nn");
  CHECK(canonical("gemm type=f32 m=1 n=3 k=4 batch=5") == "gemm type=f32 m=3 n=1 k=4 batch=5 trans=tn");
  CHECK(canonical("gemm type=f32 m=2 n=3 k=4 batch=5 c_strides=9,1,3 align=8") ==
        "gemm type=f32 m=2 n=3 k=4 batch=5 trans=nn c_strides=9,1,3 align=8");
}

TEST_CASE("any product survives the trip through its line") {
  random_gemm random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto task = random.problem();
    const auto again = parse_problem(task->key().line);
    REQUIRE(again->key().line == task->key().line);
    REQUIRE(again->work().bytes == task->work().bytes);
  }
}

TEST_CASE("the canonical form computes the product that the caller's layouts mean") {
  random_gemm random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const auto typed = random.problem();
    const auto& given = typed->operands();
    const wn::ops::gemm::problem task(wn::dtype::f64, {given[0].shape, given[1].shape, given[2].shape});
    std::array<std::vector<double>, 3> memory;
    core::call args{{wn::scalar<double>(1).erased(), wn::scalar<double>(0).erased()}};
    for (std::size_t i = 0; i < 3; ++i) {
      const core::offset_range range = core::range_of(given[i].shape);
      for (index_t j = 0; j < range.size(); ++j) memory[i].push_back(static_cast<double>(j * (j + 3) % 11));
      args.data[i] = memory[i].data() - range.begin;
    }
    task.run_reference(args);

    const auto at = [&](std::size_t i, index_t p, index_t row, index_t column) {
      const wn::layout& shape = given[i].shape;
      return static_cast<double*>(args.data[i])[p * shape.stride(0) + row * shape.stride(1) + column * shape.stride(2)];
    };
    const wn::layout& c = given[2].shape;
    index_t wrong = 0;
    for (index_t output = 0; output < c.size(); ++output) {
      const index_t i = output % c.extent(1), j = output / c.extent(1) % c.extent(2),
                    p = output / c.extent(1) / c.extent(2);
      double sum = 0;
      for (index_t l = 0; l < given[0].shape.extent(2); ++l) sum += at(0, p, i, l) * at(1, p, l, j);
      wrong += sum == at(2, p, i, j) ? 0 : 1;
    }
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("gemm has all four sorts of candidate, and the options take sorts away") {
  const auto sorts = [](const wn::context_options& options) {
    std::set<std::string> found;
    for (const auto& each : wn::candidates(described("h100", options), "gemm type=f64 m=16 n=16 k=16 batch=1e5")) {
      found.insert(to_string(each.sort));
    }
    return core::join(found, " ");
  };
  CHECK(sorts({}) == "general plain specialised vendor");
  CHECK(sorts({.allow_vendor = false}) == "general plain specialised");
  const scoped_variable off("WARPNEST_JIT", "OFF");
  CHECK(sorts({}) == "general plain vendor");
}

TEST_CASE("each described GPU gets a legal launch that fills it, for tiny and huge batches") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100", "h100-16sm"), {.use_tables = false});
  for (const std::string sizes : {"type=f32 m=3 n=3 k=3", "type=f64 m=32 n=32 k=32", "type=f32 m=64 n=64 k=64"}) {
    check_launch(ctx, "gemm batch=1 " + sizes, false);
    check_launch(ctx, "gemm batch=300 " + sizes, sizes != "type=f32 m=3 n=3 k=3");
    check_launch(ctx, "gemm batch=1e7 " + sizes, true);
  }
  check_launch(ctx, "gemm type=f64 m=8 n=8 k=1e7 batch=1 trans=tn", true);
  check_launch(ctx, "gemm type=f32 m=64 n=64 k=64 batch=1e11", true);
}

TEST_CASE("one GPU name with 1, 16, 78 and 132 SMs gets a launch that fills each") {
  const temporary_folder folder;
  core::device_info device = core::read_device_file(device_file("h100"));
  device.sm_count = GENERATE(1, 16, 78, 132);
  const wn::context ctx = wn::context::described(folder.write("gpu.json", core::describe(device, "A test.")));
  check_launch(ctx, "gemm type=f64 m=16 n=16 k=16 batch=1000", true);
  check_launch(ctx, "gemm type=f64 m=8 n=8 k=1e7 batch=1 trans=tn", true);
}

TEST_CASE("gemm needs a workspace only when it splits k") {
  const core::device_info device = core::read_device_file(device_file("h100"));
  random_gemm random(3);
  for (int i = 0; i < 100; ++i) {
    for (const core::solution& each : core::ranked_solutions(*random.problem(), device)) {
      const std::string_view last = each.values.empty() ? "" : each.solver->parameter_names.back();
      const bool splits =
          (last == "blocks_per_sm" && each.values.back() > 0) || (last == "splits" && each.values.back() > 1);
      if (each.solver->sort == wn::kernel_sort::vendor) continue;  // cuBLAS decides for itself whether it splits.
      REQUIRE((each.steps.workspace_bytes > 0) == splits);
    }
  }
}

TEST_CASE("every wide access of a specialised kernel is aligned in shared memory") {
  const core::device_info device = core::read_device_file(device_file("h100"));
  random_gemm random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto task = random.problem();
    for (const std::string& pin : random.pins(*task, device, 8)) {
      const core::solution pinned = core::pinned_solution(*task, device, pin);
      std::array<int, sizeof(wn::kernels::gemm_shape) / sizeof(int)> members{};
      std::ranges::copy(std::get<core::specialisation>(pinned.steps.launches[0].source).constants, members.begin());
      const auto shape = std::bit_cast<wn::kernels::gemm_shape>(members);
      for (const auto& [box, used] :
           {std::pair(shape.a.staged, shape.a.width()), {shape.b.staged, shape.b.width()}, {shape.c, shape.c_width}}) {
        const int width = std::max({used, box.edge_width, box.dense() ? 1 : box.width});
        INFO(task->key().line << " with " << pin);
        REQUIRE((box.pitch[box.order[1]] | box.pitch[box.order[2]] | box.footprint) % width == 0);
      }
    }
  }
}

TEST_CASE("the model gives every benchmark problem a specialised kernel of our own") {
  const core::device_info device = core::read_device_file(device_file("h100"));
  const std::string path = source_path("benchmarks/workloads/gemm.txt");
  for (const auto& [line, task] : wn::tuning::parse_workload(core::read_file(path), path)) {
    INFO(line);
    CHECK(core::ranked_solutions(*task, device).front().solver->sort == wn::kernel_sort::specialised);
  }
}

TEST_CASE("with the batch on the fastest axis, the model does not choose the shortest runs") {
  const auto ranking = wn::candidates(described("h100", {.use_tables = false}),
                                      "gemm type=f64 m=20 n=7 k=10 batch=20898 a_strides=1,208980,20898 "
                                      "b_strides=1,146286,20898 c_strides=1,146286,20898");
  CHECK_THAT(ranking.front().name, !ContainsSubstring("group=1,") && !ContainsSubstring("group=2,"));
}

TEST_CASE("a sample of every specialised gemm kernel compiles for each architecture") {
  const auto [file, architecture] =
      GENERATE(table<std::string, int>({{"t4", 75}, {"a100", 80}, {"h100", 90}, {"l40", 120}}));
  core::device_info device = core::read_device_file(device_file(file));
  device.architecture = architecture;

  std::vector<core::specialisation> sample;
  std::set<std::string_view> solvers;
  const auto add = [&](const core::solution& each) {
    sample.push_back(std::get<core::specialisation>(each.steps.launches.front().source));
    solvers.insert(each.solver->name);
  };
  for (const char* line :
       {"gemm type=f32 m=23 n=23 k=23 batch=1e5 trans=tn", "gemm type=f64 m=24 n=20 k=13 batch=1e5",
        "gemm type=f64 m=8 n=8 k=1e6 batch=2 trans=tn", "gemm type=f32 m=300 n=200 k=100 batch=50"}) {
    std::set<const core::solver*> seen;
    for (const core::solution& each : core::ranked_solutions(*parse_problem(line), device)) {
      if (each.solver->sort == wn::kernel_sort::specialised && seen.insert(each.solver).second) add(each);
    }
  }
  random_gemm random(architecture);
  for (int i = 0; i < 4; ++i) {
    const auto task = random.problem();
    for (const std::string& pin : random.pins(*task, device, 2)) add(core::pinned_solution(*task, device, pin));
  }

  std::vector<core::kernel_binary> binaries(sample.size());
  wn::core::in_parallel(sample.size(), [&](std::size_t i) { binaries[i] = core::compile(sample[i], device.code()); });
  for (const core::kernel_binary& binary : binaries) CHECK((!binary.code.empty() && binary.registers > 0));
  CHECK(core::join(solvers, " ") == (architecture < 80    ? "large staged"
                                     : architecture < 100 ? "large large_wide mma staged"
                                                          : "large mma staged"));
}

}  // namespace
}  // namespace test
