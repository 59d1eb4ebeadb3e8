#include "tuning/worker.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iostream>
#include <system_error>

#include "host/support/text.hpp"

namespace warpnest::tuning {
namespace {

using core::json;

[[noreturn]] void be_worker(int descriptor, const std::function<void(const worker_link&)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int fatal : {SIGABRT, SIGSEGV, SIGTERM})
    std::signal(fatal, SIG_DFL);  // Drop the handlers inherited from the parent.
  const worker_link link(descriptor);
  try {
    work(link);
  } catch (const std::exception& failure) {
    link.fail(failure.what());
    _exit(1);
  }
  _exit(0);
}

/// Reads messages until the pipe closes, the watchdog times out, or the deadline passes.
worker_end listen(int descriptor, const std::function<void(const json&)>& receive, deadline last) {
  worker_end end;
  double seconds = 0;
  std::string pending;
  std::array<char, 1 << 16> piece{};
  while (true) {
    pollfd pipe{descriptor, POLLIN, 0};
    const double left = std::chrono::duration<double>(last - std::chrono::steady_clock::now()).count();
    if (left <= 0) return {"the time is up", "", true};
    const bool is_watched = seconds > 0 && seconds < left;
    const int ready = poll(&pipe, 1, static_cast<int>(1e3 * std::min(is_watched ? seconds : left, 1e6)));
    if (ready == 0 && !is_watched) continue;
    if (ready == 0) return {core::formatted("hung, with no result after {:.1f} s", seconds), end.suspect};
    const ssize_t count = ready > 0 ? read(descriptor, piece.data(), piece.size()) : -1;
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return end;
    pending.append(piece.data(), count);
    for (auto newline = pending.find('\n'); newline != std::string::npos; newline = pending.find('\n')) {
      const json message = json::parse(pending.substr(0, newline));
      pending.erase(0, newline + 1);
      end.suspect = message.value("suspect", end.suspect);
      end.cause = message.value("cause", end.cause);
      seconds = message.value("seconds", seconds);
      if (message.contains("result")) receive(message["result"]);
    }
  }
}

}  // namespace

void worker_link::watch(const std::string& suspect, double seconds) const {
  send({{"suspect", suspect}, {"seconds", seconds}});
}
void worker_link::report(const json& result) const { send({{"result", result}}); }
void worker_link::fail(const std::string& cause) const { send({{"cause", cause}}); }

void worker_link::send(const json& message) const {
  const std::string line = message.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  for (std::string_view left = line; !left.empty();) {
    const ssize_t written = write(descriptor_, left.data(), left.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) left.remove_prefix(written);
  }
}

worker_end run_in_worker(const std::function<void(const worker_link&)>& work,
                         const std::function<void(const json&)>& receive, deadline last) {
  std::cout.flush();
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker process");
  if (child == 0) {
    close(ends[0]);
    be_worker(ends[1], work);
  }
  close(ends[1]);
  worker_end end = listen(ends[0], receive, last);
  close(ends[0]);
  if (!end.cause.empty()) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (end.cause.empty() && status != 0) {
    end.by_signal = WIFSIGNALED(status);
    end.cause = WIFSIGNALED(status) ? core::formatted("crashed: {}", strsignal(WTERMSIG(status)))
                                    : core::formatted("exited with status {}", WEXITSTATUS(status));
  }
  return end;
}

}  // namespace warpnest::tuning
