
#include "benchmarks/measure.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "tuning/ceilings.hpp"
#include "tuning/command.hpp"

namespace warpnest::bench {
namespace {

using core::formatted;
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

json to_json(const tuning::ceilings& most) {
  return {{"copy_gb_per_s", rounded(most.copy_gb_per_s)},
          {"read_gb_per_s", rounded(most.read_gb_per_s)},
          {"fp32_tflops", rounded(most.fp32_tflops)},
          {"fp64_tflops", rounded(most.fp64_tflops)},
          {"fp64_matrix_tflops", rounded(most.fp64_matrix_tflops)},
          {"tf32_tflops", rounded(most.tf32_tflops)},
          {"f16_tflops", rounded(most.f16_tflops)},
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

void print(const std::string& device, const tuning::ceilings& most) {
  std::cout << formatted(
      "{}: copy {:.0f} GB/s, read {:.0f} GB/s, FP32 {:.1f} TFLOP/s, FP64 {:.1f}, FP64 matrix {:.1f}, TF32 {:.1f}, "
      "FP16 {:.1f}, empty kernel {:.2f} us\n",
      device, most.copy_gb_per_s, most.read_gb_per_s, most.fp32_tflops, most.fp64_tflops, most.fp64_matrix_tflops,
      most.tf32_tflops, most.f16_tflops, most.empty_kernel_microseconds);
}

void print(const timing& row, double floor, const std::string& remark) {
  if (!row.microseconds) {
    std::cout << formatted("  {:9}{}\n", row.name, row.failure);
    return;
  }
  std::cout << formatted("  {:9}{:11.2f} us{:7.1f}% of the limit{}\n", row.name, *row.microseconds,
                         100 * floor / *row.microseconds, remark);
}

void print(const std::string& line, const result& measured, double floor, bool explain) {
  tuning::clear_progress();
  std::cout << '\n' << (explain ? core::explain(measured.plan) : line + '\n');
  for (const timing& peer : measured.peers) print(peer, floor, "");
  print(measured.ours, floor,
        formatted(", every element checked{}",
                  measured.plan.kernel.sort == kernel_sort::vendor ? ", on a vendor's kernel" : ""));
  std::cout.flush();
}

bool benchmark(const tuning::workload& problems, const options& given) {
  // A pin may name a cuBLAS kernel without --allow-vendor.
  const context gpu({.use_tables = !given.no_tables, .allow_vendor = given.allow_vendor || !given.plan.pin.empty()});
  for (const tuning::listed_problem& problem : problems) {
    if (!given.plan.pin.empty()) core::pinned_solution(*problem.task, gpu.state().runtime->device, given.plan.pin);
  }
  const tuning::ceilings most = tuning::measure_ceilings(gpu);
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
