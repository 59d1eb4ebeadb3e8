#pragma once

#include <functional>

#include "host/model/launch.hpp"
#include "host/plan/constants.hpp"
#include "host/plan/problem.hpp"

namespace warpnest::core {

inline constexpr int workspace_alignment = 256;

/// The room that an array takes in a workspace, so that the next one is aligned too.
template <class Bytes>
constexpr Bytes aligned_bytes(Bytes bytes) {
  return kernels::round_up<Bytes>(bytes, workspace_alignment);
}

/// How a solution runs: its kernel launches, and the function that enqueues them for a call.
struct recipe {
  std::vector<launch_spec> launches;
  std::function<void(std::span<const launch>, const call&)> enqueue;
  std::size_t workspace_bytes = 0;
  /// Calls that are less aligned than this, or that `accepts` turns down, go to the plan's fallback.
  int alignment = 1;
  unsigned aligned_operands = ~0U;  ///< A bit for each operand that `alignment` holds for.
  bool (*accepts)(const call&) = nullptr;
  /// For work in a vendor library: its kernels, and a set-up function that planning calls with the device current.
  /// That returns the bytes of workspace that the library needs, which follow the recipe's own.
  std::vector<vendor_kernel> vendor_kernels;
  std::function<std::size_t()> prepare;
  std::string order;                   ///< Describes the steps for `explain`, where there is a choice of them.
  std::vector<derived_array> derived;  ///< Made from the call's constant data.
};

/// The recipe of one kernel, whose arguments `form.bind<T>` makes from a call.
template <class T, class Form>
recipe single_launch(const Form& form, launch_spec spec) {
  return {.launches = {std::move(spec)}, .enqueue = [form](std::span<const launch> launches, const call& args) {
            launches[0](form.template bind<T>(args), args.stream);
          }};
}

}  // namespace warpnest::core
