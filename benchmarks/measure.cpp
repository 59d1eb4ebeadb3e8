#include "benchmarks/measure.hpp"

#include "benchmarks/peers/peers.hpp"
#include "host/plan/context_state.hpp"
#include "tuning/trial.hpp"

namespace warpnest::bench {
namespace {

/// A baseline gets this multiple of our tolerance, since it need not meet our bounds on rounding error.
constexpr double peer_leniency = 256;
constexpr int rounds = 9;
constexpr int rounds_when_slow = 3;
constexpr double slow_microseconds = 5000;

}  // namespace

result measure(const context& gpu, const tuning::listed_problem& problem, const plan_options& options,
               bool with_peers) {
  const auto plan = gpu.state().plan(problem.task, options);
  tuning::trial data(gpu, *problem.task);
  std::vector<peer> runners;
  if (with_peers) runners = peers_for(gpu, *problem.task, data.args());
  runners.insert(runners.begin(), {"warpnest", data.runner(plan)});

  std::vector<timing> timings;
  std::vector<std::pair<std::size_t, tuning::timed_graph>> graphs;
  for (const peer& runner : runners) {
    const auto prepared_run = [&] {
      if (runner.prepare) runner.prepare();
      runner.enqueue();
    };
    const timing& checked = timings.emplace_back(
        timing{runner.name, std::nullopt, data.check(prepared_run, timings.empty() ? 1 : peer_leniency)});
    if (checked.failure.empty())
      graphs.emplace_back(timings.size() - 1, tuning::timed_graph(data.stream(), runner.enqueue));
  }
  std::vector<std::vector<double>> samples(timings.size());
  for (int round = 0; round < rounds; ++round) {
    for (auto& [index, graph] : graphs) {
      if (round >= rounds_when_slow && timings[index].microseconds > slow_microseconds) continue;
      samples[index].push_back(graph.replay());
      timings[index].microseconds = tuning::median(samples[index]);
    }
  }
  return {plan->report(), timings.front(), {timings.begin() + 1, timings.end()}};
}

}  // namespace warpnest::bench
