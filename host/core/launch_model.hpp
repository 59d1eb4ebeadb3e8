/// What a launch will do on a GPU, worked out without running it.
#pragma once

#include <array>

#include "host/core/device.hpp"
#include "host/core/launch.hpp"

namespace warpnest::core {

inline constexpr index_t max_grid = (index_t{1} << 31) - 1;
inline constexpr int max_block = 1024;
inline constexpr double sector_bytes = 32;  ///< The least that memory moves.

/// What a block takes from an SM.
struct block_resources {
  int threads;
  int registers;  ///< For each thread.
  int static_shared_bytes;
  int dynamic_shared_bytes;
};

/// By the bounds that the kernel declares.
block_resources resources_of(const launch_spec& spec);

/// The blocks that an SM holds at once, or 0 if not even one fits.
int resident_blocks(const device_info& device, const block_resources& block);

index_t grid_of(const device_info& device, const launch_spec& spec, int resident);

/// Blocks that are placed while the previous kernel still runs crowd onto the SMs that have room just then, and stay
/// there. This adds shared memory that they never use, until an SM holds no more than `blocks` of them.
void limit_crowding(const device_info& device, launch_spec& spec, int blocks);

/// Limits an SM to its share of a grid of few blocks, unless the launch is so short that an early start is worth more.
void spread_evenly(const device_info& device, launch_spec& spec);

/// The time from the end of the previous kernel to the end of this one. Infinite if the launch is illegal.
double estimate_microseconds(const device_info& device, const launch_spec& spec);

/// The multiply-adds that an SM does in a cycle, without its matrix units.
double arithmetic_lanes(const device_info& device, int element_bytes);

/// The time to move this many bytes once, from the L2 cache if they fit there.
double transfer_microseconds(const device_info& device, double bytes);

/// The cycles that shared memory takes to serve a warp whose lanes each access `bytes` at these byte offsets.
int shared_access_cycles(const std::array<int, kernels::warp_lanes>& offsets, int bytes);

}  // namespace warpnest::core
