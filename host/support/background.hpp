#pragma once

#include <chrono>
#include <functional>

namespace warpnest::core {

/// Runs a clean-up action on a detached thread, after a delay. It is skipped if the process has begun to exit, since
/// CUDA may be shutting down, or if no thread can be started. The action must not throw.
void run_in_background(std::function<void()> action, std::chrono::milliseconds delay = {}) noexcept;

/// Registers the exit handler. Call it before setting up a CUDA callback that may call `run_in_background` during exit.
void prepare_background();

}  // namespace warpnest::core
