/// Grows a block's box greedily, along whichever loop saves the most memory traffic for its extra shared memory.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/ops/contract/solvers/staged/blocking.hpp"

namespace warpnest::ops::contract {
namespace {

/// The fixed costs of a contiguous run and of a chunk, in equivalent bytes of memory traffic.
constexpr double run_overhead = 32;
constexpr double chunk_overhead = 512;
/// The limit for one step on one box, since the kernel counts iterations in ints.
constexpr double most_iterations = 1 << 24;

/// The next box extent to try along a loop: about double, and adjusted to cut a short loop into nearly equal pieces.
index_t next_piece(index_t extent, int piece) {
  for (auto most = static_cast<index_t>(std::bit_ceil(static_cast<unsigned>(piece) + 1));; most *= 2) {
    const index_t even =
        round_up(ceil_div(extent, ceil_div(extent, most)), std::gcd(extent, std::min<index_t>(most, 4)));
    if (extent > 16 * most) return most;
    if (even > piece) return even;
  }
}

class box_judge {
 public:
  box_judge(const form& f, const order& steps, const staged_parameters& p)
      : form_(f), steps_(steps), limits_(p), kept_(f.loops_of(0)) {
    for (int array = 0; array <= f.inputs; ++array) {
      std::vector<int>& axes = operand_axes_.emplace_back();
      for (int i = 0; i < std::ssize(f.loops); ++i) {
        if (f.loops[i].stride[array] != 0) axes.push_back(i);
      }
      std::ranges::stable_sort(axes, {}, [&](int i) { return std::abs(f.loops[i].stride[array]); });
      operands_.push_back(axes_of(f, steps, array));
    }
  }

  /// The bytes of shared memory for all the inputs, or for the largest result, which reuses their space.
  [[nodiscard]] double footprint(const per_loop& box) const {
    double elements = 0;
    for (int input = 1; input <= form_.inputs; ++input) elements += volume(box, operands_[input]);
    double bytes = elements * form_.element_bytes();
    for (const order_step& step : steps_) bytes = std::max(bytes, volume(box, step.kept) * form_.sum_bytes());
    return bytes;
  }

  [[nodiscard]] bool is_legal(const per_loop& box) const {
    loop_set wide = 0;
    for (std::size_t i = 0; i < box.size(); ++i) wide |= box[i] > 1 ? 1U << i : 0;
    const auto fits_a_box = [&](loop_set axes) { return std::popcount(axes & wide) <= kernels::deep_box::axes; };
    return footprint(box) <= 1024.0 * limits_.kib && std::ranges::all_of(operands_, fits_a_box) &&
           (limits_.stages == 1 || volume(box, kept_) <= limits_.threads * limits_.tile) &&
           std::ranges::all_of(steps_, [&](const order_step& step) {
             return fits_a_box(step.kept) && volume(box, step.loops) <= most_iterations &&
                    std::popcount(step.loops & wide) <= kernels::most_step_loops;
           });
  }

  [[nodiscard]] double traffic(const per_loop& box) const {
    double blocks = 1, chunks = 1;
    for (std::size_t i = 0; i < box.size(); ++i)
      (contains(kept_, i) ? blocks : chunks) *= static_cast<double>(ceil_div<index_t>(form_.loops[i].extent, box[i]));
    double per_chunk = chunk_overhead;
    for (int input = 1; input <= form_.inputs; ++input) per_chunk += moved(box, input);
    return blocks * (chunks * per_chunk + moved(box, 0));
  }

 private:
  static double volume(const per_loop& box, loop_set axes) {
    double product = 1;
    for (; axes != 0; axes &= axes - 1) product *= box[std::countr_zero(axes)];
    return product;
  }

  [[nodiscard]] double moved(const per_loop& box, int array) const {
    double run = 1, next = 0;
    for (const int i : operand_axes_[array]) {
      const double stride = std::abs(static_cast<double>(form_.loops[i].stride[array]));
      if (next != 0 && stride != next) break;
      run *= box[i];
      next = stride * box[i];
    }
    return volume(box, operands_[array]) * (form_.element_bytes() + run_overhead / run);
  }

  const form& form_;
  const order& steps_;
  staged_parameters limits_;
  loop_set kept_;
  std::vector<loop_set> operands_;
  std::vector<std::vector<int>> operand_axes_;  ///< Each with the fastest first.
};

}  // namespace

loop_set axes_of(const form& f, const order& steps, int array) {
  if (array >= kernels::contract_arrays) return steps[array - kernels::contract_arrays].kept;
  loop_set axes = 0;
  for (std::size_t i = 0; i < f.loops.size(); ++i) axes |= f.loops[i].stride[array] != 0 ? 1U << i : 0;
  return axes;
}

std::optional<per_loop> choose_box(const form& f, const order& steps, const staged_parameters& p) {
  constexpr index_t longest = 1 << 14;
  const box_judge judge(f, steps, p);
  per_loop box(f.loops.size(), 1);
  for (std::size_t i = 0; i < box.size() && p.stages == 1; ++i) {
    if (f.loops[i].is_kept()) continue;
    if (f.loops[i].extent > longest) return std::nullopt;
    box[i] = static_cast<int>(f.loops[i].extent);
  }
  if (!judge.is_legal(box)) return std::nullopt;

  for (per_loop best = box;; box = best) {
    const double traffic = judge.traffic(box), footprint = judge.footprint(box);
    double best_yield = 0;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const index_t extent = f.loops[i].extent;
      if (box[i] == extent) continue;
      per_loop grown = box;
      for (const index_t piece : {next_piece(extent, box[i]), extent}) {
        if (piece > longest) continue;
        grown[i] = static_cast<int>(piece);
        if (!judge.is_legal(grown)) continue;
        const double yield =
            std::log(traffic / judge.traffic(grown)) / (0.01 + std::log(judge.footprint(grown) / footprint));
        if (yield > best_yield) {
          best_yield = yield;
          best = grown;
        }
      }
    }
    if (best == box) return box;
  }
}

}  // namespace warpnest::ops::contract
