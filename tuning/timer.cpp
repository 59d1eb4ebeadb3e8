#include "tuning/timer.hpp"

#include <algorithm>

#include "host/support/cuda.hpp"

namespace warpnest::tuning {
namespace {

using core::check;

constexpr double most_calls = 200;

cuda_owner<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "making an event");
  return {event, cudaEventDestroy};
}

}  // namespace

cuda_owner<cudaGraphExec_t> capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "ending a capture");
  const cuda_owner<cudaGraph_t> owner(graph, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0), "instantiating a graph");
  return {executable, cudaGraphExecDestroy};
}

stream_timer::stream_timer(cudaStream_t stream) : stream_(stream), start_(make_event()), stop_(make_event()) {}

double stream_timer::microseconds(const std::function<void()>& enqueue) const {
  check(cudaEventRecord(start_.get(), stream_), "timing");
  enqueue();
  check(cudaEventRecord(stop_.get(), stream_), "timing");
  check(cudaEventSynchronize(stop_.get()), "running a kernel");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "timing");
  return 1e3 * milliseconds;
}

timed_graph::timed_graph(cudaStream_t stream, const std::function<void()>& enqueue, double microseconds)
    : stream_(stream), timer_(stream), graph_(nullptr, cudaGraphExecDestroy) {
  timer_.microseconds(enqueue);
  calls_ = static_cast<int>(std::clamp(microseconds / timer_.microseconds(enqueue), 1.0, most_calls));
  graph_ = capture(stream, [&] {
    for (int call = 0; call < calls_; ++call) enqueue();
  });
  check(cudaGraphUpload(graph_.get(), stream), "uploading a graph");
}

double timed_graph::replay() const {
  return timer_.microseconds([this] { check(cudaGraphLaunch(graph_.get(), stream_), "launching a graph"); }) / calls_;
}

double time_microseconds(cudaStream_t stream, const std::function<void()>& enqueue, int replays,
                         double replay_microseconds) {
  const timed_graph graph(stream, enqueue, replay_microseconds);
  std::vector<double> samples(replays);
  for (double& sample : samples) sample = graph.replay();
  return median(samples);
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples.at(samples.size() / 2);
}

}  // namespace warpnest::tuning
