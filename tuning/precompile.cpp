#include "tuning/precompile.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "host/jit/kernel_cache.hpp"
#include "host/support/parallel.hpp"
#include "tuning/progress.hpp"

namespace warpnest::tuning {
namespace {

/// The distinct specialised kernels of some candidates.
class kernel_set {
 public:
  explicit kernel_set(const core::runtime& rt) : rt_(rt) {}

  void add(const core::solution& candidate) {
    for (const core::launch_spec& spec : candidate.steps.launches) {
      const auto* source = std::get_if<core::specialisation>(&spec.source);
      if (source != nullptr && keys_.insert(core::binary_key(*source, rt_.device.code())).second)
        sources_.push_back(*source);
    }
  }

  [[nodiscard]] std::size_t size() const { return sources_.size(); }
  void fill_cache(std::size_t i) const { core::fill_cache(rt_.options.cache_dir, sources_[i], rt_.device.code()); }

 private:
  const core::runtime& rt_;
  std::set<std::string> keys_;
  std::vector<core::specialisation> sources_;
};

}  // namespace

std::size_t precompile(const context& ctx, const workload& problems, const std::optional<search_options>& only) {
  const core::runtime& runtime = *ctx.state().runtime;
  const core::solver_filter allowed = core::allowed_by(runtime.options);
  if (runtime.options.cache_dir.empty())
    core::refuse("HOME is not set, so name the cache's folder in WARPNEST_CACHE_DIR");

  kernel_set kernels(runtime);
  for (const listed_problem& problem : problems) {
    if (only) {
      for (const measurement& each : shortlist(runtime, *problem.task, *only).tried) kernels.add(each.solution);
    } else {
      for (const core::solution& each : core::ranked_solutions(*problem.task, runtime.device, allowed))
        kernels.add(each);
    }
    kernels.add(core::choose(*problem.task, runtime.device, *runtime.tables(), allowed).chosen);
  }
  core::in_parallel(kernels.size(), [&](std::size_t i) {
    show_progress(i, kernels.size(), "compiling");
    kernels.fill_cache(i);
  });
  clear_progress();
  return kernels.size();
}

std::future<void> compile_in_background(const context& ctx, const std::shared_ptr<const core::problem>& task,
                                        const search_options& options) {
  std::packaged_task<void()> work([runtime = ctx.state().runtime, task, options] {
    if (runtime->options.cache_dir.empty()) return;
    setpriority(PRIO_PROCESS, gettid(), 15);  // On Linux this holds for one thread, and those that it starts.
    kernel_set kernels(*runtime);
    for (const measurement& each : shortlist(*runtime, *task, options).tried) kernels.add(each.solution);
    core::in_parallel(kernels.size(), [&](std::size_t i) { kernels.fill_cache(i); });
  });
  std::future<void> done = work.get_future();
  std::thread(std::move(work)).detach();
  return done;
}

}  // namespace warpnest::tuning
