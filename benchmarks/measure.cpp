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

/// Returns a function that gives one more sample of a runner's time. One that overwrites its input cannot run back to
/// back, so each run gets a fresh copy and a pair of events, whose own time is taken off.
std::function<double()> stopwatch_for(const peer& runner, cudaStream_t stream) {
  if (!runner.prepare)
    return [graph = std::make_shared<tuning::timed_graph>(stream, runner.enqueue)] { return graph->replay(); };
  return [&runner, stream] {
    constexpr double microseconds_to_enqueue = 200;
    const tuning::stream_timer timer(stream);
    const auto time_of = [&](const std::function<void()>& enqueue) {
      tuning::hold_stream(stream, microseconds_to_enqueue);
      return timer.microseconds(enqueue);
    };
    runner.prepare();
    return time_of(runner.enqueue) - time_of([] {});
  };
}

}  // namespace

result measure(const context& gpu, const tuning::listed_problem& problem, const plan_options& options,
               bool with_peers) {
  const auto plan = gpu.state().plan(problem.task, options);
  tuning::trial data(gpu, *problem.task);
  std::vector<peer> runners;
  if (with_peers) runners = peers_for(gpu, *problem.task, data.args());
  runners.insert(runners.begin(), {"warpnest", data.runner(plan)});

  std::vector<timing> timings;
  std::vector<std::pair<std::size_t, std::function<double()>>> stopwatches;
  for (const peer& runner : runners) {
    const auto prepared_run = [&] {
      if (runner.prepare) runner.prepare();
      runner.enqueue();
    };
    const timing& checked = timings.emplace_back(
        timing{runner.name, std::nullopt, data.check(prepared_run, timings.empty() ? 1 : peer_leniency)});
    if (checked.failure.empty()) stopwatches.emplace_back(timings.size() - 1, stopwatch_for(runner, data.stream()));
  }
  std::vector<std::vector<double>> samples(timings.size());
  for (int round = 0; round < rounds; ++round) {
    for (auto& [index, stopwatch] : stopwatches) {
      if (round >= rounds_when_slow && timings[index].microseconds > slow_microseconds) continue;
      samples[index].push_back(stopwatch());
      timings[index].microseconds = tuning::median(samples[index]);
    }
  }
  return {plan->report(), timings.front(), {timings.begin() + 1, timings.end()}};
}

}  // namespace warpnest::bench
