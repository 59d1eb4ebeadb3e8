/// Runs work in a child process, so that a kernel that faults or hangs takes only that process with it.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "host/support/json.hpp"

namespace warpnest::tuning {

using deadline = std::chrono::steady_clock::time_point;

/// The child's end of the pipe.
class worker_link {
 public:
  explicit worker_link(int descriptor) : descriptor_(descriptor) {}

  /// Arms the watchdog: until the next call, a crash or `seconds` without a message is blamed on `suspect`, which may
  /// be empty. 0 seconds disables the timeout.
  void watch(const std::string& suspect, double seconds) const;
  /// Hands a result to the parent.
  void report(const core::json& result) const;
  void fail(const std::string& cause) const;

 private:
  void send(const core::json& message) const;

  int descriptor_;
};

struct worker_end {
  std::string cause;    ///< Empty if the work returned.
  std::string suspect;  ///< Empty if none was being watched.
  bool out_of_time = false;
  bool by_signal = false;
};

/// Forks, so the caller must not have used CUDA. `receive` runs in the parent, for each report. At `last`
/// the worker is killed.
worker_end run_in_worker(const std::function<void(const worker_link&)>& work,
                         const std::function<void(const core::json&)>& receive, deadline last = deadline::max());

}  // namespace warpnest::tuning
