/// Implements `tuning::tune`: the tuner's search, with the caller's work as its test bed.
#include <chrono>

#include "host/plan/call_checker.hpp"
#include "host/support/capture.hpp"
#include "host/support/text.hpp"
#include "tuning/saved_array.hpp"
#include "tuning/search.hpp"
#include "tuning/timer.hpp"
#include "warpnest/tuning.hpp"

namespace warpnest::tuning {
namespace {

using shared_problem = std::shared_ptr<const core::problem>;

/// In microseconds.
constexpr double least_hold = 100, most_hold = 5000;

class callers_work {
 public:
  callers_work(const context& gpu, const std::function<void()>& work, const tune_options& options)
      : gpu_(gpu), work_(work), options_(options) {
    for (const written_array& each : options.writes) {
      if (each.shape.size() == 0) continue;
      if (each.data == nullptr || core::memory_at(each.data).devicePointer != each.data)
        core::refuse("tune: an array of writes is not in the GPU's memory; put host memory back with reset");
      saved_.emplace_back(gpu, each);
    }
  }

  /// Runs the work once with the current launches, to find its named kernels and record its expected results.
  std::vector<shared_problem> named_problems() {
    std::vector<shared_problem> found;
    const core::plan_override observer([&](const core::runtime& rt, const shared_problem& task) -> core::shared_plan {
      const auto is_same = [&](const shared_problem& other) { return other->key().line == task->key().line; };
      if (is_ours(rt, *task) && core::problem_line(task->key().line).has("name") &&
          std::ranges::none_of(found, is_same))
        found.push_back(task);
      return nullptr;
    });
    reset();
    work_();
    gpu_.wait();
    for (saved_array& each : saved_) each.keep_as_expected();
    return found;
  }

  [[nodiscard]] test_bed bed() {
    return {[this](const core::shared_plan& plan) { return check(plan); },
            [this](const core::shared_plan& plan) { return stopwatch(plan); }};
  }

  void reset() {
    for (saved_array& each : saved_) each.restore();
    if (options_.reset) options_.reset();
    gpu_.wait();
  }

 private:
  [[nodiscard]] bool is_ours(const core::runtime& rt, const core::problem& task) const {
    return &rt == gpu_.state().runtime.get() && task.op().is_callers_own;
  }

  /// Returns what the work threw, or nothing.
  std::string run_with(const core::shared_plan& plan) const {
    const std::string& line = plan->report().problem;
    bool was_used = false, has_namesake = false;
    const core::plan_override candidate([&](const core::runtime& rt, const shared_problem& task) -> core::shared_plan {
      if (!is_ours(rt, *task) || task->key().line != line) return nullptr;
      const bool is_this_kernel = task->has_kernels_of(plan->task());
      (is_this_kernel ? was_used : has_namesake) = true;
      return is_this_kernel ? plan : nullptr;
    });
    try {
      work_();
    } catch (const std::exception& cause) {
      return core::formatted("the work threw: {}", cause.what());
    }
    if (has_namesake) core::refuse("tune: two different kernels are both \"{}\"; give each its own name", line);
    if (!was_used)
      core::refuse("tune: the work must call \"{}\" each time that it runs, and did so only at first", line);
    return {};
  }

  /// If results cannot be checked, a `launch_for` kernel must keep its block size, and a grid that has a thread for
  /// each item must keep that too. Kernels are often written for one block size, or have no grid-stride loop.
  [[nodiscard]] bool is_too_bold(const core::shared_plan& plan) const {
    if (!saved_.empty() || options_.is_right || plan->task().op().name != "launch") return false;
    const launch_report& tried = plan->report().launches.front();
    const launch_report in_use = gpu_.state().plan({plan, &plan->task()}, {})->report().launches.front();
    const index_t items = core::problem_line(plan->report().problem).count("n");
    const auto covers = [&](const launch_report& each) { return each.grid * each.block >= items; };
    return tried.block != in_use.block || (covers(in_use) && !covers(tried));
  }

  [[nodiscard]] std::string check(const core::shared_plan& plan) {
    if (is_too_bold(plan)) return "it needs writes or is_right to be judged";
    reset();
    std::string failure = run_with(plan);
    if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) failure = cudaGetErrorString(status);
    gpu_.wait();
    if (!failure.empty()) return failure;
    if (!std::ranges::all_of(saved_, &saved_array::is_as_expected)) return "it changes the result of the work";
    return options_.is_right && !options_.is_right() ? "is_right turned it down" : "";
  }

  /// Each run needs a reset, so it is timed alone. A spin kernel occupies the stream to hide the host's enqueue time.
  [[nodiscard]] std::function<double()> stopwatch(const core::shared_plan& plan) {
    return [this, plan, timer = std::make_shared<stream_timer>(options_.stream), hold = least_hold]() mutable {
      reset();
      hold_stream(options_.stream, hold);
      return timer->microseconds([&] {
        const auto start = std::chrono::steady_clock::now();
        if (const std::string failure = run_with(plan); !failure.empty())
          throw error(errc::cuda_failure, "tune: " + failure);
        const std::chrono::duration<double, std::micro> on_host = std::chrono::steady_clock::now() - start;
        hold = std::min(least_hold + on_host.count(), most_hold);
      });
    };
  }

  const context& gpu_;
  const std::function<void()>& work_;
  const tune_options& options_;
  std::vector<saved_array> saved_;
};

std::vector<tuned_kernel> tune_each(const context& gpu, callers_work& work, const std::filesystem::path& table) {
  const core::runtime& rt = *gpu.state().runtime;
  std::vector<tuned_kernel> tuned;
  for (const shared_problem& task : work.named_problems()) {
    const search_result result = search(gpu, task, work.bed(), {.candidates = 64});
    const core::table_entry& entry = result.entries.back();
    core::merge_into_table(table, rt.device, *task, result.entries);
    rt.read_tables();
    gpu.state().forget(task->op());
    tuned.push_back({entry.problem, result.winner, entry.microseconds, entry.model_microseconds});
  }
  if (tuned.empty())
    core::refuse("tune: the work called no named nest, transform_reduce or launch_for on this context");
  return tuned;
}

}  // namespace

std::vector<tuned_kernel> tune(const context& gpu, const std::function<void()>& work, const tune_options& options) {
  const core::runtime& rt = *gpu.state().runtime;
  if (!work) core::refuse("tune: work is an empty function");
  if (options.writes.empty() && !options.reset)
    core::refuse("tune: the work runs hundreds of times, so list the arrays that it writes in writes, or give a reset");
  if (rt.kind != context_kind::gpu) throw error(errc::no_device, "tune: this context has no GPU to time on");
  const core::device_scope current(rt.cuda);
  if (core::is_capturing(options.stream))
    core::refuse("tune: it waits for the GPU, so it cannot be captured in a graph");
  const std::filesystem::path table = core::table_path(rt.options, rt.device);
  core::open_for_merging(table, rt.device);

  callers_work runs(gpu, work, options);
  std::vector<tuned_kernel> tuned;
  try {
    tuned = tune_each(gpu, runs, table);
  } catch (...) {
    runs.reset();
    throw;
  }
  runs.reset();
  return tuned;
}

}  // namespace warpnest::tuning
