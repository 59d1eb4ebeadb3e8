#include "host/model/launch_model.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>

namespace warpnest::core {
namespace {

using kernels::warp_lanes;

constexpr double schedulers_per_sm = 4;
constexpr double most_bytes_per_sm_cycle = 56;

// Fitted to about 3000 timed launches on an H100. The L2 cache terms are fitted to 12000 on an H100 and an H200.
constexpr double launch_microseconds = 1.3;
constexpr double overlapped_launch_microseconds = 0.58;
constexpr double sustained_share_of_peak = 0.945;
constexpr double l2_bytes_per_sm_cycle = 24;
constexpr double lone_sm_bytes_per_cycle = 110;
constexpr double round_trip_cycles = 880;
constexpr double l1_residence_cycles = 2400;
constexpr double block_turnaround_cycles = 1100;
constexpr double block_dispatch_cycles = 105;
constexpr double cycles_per_lone_instruction = 2.3;
constexpr double instructions_per_sm_cycle = 3.35;
constexpr double exposed_share_of_a_lifetime = 0.65;

/// A smooth maximum (a p-norm), for activities that overlap imperfectly: a little more than the longest time.
double overlapped(std::initializer_list<double> times) {
  constexpr double sharpness = 3.5;
  double sum = 0;
  for (const double time : times) sum += std::pow(time, sharpness);
  return std::pow(sum, 1 / sharpness);
}

/// The L2 hit rate for a working set that the previous launch touched. It falls before the cache is full, since each of
/// a large L2's two partitions keeps its own copy of what its SMs read.
double share_in_l2(const device_info& device, double bytes) {
  constexpr double all_up_to = 0.45, none_from = 0.86;
  return std::clamp((none_from - bytes / device.l2_bytes) / (none_from - all_up_to), 0.0, 1.0);
}

/// The L1 cache that is left after the shared memory carveout, which grows in steps and always leaves about one step.
double l1_bytes(const device_info& device, int shared_bytes) {
  constexpr int step = 32 << 10;
  const int steps = 1 + (device.shared_bytes_per_sm - shared_bytes) / step;
  return steps * step;
}

}  // namespace

block_resources resources_of(const launch_spec& spec) {
  if (const auto* precompiled = std::get_if<kernels::instance>(&spec.source)) {
    return {spec.threads, precompiled->registers, precompiled->static_shared_bytes, spec.shared_bytes};
  }
  return {spec.threads, std::get<specialisation>(spec.source).registers, 0, spec.shared_bytes};
}

int resident_blocks(const device_info& device, const block_resources& block) {
  cudaOccDeviceProp properties;
  properties.computeMajor = device.architecture / 10;
  properties.computeMinor = device.architecture % 10;
  properties.maxThreadsPerBlock = max_block;
  properties.maxThreadsPerMultiprocessor = device.threads_per_sm;
  properties.regsPerBlock = 1 << 16;
  properties.regsPerMultiprocessor = device.registers_per_sm;
  properties.warpSize = warp_lanes;
  properties.sharedMemPerBlock = 48 << 10;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_sm;
  properties.numSms = device.sm_count;
  properties.sharedMemPerBlockOptin = device.shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes_per_block;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = max_block;
  kernel.numRegs = block.registers;
  kernel.sharedSizeBytes = block.static_shared_bytes;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.shared_bytes_per_block - block.static_shared_bytes;
  kernel.numBlockBarriers = 1;

  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state, block.threads,
                                              block.dynamic_shared_bytes) == CUDA_OCC_SUCCESS) {
    return std::min(result.activeBlocksPerMultiprocessor, device.blocks_per_sm);
  }
  // The occupancy calculator rejects a GPU newer than the toolkit. Apply its limits without allocation granularity.
  const int shared = block.static_shared_bytes + block.dynamic_shared_bytes;
  if (block.threads > max_block || shared > device.shared_bytes_per_block) return 0;
  return std::min({device.blocks_per_sm, device.threads_per_sm / block.threads,
                   device.registers_per_sm / (block.threads * block.registers),
                   device.shared_bytes_per_sm / std::max(1, shared + device.reserved_shared_bytes_per_block)});
}

index_t grid_of(const device_info& device, const launch_spec& spec, int resident) {
  return spec.grid_stride ? std::min(spec.pieces, index_t{resident} * device.sm_count) : spec.pieces;
}

void limit_crowding(const device_info& device, launch_spec& spec, int blocks) {
  const block_resources block = resources_of(spec);
  if (device.architecture >= 90 && spec.dependent_launch && resident_blocks(device, block) > blocks)
    spec.shared_bytes =
        std::max(spec.shared_bytes, device.shared_bytes_per_sm / (blocks + 1) - block.static_shared_bytes);
}

void spread_evenly(const device_info& device, launch_spec& spec) {
  constexpr double least_microseconds = 2.5;
  constexpr index_t most_blocks = 8;
  // Room for a second block lets the next kernel start early.
  const index_t share = std::max<index_t>(2, kernels::ceil_div<index_t>(spec.pieces, device.sm_count));
  if (!spec.grid_stride && share <= most_blocks && estimate_microseconds(device, spec) >= least_microseconds)
    limit_crowding(device, spec, static_cast<int>(share));
}

