#pragma once

#include <vector>

#include "host/core/loaded_kernels.hpp"
#include "host/core/operation.hpp"
#include "host/core/runtime.hpp"

namespace warpnest::core {

/// A recipe with its kernels compiled and loaded, and its grids fixed.
struct program {
  /// On a GPU, the device must be current. Throws `errc::compile_failed` if a kernel cannot be had.
  program(const runtime& where, recipe from);

  /// Finds the derived arrays for a call's closure, and makes those that are missing.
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
  /// Ends a run in which code for sm_90, with its early trigger, runs on a later GPU.
  std::optional<launch> fence;
};

}  // namespace warpnest::core
