#pragma once

#include <chrono>
#include <functional>

namespace warpnest::core {

/// Runs a clean-up on a thread of its own, after a delay. It is dropped if the process has begun to exit, since CUDA
/// may be shutting down, or if no thread can be had. The action must not throw.
void run_in_background(std::function<void()> action, std::chrono::milliseconds delay = {}) noexcept;

/// Call it before anything that may lead to `run_in_background` while the process exits, as a CUDA callback can.
void prepare_background();

}  // namespace warpnest::core
