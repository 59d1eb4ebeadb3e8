#include "host/support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace warpnest::core {

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& action) {
  cpu_set_t allowed;  // A batch job may own only a few of its node's cores.
  const std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads(std::min(cores, count));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) action(i);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace warpnest::core
