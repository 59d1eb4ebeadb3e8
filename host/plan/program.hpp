#pragma once

#include <vector>

#include "host/jit/loaded_kernels.hpp"
#include "host/plan/descriptor.hpp"
#include "host/plan/runtime.hpp"

namespace warpnest::core {

struct no_room_for_cluster : error {
  using error::error;
};

/// A recipe with its kernels compiled and loaded, and its grids fixed.
struct program {
  /// On a GPU, the device must be current. Throws `errc::compile_failed` if a kernel does not compile, load or fit.
  program(const runtime& rt, recipe from);

  /// False for a stream of a partition of the GPU that is too small for its clusters.
  [[nodiscard]] bool has_room_on(cudaStream_t stream) const;

  /// Finds the derived arrays of a call's constant data, and makes those that are missing.
  void derive(call& args) const;
  void enqueue(call& args) const {
    derive(args);
    steps.enqueue(launches, args);
    if (fence) fence->with_addresses({}, args.stream);
  }

  recipe steps;
  std::vector<loaded_kernel> loaded;
  std::vector<launch> launches;
  std::vector<launch_report> reports;
  /// An empty last kernel, for sm_90 code on a later GPU. It keeps the next kernel from starting on the early trigger.
  std::optional<launch> fence;
};

}  // namespace warpnest::core
