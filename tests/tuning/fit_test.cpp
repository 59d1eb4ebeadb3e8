#include "tuning/fit.hpp"

#include <catch2/catch_approx.hpp>

#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "tests/support/support.hpp"
#include "tuning/least_squares.hpp"
#include "tuning/time_export.hpp"

namespace test {
namespace {

namespace core = wn::core;
namespace tuning = wn::tuning;

core::device_info h100() { return core::read_device_file(device_file("h100")); }

/// The first of the problems that were timed on an H100.
core::json measured(std::size_t count, const std::string& file = "tests/fixtures/timings-h100.json") {
  core::json results = tuning::read_export(source_path(file), h100());
  results.erase(results.begin() + static_cast<std::ptrdiff_t>(count), results.end());
  return results;
}

TEST_CASE("least squares finds the line through known points") {
  tuning::least_squares system(2);
  for (const auto& [x, y] : {std::pair{0.0, 1.0}, {1.0, 3.0}, {2.0, 4.0}}) system.add({{0, 1}, {1, x}}, y, 1);
  const std::vector<double> line = system.solve(1e-12);
  CHECK(line[0] == Catch::Approx(7.0 / 6));
  CHECK(line[1] == Catch::Approx(1.5));
}

TEST_CASE("the built-in model ranks the times that were measured on an H100") {
  const auto [file, mean, least] = GENERATE(table<std::string, double, double>(
      {{"tests/fixtures/timings-h100.json", 0.975, 0.74}, {"benchmarks/results/unseen-sizes-h100.json", 0.963, 0.75}}));
  const std::vector<tuning::timed_problem> problems = tuning::timed_problems(measured(140, file), h100());
  REQUIRE(problems.size() == 140);
  const tuning::ranking_quality quality = tuning::quality_of(problems, h100());
  CHECK(quality.mean_share >= mean);
  CHECK(quality.least_share >= least);
}

TEST_CASE("a fit learns a GPU whose costs are not the model's") {
  core::device_info other = h100();
  auto truth = std::make_shared<core::coefficients>(*other.model);
  truth->machine.round_trip_cycles *= 3;
  truth->machine.instructions_per_sm_cycle /= 3;
  other.model = truth;
  std::vector<tuning::timed_problem> problems = tuning::timed_problems(measured(21), h100());
  for (tuning::timed_problem& problem : problems) {
    for (tuning::timed_recipe& each : problem) each.microseconds = core::estimate_microseconds(other, each.steps, 0);
  }
  core::device_info fitted = h100();
  fitted.model = std::make_shared<core::coefficients>(tuning::fit(std::span(problems).first(14), h100()));

  const std::span<const tuning::timed_problem> unseen = std::span(problems).last(7);
  const auto worst_error = [&](const core::device_info& device) {
    double worst = 0;
    for (const tuning::timed_problem& problem : unseen)
      worst = std::max(worst, std::abs(std::log(core::estimate_microseconds(device, problem[0].steps, 0) /
                                                problem[0].microseconds)));
    return worst;
  };
  CHECK(worst_error(fitted) < worst_error(h100()) / 3);
  CHECK(tuning::quality_of(unseen, fitted).mean_share >= tuning::quality_of(unseen, h100()).mean_share);
}

TEST_CASE("a fit that ranks its held-out problems worse than the built-in model is not saved") {
  // The held-out problems take just what the built-in model says, and the others the reverse.
  core::json results = core::json::array();
  for (int i = 0; i < 10; ++i) {
    const std::string line = core::formatted("gemm type=f32 m=8 n=8 k={} batch=1e4", 8 + i);
    core::json candidates = core::json::array();
    for (const wn::candidate& each : wn::candidates(described("h100"), line)) {
      const double time = each.estimated_microseconds;
      candidates.push_back({{"kernel", each.name}, {"microseconds", i % 5 == 4 ? time : 100 / time}});
    }
    results.push_back({{"problem", line}, {"candidates", candidates}});
  }
  const temporary_folder times, out;
  const std::string path = times.write("times.json", core::json{{"device", h100().name}, {"results", results}}.dump());
  const program_result run = run_program(
      "warpnest-tune", {"--fit", "--device-file", device_file("h100"), "--json", path, "--out", out.path()});
  CHECK(run.status == 0);
  CHECK_THAT(run.output, ContainsSubstring("not saved"));
  CHECK(out.files().empty());
}

TEST_CASE("warpnest-tune --fit measures the ceilings, resumes from its export, and saves a model that plans use") {
  const temporary_folder folder, times;
  std::string lines;
  for (int i = 0; i < 10; ++i) lines += core::formatted("gemm type=f32 m=8 n=8 k=8 batch={}\n", 11 + i);
  const auto fit = [&](const std::string& workload) {
    return run_program("warpnest-tune-simulated", {"--fit", "--workload", times.write("problems.txt", workload),
                                                   "--json", times.path() / "times.json", "--out", folder.path()});
  };
  const program_result too_few = fit(lines.substr(0, lines.find('\n')));
  CHECK(too_few.status == 2);
  CHECK_THAT(too_few.output, ContainsSubstring("at least 10 problems, but has 1"));

  const scoped_variable stalls("TROUBLE_AT", "batch=11 ");  // If it were timed again.
  const program_result run = fit(lines);
  INFO(run.output);
  REQUIRE(run.status == 0);
  const wn::context t4 = described("t4", {.config_dir = folder.path()});
  CHECK(wn::plan(t4, "gemm type=f32 m=8 n=8 k=8", {.pin = "plain"}).report().model ==
        folder.path() / "tesla-t4-40sm.model.json");
  const core::device_info& device = t4.state().runtime->device;
  CHECK(device.lanes(core::arithmetic_unit::fp64) == 4);
  CHECK(device.model->machine.sustained_share_of_peak * device.memory_gb_per_s == Catch::Approx(280));
}

}  // namespace
}  // namespace test
