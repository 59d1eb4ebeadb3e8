#include "tuning/fit_command.hpp"

#include <cmath>
#include <iostream>

#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "host/tables/model_files.hpp"
#include "tuning/fit.hpp"
#include "tuning/time_export.hpp"

namespace warpnest::tuning {
namespace {

using core::formatted;
using core::json;

/// Every fifth problem is kept from the fit, to judge it on.
constexpr std::size_t held_out_every = 5, least_problems = 2 * held_out_every;

/// The device with a model that has its measured ceilings. The units' rates are powers of two, and are taken relative
/// to that of FP32, since the clock under load is not the one that the GPU reports.
core::device_info with_ceilings(core::device_info device, const campaign_options& options) {
  auto model = std::make_shared<core::coefficients>(*device.model);
  const auto measure = [&](const worker_link& link) {
    const ceilings most = options.on.ceilings(options.on.open({.use_tables = false}));
    link.report({std::max(most.copy_gb_per_s, most.read_gb_per_s), most.fp32_tflops, most.fp64_tflops,
                 most.fp64_matrix_tflops});
  };
  const worker_end end = run_in_worker(measure, [&](const json& found) {
    const auto [bandwidth, fp32, fp64, fp64_tensor] = found.get<std::array<double, 4>>();
    std::cout << formatted(
        "{} moves {:.0f} GB/s, and does {:.1f} TFLOP/s in FP32, {:.2f} in FP64 and {:.2f} on FP64 tensor cores\n",
        device.name, bandwidth, fp32, fp64, fp64_tensor);
    const auto lanes = [per_tflops = device.fp32_lanes_per_sm / fp32](double tflops) {
      return tflops > 0 ? 1 << std::max(0L, std::lround(std::log2(tflops * per_tflops))) : 0;
    };
    // A build for an older architecture has only its slower mma instructions, but specialised kernels have them all.
    const int known_gain = device.fp64_tensor_lanes_per_sm / device.fp64_lanes_per_sm;
    model->lanes = {lanes(fp64), std::max(lanes(fp64_tensor), known_gain * lanes(fp64))};
    model->machine.sustained_share_of_peak = bandwidth / device.memory_gb_per_s;
  });
  if (!end.cause.empty()) throw std::runtime_error("could not measure the GPU's ceilings: " + end.cause);
  device.model = std::move(model);
  return device;
}

void fit_and_save(const json& results, core::device_info device, const std::filesystem::path& path,
                  const ops::operation_list& known) {
  std::vector<timed_problem> all = timed_problems(results, device, known), fitted_to, held_out;
  if (all.size() < least_problems)
    core::refuse("a fit needs the times of at least {} problems, but has {}", least_problems, all.size());
  std::size_t launches = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_held_out = i % held_out_every == held_out_every - 1;
    launches += is_held_out ? 0 : all[i].size();
    (is_held_out ? held_out : fitted_to).push_back(std::move(all[i]));
  }
  auto model = std::make_shared<core::coefficients>(fit(fitted_to, device));
  model->source = formatted("Fitted by warpnest-tune --fit to {} candidates of {} problems on {}.", launches,
                            fitted_to.size(), device.name);

  device.model = core::built_in_model(device);
  const ranking_quality before = quality_of(held_out, device);
  device.model = model;
  const ranking_quality after = quality_of(held_out, device);
  std::cout << formatted(
      "{}\nOn {} other problems its choices reach {:.3f} of the tuned speed, and {:.2f} at worst. The built-in model's "
      "reach {:.3f} and {:.2f}.\n",
      model->source, held_out.size(), after.mean_share, after.least_share, before.mean_share, before.least_share);
  if (after.mean_share < before.mean_share) {
    std::cout << "It is no better, so it is not saved\n";
    return;
  }
  core::replace_file(path, core::format_model(*model), true);
  std::cout << formatted("It is saved in {}, for every later plan that takes its tables from that folder\n",
                         path.string());
}

}  // namespace

bool fit_on_gpu(const workload& problems, const campaign_options& options, const ops::operation_list& known) {
  const campaign workers(options);
  core::device_info device = workers.device();
  const std::filesystem::path table = core::table_path(workers.settings(), device);
  core::open_for_merging(table, device);  // Finds a folder that cannot be written before any time is spent.
  json results = time_export(options.json_file, device).results();
  std::vector<job> jobs;
  for (const listed_problem& each : problems) {
    const auto is_this = [&](const json& result) { return result["problem"] == each.line; };
    if (!each.task->is_empty() && std::none_of(results.begin(), results.end(), is_this)) jobs.push_back({each, {}});
  }
  device.model = core::built_in_model(device);
  device = with_ceilings(device, options);
  const campaign_end end =
      workers.run(jobs, {}, [&](std::size_t /*job*/, const json& result) { results.push_back(result); });
  fit_and_save(results, device, core::model_path(table), known);
  return end.failed == 0;
}

void fit_described(const std::string& device_file, const campaign_options& options, const ops::operation_list& known) {
  if (options.json_file.empty())
    core::refuse("a described GPU cannot be timed; give --json the times of an earlier run");
  core::device_info device = core::read_device_file(device_file);
  device.model = core::built_in_model(device);
  const std::filesystem::path table = core::table_path(core::read_settings({.config_dir = options.out}), device);
  fit_and_save(read_export(options.json_file, device), device, core::model_path(table), known);
}

}  // namespace warpnest::tuning
