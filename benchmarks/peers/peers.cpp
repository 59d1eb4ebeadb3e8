#include "benchmarks/peers/peers.hpp"

#include <limits>
#include <map>

#include "host/core/geometry.hpp"

namespace warpnest::bench {

bool fits_ints(const core::problem& task) {
  return std::ranges::all_of(task.operands(), [](const core::operand& each) {
    return core::range_of(each.shape).size() < std::numeric_limits<int>::max();
  });
}

std::vector<peer> peers_for(const context& gpu, const core::problem& task, const core::call& args) {
  static const std::map<std::string_view, decltype(&peers_for)> by_operation{
      {"gemm", gemm_peers},   {"reduce", reduce_peers}, {"contract", contract_peers}, {"spectral", spectral_peers},
      {"lines", lines_peers}, {"field", field_peers},   {"conv", conv_peers}};
  const auto found = by_operation.find(task.op().name);
  return found == by_operation.end() ? std::vector<peer>{} : found->second(gpu, task, args);
}

}  // namespace warpnest::bench
