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

/// A smooth maximum (a p-norm), for activities that overlap imperfectly: a little more than the longest time.
double overlapped(std::initializer_list<double> times, double sharpness = 3.5) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, sharpness);
  return std::pow(sum, 1 / sharpness);
}

/// The L2 hit rate for a working set that the previous launch touched. It falls before the cache is full, since each of
/// a large L2's two partitions keeps its own copy of what its SMs read.
double share_in_l2(const device_info& device, double bytes) {
  const machine_costs& m = device.model->machine;
  return std::clamp(1 - (bytes / device.l2_bytes - m.l2_hits_up_to) / m.l2_hits_fade_over, 0.0, 1.0);
}

/// The L1 cache that is left after the shared memory carveout, which grows in steps and always leaves about one step.
double l1_bytes(const device_info& device, int shared_bytes) {
  constexpr int step = 32 << 10;
  const int steps = 1 + (device.shared_bytes_per_sm - shared_bytes) / step;
  return steps * step;
}

double math_cycles(const device_info& device, const block_counts& counts, const cost& priced) {
  return priced.products / device.lanes(counts.unit);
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

void spread_evenly(const device_info& device, launch_spec& spec, const block_resources& block, int resident) {
  // A brief launch gains more from room for a second block, which lets the next kernel start early.
  constexpr double least_microseconds = 1.5, brief_microseconds = 2.5;
  index_t share = kernels::ceil_div<index_t>(spec.pieces, device.sm_count);
  const bool overlaps = spec.dependent_launch && device.can().dependent_launch;
  if (!overlaps || spec.grid_stride || spec.needs_l1_cache || share >= resident) return;
  const double microseconds = estimate_microseconds(device, spec);
  share = std::max<index_t>(share, microseconds < brief_microseconds ? 2 : 1);
  if (microseconds < least_microseconds || resident <= share) return;
  const int too_many_for_more = device.shared_bytes_per_sm / static_cast<int>(share + 1) + 1;
  spec.shared_bytes = std::max(spec.shared_bytes,
                               too_many_for_more - device.reserved_shared_bytes_per_block - block.static_shared_bytes);
}

double transfer_microseconds(const device_info& device, double bytes) {
  const machine_costs& m = device.model->machine;
  const double in_l2 = share_in_l2(device, bytes);
  const double from_l2 =
      bytes / (m.l2_bytes_per_sm_cycle * std::lerp(1.0, m.cached_transfer, in_l2) * device.sm_count * device.clock_mhz);
  return std::max(from_l2, (1 - in_l2) * bytes / (m.sustained_share_of_peak * device.memory_gb_per_s * 1e3));
}

double persistent_cycles(const device_info& device, const launch_spec& spec) {
  const main_loop& loop = spec.loop;
  constexpr double pipelined_sharpness = 6;
  const machine_costs& m = device.model->machine;
  const cost step = device.model->cost_of(loop.step), rest = device.model->cost_of(spec.counts);
  const double blocks = std::max(1.0, std::ceil(static_cast<double>(spec.pieces) / device.sm_count));
  const double warps = blocks * spec.threads / warp_lanes;
  const double arithmetic = step.cycles + std::max(math_cycles(device, loop.step, step),
                                                   step.instructions * step.instruction_factor / schedulers_per_sm);
  const double busy =
      overlapped({arithmetic, step.access_cycles, step.bytes / m.loop_bytes_per_sm_cycle}, pipelined_sharpness);
  const double stalls = 1 + m.loop_stall_warps / warps + (blocks == 1 ? m.loop_stall_of_a_lone_block : 0);
  const double each = std::max(busy * stalls * std::max(1.0, schedulers_per_sm / warps),
                               m.loop_latency_cycles / (blocks * device.stages_in_flight(loop.stages)));
  return rest.cycles + math_cycles(device, spec.counts, rest) + loop.steps * each;
}

double estimate_microseconds(const device_info& device, const vendor_kernel& kernel) {
  const machine_costs& m = device.model->machine;
  const cost work = device.model->cost_of(kernel.counts);
  const double moving = std::max(transfer_microseconds(device, kernel.memory_bytes),
                                 work.bytes / m.vendor_bytes_per_sm_cycle / device.clock_mhz);
  return m.vendor_launch_microseconds +
         std::hypot(math_cycles(device, kernel.counts, work) / device.clock_mhz, work.memory_factor * moving);
}

double estimate_microseconds(const device_info& device, const launch_spec& spec) {
  const int resident = resident_blocks(device, resources_of(spec));
  if (resident == 0 || grid_of(device, spec, resident) > max_grid) return std::numeric_limits<double>::infinity();

  const machine_costs& m = device.model->machine;
  const cost work = device.model->cost_of(spec.counts);
  const double memory_bytes = (spec.memory_bytes + work.memory_bytes) * work.memory_factor;
  const double memory = transfer_microseconds(device, memory_bytes) * device.clock_mhz;
  if (spec.persistent)
    return m.launch_microseconds + overlapped({persistent_cycles(device, spec), memory}) / device.clock_mhz;

  const auto when_cached = [in_l2 = share_in_l2(device, memory_bytes)](double factor) {
    return std::lerp(1.0, factor, in_l2);
  };
  const auto pieces = static_cast<double>(spec.pieces);
  const double pieces_per_sm = std::max(1.0, std::ceil(pieces / device.sm_count));  // On the SM that finishes last.
  const double warps = static_cast<double>(spec.threads) / warp_lanes;

  // `busy` is the cycles for which a piece occupies its SM's busiest pipeline, and `alone` its compute time with the SM
  // to itself. A warp can use only its own scheduler's share of the arithmetic units.
  const double math = math_cycles(device, spec.counts, work),
               instructions = work.instructions * work.instruction_factor;
  const double busy = overlapped({instructions / m.instructions_per_sm_cycle, work.access_cycles, math});
  const double alone =
      overlapped({busy, math * schedulers_per_sm / warps, instructions / warps * m.cycles_per_lone_instruction});
  const double lifetime = work.round_trips * m.round_trip_cycles +
                          work.bytes / m.lone_sm_bytes_per_cycle * when_cached(m.cached_lone_transfer) +
                          alone * when_cached(m.cached_compute);
  const double turnaround = spec.grid_stride ? 0 : m.block_turnaround_cycles * when_cached(m.cached_turnaround);

  // One piece's latency, from first load to last store, is exposed. The other pieces run at the bottleneck's rate.
  const int shared_bytes = resident * (spec.shared_bytes + device.reserved_shared_bytes_per_block);
  const double l2 =
      work.bytes * std::max(pieces / (m.l2_bytes_per_sm_cycle * when_cached(m.cached_l2_rate) * device.sm_count),
                            pieces_per_sm / m.most_bytes_per_sm_cycle);
  const double l1 = pieces_per_sm * work.cached_bytes / l1_bytes(device, shared_bytes) * m.l1_residence_cycles *
                    when_cached(m.cached_l1_residence);
  const double dispatch =
      spec.grid_stride ? 0 : pieces_per_sm * m.block_dispatch_cycles * when_cached(m.cached_dispatch);
  const double waves = std::max(0.0, pieces_per_sm / resident - 1.0 / 3);
  // The exposed latency below already holds part of one block's arithmetic.
  const double computing =
      std::max(0.0, pieces_per_sm - m.exposed_share_of_a_block_of_work) * busy * when_cached(m.cached_compute);
  const double flow = overlapped({memory, l2, l1, computing, dispatch, waves * (lifetime + turnaround)});
  // The first wave's blocks run in step, so the SM drains before a second wave starts, however few blocks that has.
  const double exposed = m.exposed_share_of_a_lifetime * when_cached(m.cached_exposure) +
                         (pieces_per_sm > resident ? m.exposed_share_of_a_second_wave : 0);
  const bool overlaps = spec.dependent_launch && device.can().dependent_launch;
  return (overlaps ? m.overlapped_launch_microseconds : m.launch_microseconds) +
         (flow + exposed * lifetime) / device.clock_mhz;
}

int shared_access_cycles(const std::array<int, warp_lanes>& offsets, int bytes) {
  constexpr int row_bytes = kernels::line_bytes, word_bytes = 4;
  if (bytes < word_bytes) {
    std::array<int, warp_lanes> words = offsets;
    for (int& offset : words) offset &= -word_bytes;
    return shared_access_cycles(words, word_bytes);
  }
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
