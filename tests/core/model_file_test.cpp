/// The launch model's file, and the estimates that it gives on every described GPU.
#include <catch2/catch_approx.hpp>
#include <set>

#include "host/jit/kernel_cache.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/parallel.hpp"
#include "host/tables/model_files.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;

constexpr const char* product = "gemm type=f64 m=8 n=8 k=8 batch=1000";

TEST_CASE("the general model prices just the events that the solvers count, and is written as it is read") {
  const core::coefficients& model = *core::general_model();
  const std::string text = core::format_model(model);
  CHECK(core::format_model(core::parse_model(text, "its text", {}, true)) == text);

  std::set<std::string> priced, families, counted;
  for (const auto& [event, price] : model.events) {
    priced.insert(event);
    families.insert(event.substr(0, event.find('.')));
  }
  for (const auto& file : std::filesystem::recursive_directory_iterator(source_path("host"))) {
    const std::string source = file.is_regular_file() ? core::read_file(file) : "";
    for (const std::string_view word : core::split(source, '"')) {
      const std::size_t dot = word.find('.');
      const bool is_name = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string_view::npos;
      if (is_name && dot != std::string_view::npos && families.contains(std::string(word.substr(0, dot))))
        counted.emplace(word);
    }
  }
  CHECK(counted == priced);
}

TEST_CASE("a model beside the table serves that GPU's plans, with or without tables") {
  const temporary_folder folder;
  const captured_warnings warnings;
  const wn::context_options options{.use_tables = GENERATE(false, true), .config_dir = folder.path()};
  const auto report = [&](const char* gpu_name) {
    return wn::plan(described(gpu_name, options), product, {.pin = "plain"}).report();
  };
  const wn::plan_report before = report("l40");
  CHECK(before.model == "the built-in configs/models/general.json");

  // It may lack names, have others from a later version, and use any letter case.
  const std::string path = folder.write("nvidia-l40-142sm.model.json", R"({"Model_Format": 1, "source": "A test.",
      "LAUNCH_MICROSECONDS": 101.3, "later": 1, "events": [{"event": "later.kernel.step", "instructions": 2}]})");
  const double added = 101.3 - core::general_model()->machine.launch_microseconds;
  CHECK(report("l40").kernel.estimated_microseconds == Catch::Approx(before.kernel.estimated_microseconds + added));
  CHECK_THAT(core::explain(report("l40")), ContainsSubstring("model      " + path + "\n"));
  CHECK(report("t4").model == before.model);
  CHECK(warnings.text().empty());
}

TEST_CASE("a bad model gets one warning with its line, and the built-in one serves") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"{\n oops", ":2: this is not JSON"},
       {R"({"model_format": 2, "source": ""})", "is not 1"},
       {"{\"model_format\": 1, \"source\": \"\",\n\"round_trip_cycles\": 1e300}", ":2: this is not a launch model"},
       {"{\"model_format\": 1, \"source\": \"\", \"events\": [\n{\"event\": \"thin.fma\", \"bytes\": -1}]}",
        ":2: \"bytes\" is -1"}}));
  const temporary_folder folder;
  const captured_warnings warnings;
  folder.write("nvidia-l40-142sm.model.json", text);
  for (int time = 0; time < 2; ++time)
    CHECK(wn::plan(described("l40", {.config_dir = folder.path()}), product, {.pin = "plain"}).report().model ==
          core::general_model()->origin);
  CHECK_THAT(warnings.text(), ContainsSubstring(cause));
  CHECK(count_of(warnings.text(), "warning") == 1);
}

std::vector<core::device_info> every_described_gpu() {
  std::vector<core::device_info> all;
  for (const auto& file : std::filesystem::directory_iterator(source_path("configs/devices")))
    all.push_back(core::read_device_file(file));
  return all;
}

wn::tuning::workload workload_of(const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) text += core::read_file(source_path(file));
  return wn::tuning::parse_workload(text, "the workloads");
}

TEST_CASE("no estimate is below the problem's floor, on any described GPU") {
  const wn::tuning::workload problems = workload_of({"tests/volta.txt", "benchmarks/workloads/demo.txt"});
  for (const core::device_info& device : every_described_gpu()) {
    for (const auto& [line, task] : problems) {
      INFO(line << " on " << device.name);
      const core::least_work work = task->work();
      const double lanes = work.precision == wn::dtype::f64 ? 2 * device.fp64_lanes_per_sm : device.fp32_lanes_per_sm;
      const double floor = std::max(work.bytes > device.l2_bytes ? work.bytes / device.memory_gb_per_s / 1e3 : 0,
                                    work.flops / 2 / lanes / device.sm_count / device.clock_mhz);
      CHECK(std::ranges::min(core::ranked_solutions(*task, device), {}, &core::solution::microseconds).microseconds >=
            floor);
    }
  }
}