double arithmetic_lanes(const device_info& device, dtype type) {
  return traits_of(type).unit == arithmetic_unit::fp64 ? device.fp64_lanes_per_sm : device.fp32_lanes_per_sm;
}

double transfer_microseconds(const device_info& device, double bytes) {
  const double in_l2 = share_in_l2(device, bytes);
  const double from_l2 =
      bytes / (l2_bytes_per_sm_cycle * std::lerp(1.0, 2.1, in_l2) * device.sm_count * device.clock_mhz);
  return std::max(from_l2, (1 - in_l2) * bytes / (sustained_share_of_peak * device.memory_gb_per_s * 1e3));
}

double estimate_microseconds(const device_info& device, const launch_spec& spec) {
  const int resident = resident_blocks(device, resources_of(spec));
  if (resident == 0 || grid_of(device, spec, resident) > max_grid) return std::numeric_limits<double>::infinity();

  if (spec.counts.lasting_cycles > 0) {
    return launch_microseconds + overlapped({spec.counts.lasting_cycles / device.clock_mhz,
                                             transfer_microseconds(device, spec.memory_bytes)});
  }

  // The constants are for data in DRAM. Most have a factor that applies as far as the data is in the L2 cache.
  const auto when_cached = [in_l2 = share_in_l2(device, spec.memory_bytes)](double factor) {
    return std::lerp(1.0, factor, in_l2);
  };
  const block_counts& cost = spec.counts;
  const auto pieces = static_cast<double>(spec.pieces);
  const double pieces_per_sm = std::max(1.0, std::ceil(pieces / device.sm_count));  // On the SM that finishes last.
  const double warps = static_cast<double>(spec.threads) / warp_lanes;

  // `busy` is the cycles for which a piece occupies its SM's busiest pipeline, and `alone` its compute time with the SM
  // to itself. A warp can use only its own scheduler's share of the arithmetic units.
  const double busy = overlapped({cost.instructions / instructions_per_sm_cycle, cost.access_cycles, cost.math_cycles});
  const double alone = overlapped(
      {busy, cost.math_cycles * schedulers_per_sm / warps, cost.instructions / warps * cycles_per_lone_instruction});
  const double lifetime = cost.round_trips * round_trip_cycles +
                          cost.bytes / lone_sm_bytes_per_cycle * when_cached(0.24) + alone * when_cached(1.2);
  const double turnaround = spec.grid_stride ? 0 : block_turnaround_cycles * when_cached(0.32);

  // One piece's latency, from first load to last store, is exposed. The other pieces run at the bottleneck's rate.
  const int shared_bytes = resident * (spec.shared_bytes + device.reserved_shared_bytes_per_block);
  const double memory = transfer_microseconds(device, spec.memory_bytes) * device.clock_mhz;
  const double l2 = cost.bytes * std::max(pieces / (l2_bytes_per_sm_cycle * when_cached(1.1) * device.sm_count),
                                          pieces_per_sm / most_bytes_per_sm_cycle);
  const double l1 =
      pieces_per_sm * cost.cached_bytes / l1_bytes(device, shared_bytes) * l1_residence_cycles * when_cached(0.38);
  const double dispatch = spec.grid_stride ? 0 : pieces_per_sm * block_dispatch_cycles * when_cached(1.4);
  const double waves = std::max(0.0, pieces_per_sm / resident - 1.0 / 3);
  const double flow = overlapped(
      {memory, l2, l1, (pieces_per_sm - 1) * busy * when_cached(1.2), dispatch, waves * (lifetime + turnaround)});
  const bool overlaps = spec.dependent_launch && device.architecture >= 90;
  return (overlaps ? overlapped_launch_microseconds : launch_microseconds) +
         (flow + exposed_share_of_a_lifetime * when_cached(1.2) * lifetime) / device.clock_mhz;
}

int shared_access_cycles(const std::array<int, warp_lanes>& offsets, int bytes) {
  constexpr int row_bytes = kernels::line_bytes;
  const auto lanes_pair_up = [&](int distance) {
    for (int lane = 0; lane < warp_lanes; ++lane) {
      if (offsets[lane] != offsets[lane ^ distance]) return false;
    }
    return true;
  };
  // One cycle serves one word from each bank. It serves twice as many lanes if pairs of lanes share an address.
  int lanes_at_once = row_bytes / bytes;
  if (lanes_at_once < warp_lanes && (lanes_pair_up(1) || lanes_pair_up(2))) lanes_at_once *= 2;

  const int shift = std::countr_zero(static_cast<unsigned>(bytes));
  int cycles = 0;
  for (int first = 0; first < warp_lanes; first += lanes_at_once) {
    std::array<unsigned char, warp_lanes> depth{};
    std::array<std::array<int, warp_lanes>, warp_lanes> queue;  // NOLINT(*-member-init): read only up to `depth`.
    int deepest = 0;
    for (int lane = first; lane < first + lanes_at_once; ++lane) {
      const int bank = (offsets[lane] & (row_bytes - 1)) >> shift;
      int* const end = queue[bank].data() + depth[bank];
      if (std::find(queue[bank].data(), end, offsets[lane]) != end) continue;
      *end = offsets[lane];
      deepest = std::max<int>(deepest, ++depth[bank]);
    }
    cycles += deepest;
  }
  return cycles;
}

}  // namespace warpnest::core
