#pragma once

#include <string>

namespace warpnest::core {

/// Names a scope in a profiler, as an NVTX range of the domain "warpnest". With no profiler it costs two empty calls.
class profiler_range {
 public:
  explicit profiler_range(const std::string& name);
  ~profiler_range();
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
};

}  // namespace warpnest::core
