/// Times work on the current device as replays of a graph of back-to-back calls.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

#include "host/support/cuda.hpp"

namespace warpnest::tuning {

using core::cuda_owner;
using core::make_stream;

/// Captures what `enqueue` puts on a stream.
cuda_owner<cudaGraphExec_t> capture(cudaStream_t stream, const std::function<void()>& enqueue);

/// Launches a spin kernel, so that the host can enqueue later work before the GPU reaches it.
void hold_stream(cudaStream_t stream, double microseconds);

class stream_timer {
 public:
  explicit stream_timer(cudaStream_t stream);

  /// Times what `enqueue` puts on the stream with CUDA events, and waits for it.
  double microseconds(const std::function<void()>& enqueue) const;

 private:
  cudaStream_t stream_;
  cuda_owner<cudaEvent_t> start_;
  cuda_owner<cudaEvent_t> stop_;
};

class timed_graph {
 public:
  /// Warms `enqueue` up, then captures as many calls of it as take about `microseconds`.
  timed_graph(cudaStream_t stream, const std::function<void()>& enqueue, double microseconds = 2000);

  /// One sample of the microseconds that a call takes.
  [[nodiscard]] double replay() const;

 private:
  cudaStream_t stream_;
  stream_timer timer_;
  cuda_owner<cudaGraphExec_t> graph_;
  int calls_ = 1;
};

/// The median of a few replays.
double time_microseconds(cudaStream_t stream, const std::function<void()>& enqueue, int replays = 7,
                         double replay_microseconds = 2000);

double median(std::vector<double> samples);

}  // namespace warpnest::tuning
