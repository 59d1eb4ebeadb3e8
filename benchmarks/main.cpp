#include <iomanip>

#include "benchmarks/ceilings.hpp"
#include "benchmarks/measure.hpp"
#include "host/core/context_state.hpp"
#include "host/core/files.hpp"
#include "host/core/json.hpp"
#include "tuning/command.hpp"

namespace warpnest::bench {
namespace {

using core::cat;
using core::fixed;
using core::json;

struct options {
  plan_options plan;
  bool no_tables = false;
  bool no_peers = false;
  bool allow_vendor = false;
  bool explain = false;
  std::string json_file;
};

json rounded(std::optional<double> value) { return value ? json(std::round(*value * 1000) / 1000) : json(); }

json to_json(const ceilings& most) {
  return {{"copy_gb_per_s", rounded(most.copy_gb_per_s)},
          {"read_gb_per_s", rounded(most.read_gb_per_s)},
          {"fp32_tflops", rounded(most.fp32_tflops)},
          {"fp64_tflops", rounded(most.fp64_tflops)},
          {"fp64_matrix_tflops", rounded(most.fp64_matrix_tflops)},
          {"tf32_tflops", rounded(most.tf32_tflops)},
          {"empty_kernel_microseconds", rounded(most.empty_kernel_microseconds)}};
}

json to_json(const std::string& line, const result& measured, double floor) {
  json peers = json::object();
  for (const timing& peer : measured.peers) peers[peer.name] = rounded(peer.microseconds);
  return {{"problem", line},
          {"microseconds", rounded(measured.ours.microseconds)},
          {"floor_microseconds", rounded(floor)},
          {"correct", measured.ours.failure.empty()},
          {"kernel", measured.plan.kernel.name},
          {"vendor", measured.plan.kernel.sort == kernel_sort::vendor},
          {"chosen_by", to_string(measured.plan.chosen_by)},
          {"workspace_bytes", measured.plan.workspace_bytes},
          {"peers", peers}};
}

void print(const std::string& device, const ceilings& most) {
  std::cout << cat(device, ": copy ", fixed(most.copy_gb_per_s, 0), " GB/s, read ", fixed(most.read_gb_per_s, 0),
                   " GB/s, FP32 ", fixed(most.fp32_tflops, 1), " TFLOP/s, FP64 ", fixed(most.fp64_tflops, 1),
                   ", FP64 matrix ", fixed(most.fp64_matrix_tflops, 1), ", TF32 ", fixed(most.tf32_tflops, 1),
                   ", empty kernel ", fixed(most.empty_kernel_microseconds, 2), " us\n");
}

void print(const timing& row, double floor, const std::string& remark) {
  std::cout << "  " << std::left << std::setw(9) << row.name << std::right;
  if (!row.microseconds) {
    std::cout << row.failure << '\n';
    return;
  }
  std::cout << std::setw(11) << fixed(*row.microseconds, 2) << " us" << std::setw(7)
            << fixed(100 * floor / *row.microseconds, 1) << "% of the limit" << remark << '\n';
}

void print(const std::string& line, const result& measured, double floor, bool explain) {
  tuning::clear_progress();
  std::cout << '\n' << (explain ? core::explain(measured.plan) : line + '\n');
  for (const timing& peer : measured.peers) print(peer, floor, "");
  print(
      measured.ours, floor,
      cat(", every element checked", measured.plan.kernel.sort == kernel_sort::vendor ? ", on a vendor's kernel" : ""));
  std::cout.flush();
}

bool benchmark(const tuning::workload& problems, const options& given) {
  // A pin is wish enough for a vendor's kernel.
  const context gpu({.use_tables = !given.no_tables, .allow_vendor = given.allow_vendor || !given.plan.pin.empty()});
  for (const tuning::listed_problem& problem : problems) {
    if (!given.plan.pin.empty()) core::pinned_design(*problem.task, gpu.state().where->device, given.plan.pin);
  }
  const ceilings most = measure_ceilings(gpu);
  print(gpu.name(), most);

  json file{{"device", gpu.name()},
            {"toolkit", core::toolkit_version()},
            {"ceilings", to_json(most)},
            {"results", json::array()}};
  if (!given.json_file.empty()) core::remove_abandoned_drafts(given.json_file);
  bool all_right = true;
  for (const tuning::listed_problem& problem : problems) {
    tuning::show_progress(file["results"].size(), problems.size(), problem.line);
    const result measured = measure(gpu, problem, given.plan, !given.no_peers);
    const double floor = most.floor_microseconds(problem.task->work());
    print(problem.line, measured, floor, given.explain);
    file["results"].push_back(to_json(problem.line, measured, floor));
    if (!given.json_file.empty()) core::replace_file(given.json_file, file.dump(1) + '\n');
    all_right = all_right && measured.ours.failure.empty();
  }
  return all_right;
}

}  // namespace
}  // namespace warpnest::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a mistake in the options below can throw.
  warpnest::tuning::command line("warpnest-bench", "Checks and times warpnest against the GPU's limits and its peers.");
  warpnest::bench::options given;
  line.app.add_flag("--no-tables", given.no_tables, "Leave every choice to the launch model");
  line.app.add_flag("--no-peers", given.no_peers, "Check and time warpnest alone");
  line.app.add_option("--pin", given.plan.pin, "Run this candidate")->type_name("CANDIDATE");
  line.app.add_flag("--allow-vendor", given.allow_vendor, "Let plans choose cuBLAS, as they may in a user's program");
  line.app.add_flag("--explain", given.explain, "Show each launch and its reason");
  line.app.add_option("--json", given.json_file, "Write the results here")->type_name("FILE");
  return line.run(argc, argv, [&] { return warpnest::bench::benchmark(line.problems(), given); });
}
