/// Times work on the current device as replays of a graph of back-to-back calls.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

#include "host/core/cuda.hpp"

namespace warpnest::tuning {

using core::cuda_owner;
using core::make_stream;

/// Captures what `enqueue` puts on a stream.
cuda_owner<cudaGraphExec_t> capture(cudaStream_t stream, const std::function<void()>& enqueue);

class timed_graph {
 public:
  /// Warms `enqueue` up, then captures as many calls of it as take about `microseconds`.
  timed_graph(cudaStream_t stream, const std::function<void()>& enqueue, double microseconds = 2000);

  /// Takes one more sample.
  void replay();
  /// The median of the samples, for one call.
  [[nodiscard]] double microseconds() const;

 private:
  double elapsed(const std::function<void()>& enqueue) const;

  cudaStream_t stream_;
  cuda_owner<cudaEvent_t> start_;
  cuda_owner<cudaEvent_t> stop_;
  cuda_owner<cudaGraphExec_t> graph_;
  int calls_ = 1;
  std::vector<double> samples_;
};

/// The median of a few replays.
double time_microseconds(cudaStream_t stream, const std::function<void()>& enqueue, int replays = 7,
                         double replay_microseconds = 2000);

double median(std::vector<double> samples);

}  // namespace warpnest::tuning
