#include "tuning/precompile.hpp"

#include <map>

#include "host/core/context_state.hpp"
#include "host/core/kernel_cache.hpp"
#include "tuning/parallel.hpp"
#include "tuning/progress.hpp"

namespace warpnest::tuning {

std::size_t precompile(const context& where, const workload& problems) {
  const core::runtime& runtime = *where.state().where;
  const int architecture = runtime.device.architecture;
  const core::solver_filter allowed = core::allowed_by(runtime.options);
  if (runtime.options.cache_dir.empty())
    core::refuse("HOME is not set, so name the cache's folder in WARPNEST_CACHE_DIR");

  std::map<std::string, core::specialisation> distinct;
  for (const listed_problem& problem : problems) {
    std::vector<core::design> designs = core::ranked_designs(*problem.task, runtime.device, allowed);
    designs.push_back(core::choose(*problem.task, runtime.device, runtime.tables, allowed).chosen);
    for (const core::design& each : designs) {
      for (const core::launch_spec& spec : each.steps.launches) {
        const auto* source = std::get_if<core::specialisation>(&spec.source);
        if (source != nullptr) distinct.try_emplace(core::binary_key(*source, architecture), *source);
      }
    }
  }
  const std::vector<std::pair<std::string, core::specialisation>> sources(distinct.begin(), distinct.end());
  in_parallel(sources.size(), [&](std::size_t i) {
    show_progress(i, sources.size(), "compiling");
    core::fill_cache(runtime.options.cache_dir, sources[i].second, architecture);
  });
  clear_progress();
  return sources.size();
}

}  // namespace warpnest::tuning