TEST_CASE("a GPU with little FP64 is charged for the arithmetic of every kernel") {
  const core::device_info device = core::read_device_file(device_file(GENERATE("t4", "l40", "rtx4090", "rtx5090")));
  for (const char* line :
       {"gemm type=f64 m=32 n=32 k=32 batch=1e4", "contract type=f64 spec=eij,ejk->eik e=1e4 i=24 j=24 k=24",
        "spectral op=laplacian type=f64 n=8 elements=4000"}) {
    const auto task = wn::ops::parse_problem(line);
    for (const core::solution& each : core::ranked_solutions(*task, device)) {
      INFO(line << " with " << each.name());
      // The counts must reach the floor by themselves, before it is applied.
      CHECK(core::estimate_microseconds(device, each.steps, 0) >= 0.9 * core::floor_microseconds(device, task->work()));
    }
  }
}

TEST_CASE("measured rates never make a table's kernel illegal") {
  const temporary_folder folder;
  folder.write("nvidia-h100-80gb-hbm3-132sm.model.json",
               R"({"model_format": 1, "source": "", "fp64_lanes_per_sm": 2, "fp64_tensor_lanes_per_sm": 2})");
  const auto all =
      wn::candidates(described("h100", {.config_dir = folder.path()}), "gemm type=f32 m=1024 n=1024 k=1024");
  CHECK(!all.front().name.starts_with("large_wide"));
  CHECK(std::ranges::any_of(all, [](const wn::candidate& each) { return each.name.starts_with("large_wide"); }));
}

TEST_CASE("tf32x3 goes to the tensor cores only where they are faster than three times the FP32 units") {
  const auto choice = [](const char* gpu_name) {
    return wn::candidates(described(gpu_name, {.allow_vendor = false}),
                          "gemm type=f32 m=4096 n=4096 k=4096 precision=tf32x3")
        .front()
        .name;
  };
  CHECK(choice("b200").starts_with("large_mma:"));
  CHECK(choice("l40").starts_with("large:"));
}

void check_spills(const wn::tuning::workload& problems, const std::vector<core::device_info>& devices) {
  constexpr int most_spilled_bytes = 128;
  struct kernel {
    std::string name;
    core::specialisation source;
    core::code_target target;
    int spilled_bytes = 0;
  };
  std::vector<kernel> kernels;
  for (const core::device_info& device : devices) {
    if (device.architecture < 75 && CUDART_VERSION >= 13000) continue;  // CUDA 13 has dropped Volta.
    for (const auto& [line, task] : problems) {
      const std::vector<core::solution> ranking = core::ranked_solutions(*task, device);
      for (const core::launch_spec& spec : ranking.front().steps.launches) {
        if (const auto* source = std::get_if<core::specialisation>(&spec.source))
          kernels.push_back(
              {core::formatted("{} on {} with {}", line, device.name, ranking.front().name()), *source, device.code()});
      }
    }
  }
  const std::filesystem::path cache = core::read_settings({}).cache_dir;
  wn::core::in_parallel(kernels.size(), [&](std::size_t i) {
    kernels[i].spilled_bytes = core::cached_binary(cache, kernels[i].source, kernels[i].target).spilled_bytes;
  });
  for (const kernel& each : kernels) {
    INFO(each.name);
    CHECK(each.spilled_bytes <= most_spilled_bytes);
  }
}

TEST_CASE("the model's choice spills little, on any described GPU") {
  check_spills(workload_of({"benchmarks/workloads/demo.txt"}), every_described_gpu());
}

// It compiles some 1500 kernels, so it runs only when asked for.
TEST_CASE("the model's choice spills little for every benchmark", "[.][spills]") {
  std::vector<std::string> files;
  for (const auto& file : std::filesystem::directory_iterator(source_path("benchmarks/workloads")))
    files.push_back("benchmarks/workloads/" + file.path().filename().string());
  check_spills(workload_of(files), every_described_gpu());
}

TEST_CASE("a GPU newer than NVRTC gets machine code of an earlier minor version, or else PTX") {
  const std::vector known{70, 75, 80, 86, 89, 90, 100, 101, 120};  // Those of CUDA 12.8.
  using target = core::code_target;
  CHECK(core::nearest_target({90}, known) == target{90});
  CHECK(core::nearest_target({103}, known) == target{100});
  CHECK(core::nearest_target({121}, known) == target{120});
  CHECK(core::nearest_target({110}, known) == target{100, true});
  CHECK(core::nearest_target({80, true}, known) == target{80, true});

  core::device_info future = core::read_device_file(device_file("b200"));
  future.architecture = 990;
  const temporary_folder folder;
  const wn::plan plan(wn::context::described(folder.write("gpu.json", core::describe(future, ""))), product,
                      {.pin = "staged"});
  CHECK(plan.report().launches.at(0).registers > 0);
}

}  // namespace
}  // namespace test
