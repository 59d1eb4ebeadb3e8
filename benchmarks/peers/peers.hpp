#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/plan/descriptor.hpp"
#include "warpnest/context.hpp"

namespace warpnest::bench {

/// A baseline that a user would run instead of warpnest, such as cuBLAS or a hand-written kernel.
struct peer {
  std::string name;
  std::function<void()> enqueue;
  /// For one that works in place: copies its input there before each run. It is not timed.
  std::function<void()> prepare{};
};

/// The baselines that can run a problem, bound to these operands and this stream.
std::vector<peer> peers_for(const context& gpu, const core::problem& task, const core::call& args);

/// Whether an int holds every offset, as a hand-written loop assumes.
bool fits_ints(const core::problem& task);

/// Whether a problem's line has any of these words, such as the keys of what a baseline cannot do.
bool names_any(const core::problem& task, std::initializer_list<std::string_view> words);

/// Each operation's file defines a static object of this type, which registers its baselines.
struct peer_source {
  peer_source(std::string_view operation, decltype(&peers_for) find) noexcept;
};

}  // namespace warpnest::bench
