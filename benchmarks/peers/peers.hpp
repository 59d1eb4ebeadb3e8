#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/core/operation.hpp"
#include "warpnest/context.hpp"

namespace warpnest::bench {

/// What a user would run in warpnest's place.
struct peer {
  std::string name;
  std::function<void()> enqueue;
};

/// The peers that can run a problem, bound to these operands and this stream.
std::vector<peer> peers_for(const context& gpu, const core::problem& task, const core::call& args);

/// Whether an int holds every offset, as a hand-written loop assumes.
bool fits_ints(const core::problem& task);

std::vector<peer> gemm_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> contract_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> spectral_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> lines_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> field_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> conv_peers(const context& gpu, const core::problem& task, const core::call& args);
std::vector<peer> reduce_peers(const context& gpu, const core::problem& task, const core::call& args);

}  // namespace warpnest::bench
