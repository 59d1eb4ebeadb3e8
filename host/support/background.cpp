#include "host/support/background.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace warpnest::core {
namespace {

/// Makes process exit wait for a running action, and keeps new ones from starting.
struct exit_gate {
  std::mutex running;
  std::atomic<bool> is_closed = false;
  pid_t process = getpid();
};

exit_gate& gate() {
  // It is never destroyed, since threads outlive static objects. CUDA has started by now, so this handler runs before
  // CUDA's own.
  static exit_gate& one = *[] {
    std::atexit([] {
      gate().is_closed = true;
      if (gate().process == getpid()) std::scoped_lock{gate().running};  // A forked child has no such threads.
    });
    return new exit_gate;
  }();
  return one;
}

}  // namespace

void run_in_background(std::function<void()> action, std::chrono::milliseconds delay) noexcept try {
  if (gate().is_closed) return;
  std::thread([action = std::move(action), delay] {
    std::this_thread::sleep_for(delay);
    const std::scoped_lock lock(gate().running);
    if (!gate().is_closed) action();
  }).detach();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the memory then stays until the process ends.
}

void prepare_background() { gate(); }

}  // namespace warpnest::core
