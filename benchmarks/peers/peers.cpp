#include "benchmarks/peers/peers.hpp"

#include <limits>
#include <map>

#include "host/arrays/geometry.hpp"

namespace warpnest::bench {

bool fits_ints(const core::problem& task) {
  return std::ranges::all_of(task.operands(), [](const core::operand& each) {
    return core::range_of(each.shape).size() < std::numeric_limits<int>::max();
  });
}

namespace {

auto& sources() {
  static std::map<std::string_view, decltype(&peers_for)> by_operation;
  return by_operation;
}

}  // namespace

peer_source::peer_source(std::string_view operation, decltype(&peers_for) find) noexcept {
  sources()[operation] = find;
}

std::vector<peer> peers_for(const context& gpu, const core::problem& task, const core::call& args) {
  const auto found = sources().find(task.op().name);
  return found == sources().end() ? std::vector<peer>{} : found->second(gpu, task, args);
}

}  // namespace warpnest::bench
