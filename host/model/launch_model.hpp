/// The launch model: an analytic estimate of a launch's occupancy and run time, which needs no GPU.
#pragma once

#include <array>

#include "host/arrays/element_types.hpp"
#include "host/model/device.hpp"
#include "host/model/launch.hpp"

namespace warpnest::core {

inline constexpr index_t max_grid = (index_t{1} << 31) - 1;
inline constexpr int max_block = 1024;
inline constexpr int max_registers = 255;   // Of a thread.
inline constexpr double sector_bytes = 32;  ///< The granularity of global memory transactions.

/// What a block takes from an SM.
struct block_resources {
  int threads;
  int registers;  ///< For each thread.
  int static_shared_bytes;
  int dynamic_shared_bytes;
};

/// Uses the register bound that the kernel declares, so nothing has to be compiled.
block_resources resources_of(const launch_spec& spec);

/// The occupancy in blocks per SM, or 0 if not even one block fits.
int resident_blocks(const device_info& device, const block_resources& block);

index_t grid_of(const device_info& device, const launch_spec& spec, int resident);

/// Under programmatic dependent launch, blocks go to whichever SMs are free while the previous kernel still runs, which
/// unbalances a small grid. This adds unused shared memory to hold each SM to its share, unless the launch is so short
/// that an early start gains more. `block` and `resident` are those of the compiled kernel.
void spread_evenly(const device_info& device, launch_spec& spec, const block_resources& block, int resident);

/// The time from the end of the previous kernel to the end of this one. Infinite if the launch is illegal.
double estimate_microseconds(const device_info& device, const launch_spec& spec);
double estimate_microseconds(const device_info& device, const vendor_kernel& kernel);

/// The cycles of a persistent kernel's busiest SM, apart from its waits for memory bandwidth.
double persistent_cycles(const device_info& device, const launch_spec& spec);

/// The time to move this many bytes once, from the L2 cache if they fit there.
double transfer_microseconds(const device_info& device, double bytes);

/// The shared memory cycles, with bank conflicts, for a warp whose lanes each access `bytes` at these byte offsets.
int shared_access_cycles(const std::array<int, kernels::warp_lanes>& offsets, int bytes);

}  // namespace warpnest::core
