#include "tuning/tune_command.hpp"

#include "tuning/command.hpp"
#include "tuning/fit_command.hpp"
#include "tuning/precompile.hpp"
#include "tuning/table_check.hpp"
#include "tuning/tune_workload.hpp"

namespace warpnest::tuning {
namespace {

constexpr double default_workload_seconds = 285;

void list(const context& ctx, const listed_problem& problem) {
  std::cout << problem.task->key().line << '\n';
  for (const candidate& each : core::list_candidates(*ctx.state().runtime, *problem.task)) {
    std::cout << core::formatted("  {:.2f} us  {}\n", each.estimated_microseconds, each.name);
  }
}

deadline after(double seconds) {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(static_cast<long long>(1e3 * seconds));
}

}  // namespace

int tune_command(int argc, char** argv, const ops::operation_list& known, const rig& on) {
  command line(
      "warpnest-tune",
      "Finds the fastest kernel for each problem, and saves it in this GPU's tuning table. Without problems, it "
      "tunes common sizes for up to five minutes.");
  CLI::App& app = line.app;
  app.set_version_flag("--version", WARPNEST_VERSION);
  campaign_options options;
  options.on = on;
  std::string device_file;
  double budget = 0;
  app.add_option("--out", options.out, "The table's folder, in place of WARPNEST_CONFIG_DIR")->type_name("DIR");
  const CLI::Option* few =
      app.add_option("--candidates", options.search.candidates, "How many of the model's favourites to try")
          ->check(CLI::Range(1, 100000))
          ->capture_default_str();
  app.add_option("--timeout", options.search.timeout_seconds, "Seconds before a candidate counts as hung")
      ->check(CLI::Range(0.1, 1e5))
      ->capture_default_str();
  CLI::Option* limited = app.add_option("--budget", budget, "Stop after this many seconds; the next run goes on")
                             ->type_name("SECONDS")
                             ->check(CLI::Range(0.1, 1e7));
  CLI::Option* forcing = app.add_flag("--force", "Also tune the problems that the table already has");
  CLI::Option* json =
      app.add_option("--json", options.json_file, "Also write every candidate's time here")->type_name("FILE");
  CLI::Option* checking = app.add_flag("--check", "Time the table's entries again, and list the stale or beaten ones");
  CLI::Option* explaining = app.add_flag("--explain", "Show the launch that the library would choose, and why");
  CLI::Option* listing = app.add_flag("--list", "Show every candidate, with the model's estimate");
  CLI::Option* precompiling = app.add_flag("--precompile", "Fill the kernel cache with every candidate");
  CLI::Option* describing = app.add_flag("--describe", "Print a device file for this GPU");
  CLI::Option* fitting = app.add_flag("--fit", "Fit the launch model to this GPU, for every size; takes five minutes");
  fitting->excludes(checking, explaining, listing, precompiling, describing, forcing);
  checking->excludes(explaining, listing, precompiling, describing, forcing);
  explaining->excludes(listing, precompiling, describing);
  listing->excludes(precompiling, describing);
  precompiling->excludes(describing);
  for (CLI::Option* untimed : {explaining, listing, precompiling, describing})
    untimed->excludes(json, limited, forcing);
  app.add_option("--device-file", device_file,
                 "Explain, list, precompile, check or fit for a described GPU; needs no GPU")
      ->type_name("FILE")
      ->excludes(describing);

  return line.run(argc, argv, [&] {
    if (*describing) {
      std::cout << core::describe(context().state().runtime->device, "Read from a card by warpnest-tune --describe.");
      return true;
    }
    if (*limited) options.end = after(budget);
    if (*fitting && !device_file.empty()) {
      fit_described(device_file, options, known);
      return true;
    }
    if (*fitting) {
      if (!*limited) options.end = after(fit_timing_seconds);
      return fit_on_gpu(line.names_problems() ? line.problems(known) : fit_workload(), options, known);
    }
    if (*json && !device_file.empty())
      core::refuse("--json excludes --device-file, since a described GPU cannot be timed");
    if (*checking)
      return check_table(line.names_problems() ? std::optional(line.problems(known)) : std::nullopt, options,
                         device_file, known);
    const bool is_default = !line.names_problems() && !*explaining && !*listing;
    const workload problems = is_default ? default_workload() : line.problems(known);
    if (!*explaining && !*listing && !*precompiling) {
      if (!device_file.empty())
        core::refuse("a described GPU cannot be tuned; add --explain, --list, --precompile or --check");
      if (is_default && !*limited) options.end = after(default_workload_seconds);
      return tune_workload(problems, options, static_cast<bool>(*forcing));
    }
    const context_options settings{.config_dir = options.out};
    const context ctx = device_file.empty() ? context(settings) : context::described(device_file, settings);
    if (*precompiling) {
      const std::size_t kernels = precompile(ctx, problems, *few ? std::optional(options.search) : std::nullopt);
      std::cout << core::formatted("{} kernels for {} are in {}\n", kernels, ctx.name(),
                                   ctx.state().runtime->options.cache_dir.string());
    }
    for (const listed_problem& problem : problems) {
      if (*explaining) std::cout << core::explain(ctx.state().plan(problem.task)->report());
      if (*listing) list(ctx, problem);
    }
    return true;
  });
}

}  // namespace warpnest::tuning
