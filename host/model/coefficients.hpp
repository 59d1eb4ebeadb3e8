/// The launch model's fitted numbers, and the file that holds them. docs/tuning.md has its format.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/model/counts.hpp"

namespace warpnest::core {

inline constexpr int model_format = 1;
/// Any model in this range gives finite estimates.
inline constexpr double least_coefficient = 1e-6, most_coefficient = 1e7;

/// What an event costs a block, or what all of a block's events cost together.
struct cost {
  double bytes = 0, cached_bytes = 0, products = 0;  ///< As in `block_counts`.
  double instructions = 0;                           ///< Warp instructions.
  double access_cycles = 0;  ///< Cycles of the load/store unit, which serves shared memory and the L1 cache.
  double round_trips = 0;    ///< Memory latencies that are paid one after another.
  double cycles = 0;         ///< Time that nothing overlaps, in a persistent kernel.
  double memory_bytes = 0;   ///< Added to the whole launch's traffic.
  /// These multiply the instructions and the launch's traffic. A sum of 0 leaves them as they are.
  double instruction_factor = 0, memory_factor = 0;
};

/// The numbers that hold for every kernel. One that starts with `cached_` is a factor on another, and applies as far as
/// the data is in the L2 cache.
struct machine_costs {
  double launch_microseconds, overlapped_launch_microseconds, vendor_launch_microseconds;
  double sustained_share_of_peak;
  double l2_bytes_per_sm_cycle, most_bytes_per_sm_cycle, lone_sm_bytes_per_cycle, vendor_bytes_per_sm_cycle;
  double l2_hits_up_to, l2_hits_fade_over;  ///< As shares of its size.
  double round_trip_cycles, l1_residence_cycles, block_turnaround_cycles, block_dispatch_cycles;
  double cycles_per_lone_instruction, instructions_per_sm_cycle;
  double exposed_share_of_a_lifetime, exposed_share_of_a_second_wave, exposed_share_of_a_block_of_work;
  double cached_transfer, cached_l2_rate, cached_lone_transfer, cached_compute, cached_turnaround, cached_l1_residence,
      cached_dispatch, cached_exposure;
  double loop_bytes_per_sm_cycle, loop_latency_cycles, loop_stall_warps, loop_stall_of_a_lone_block;
};

/// Multiply-adds per cycle and SM that `warpnest-tune --fit` measured. 0 leaves the device's own figure. They change
/// estimates, and never which kernels are legal.
struct measured_lanes {
  int fp64 = 0, fp64_tensor = 0;
};

struct coefficients {
  struct text_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::string origin;  ///< Names the file in messages and explanations.
  std::string source;  ///< How its numbers were found.
  measured_lanes lanes;
  machine_costs machine{};
  std::unordered_map<std::string, cost, text_hash, std::equal_to<>> events;

  /// Throws `std::out_of_range` for an event that has no price.
  [[nodiscard]] cost cost_of(const block_counts& counts) const;

  struct number {
    std::string_view event;  ///< Empty for one of `machine`.
    double* value;
  };
  /// Every number that is not 0, in a fixed order.
  std::vector<number> numbers();
};

/// The model of a GPU that has none of its own: configs/models/general.json, and any general-*.json beside it.
const std::shared_ptr<const coefficients>& general_model();

/// Whatever the file lacks keeps its value in `base`. Events that `base` does not have are skipped, unless
/// `adds_events`.
coefficients parse_model(std::string_view text, const std::string& origin, coefficients base, bool adds_events = false);
std::string format_model(const coefficients& model);

}  // namespace warpnest::core
