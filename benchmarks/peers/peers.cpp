#include "benchmarks/peers/peers.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "host/arrays/geometry.hpp"

namespace warpnest::bench {

bool fits_ints(const core::problem& task) {
  return std::ranges::all_of(task.operands(), [](const core::operand& each) {
    return core::range_of(each.shape).size() < std::numeric_limits<int>::max();
  });
}

bool names_any(const core::problem& task, std::initializer_list<std::string_view> words) {
  const std::string line = task.key().line;
  return std::ranges::any_of(words, [&](std::string_view word) { return line.find(word) != std::string::npos; });
}

namespace {

auto& sources() {
  static std::multimap<std::string_view, decltype(&peers_for)> by_operation;
  return by_operation;
}

}  // namespace

peer_source::peer_source(std::string_view operation, decltype(&peers_for) find) noexcept {
  sources().emplace(operation, find);
}

std::vector<peer> peers_for(const context& gpu, const core::problem& task, const core::call& args) {
  std::vector<peer> all;
  for (const auto& [operation, find] : sources()) {
    if (operation == task.op().name) std::ranges::move(find(gpu, task, args), std::back_inserter(all));
  }
  return all;
}

}  // namespace warpnest::bench
