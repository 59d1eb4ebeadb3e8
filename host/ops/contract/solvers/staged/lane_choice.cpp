/// Maps each step of a box to threads: a register tile where factors are reused, then spare threads along the sum.
#include <algorithm>
#include <bit>
#include <limits>

#include "host/ops/contract/solvers/staged/blocking.hpp"

namespace warpnest::ops::contract {
namespace {

class step_lanes {
 public:
  step_lanes(const form& f, const order& steps, const order_step& step, const staged_parameters& p, const per_loop& box)
      : box_(box), limits_(p), lanes_(box.size(), 1) {
    loop_set in_all = step.kept;
    for (const int array : step.factors) in_all &= factors_.emplace_back(axes_of(f, steps, array));
    for (const int i : f.by_pace(step.loops)) {
      if (box[i] == 1) continue;
      (contains(step.kept, i) ? kept_ : summed_).push_back(i);
      if (contains(step.kept, i)) lanes_[i] = box[i];
      if (contains(step.kept & ~in_all, i)) reusing_.push_back(i);
    }
    per_loop best = lanes_;
    double least = std::numeric_limits<double>::infinity();
    search(0, p.tile, best, least);
    lanes_ = best;
    fit_into_block();
  }

  [[nodiscard]] const per_loop& lanes() const { return lanes_; }

  [[nodiscard]] int places() const {
    int product = 1;
    for (const int each : lanes_) product *= each;
    return product;
  }

  /// Spreads the summed loops over threads that would otherwise be idle, but leaves each at least four terms.
  void share_sum() {
    int terms = 1;
    for (const int i : summed_) terms *= box_[i];
    auto spare = static_cast<unsigned>(std::min(limits_.threads / places(), terms / 4));
    for (const int i : summed_) {
      lanes_[i] = static_cast<int>(std::bit_floor(std::clamp<unsigned>(spare, 1, box_[i])));
      spare /= lanes_[i];
    }
  }

 private:
  [[nodiscard]] int turns(int i) const { return ceil_div(box_[i], lanes_[i]); }

  [[nodiscard]] int tile(loop_set axes = ~0U) const {
    int product = 1;
    for (const int i : kept_) product *= contains(axes, i) ? turns(i) : 1;
    return product;
  }

  /// Tries every register tile of at most `most` accumulators on the loops from `level` on.
  void search(std::size_t level, int most, per_loop& best, double& least) {
    if (level == reusing_.size()) {
      double per_term = 0.4 * tile();
      for (const loop_set axes : factors_) per_term += tile(axes);
      const double cost = per_term * places() * (1 + 0.001 * tile());
      if (cost < least) {
        least = cost;
        best = lanes_;
      }
      return;
    }
    const int i = reusing_[level];
    for (int wanted = 1; wanted <= std::min(most, box_[i]); ++wanted) {
      lanes_[i] = ceil_div(box_[i], wanted);
      if (turns(i) == wanted) search(level + 1, most / wanted, best, least);
    }
  }

  /// Enlarges the register tile along the slowest loops, if the block's threads can then cover the box in one round.
  void fit_into_block() {
    const per_loop before = lanes_;
    for (auto i = kept_.rbegin(); i != kept_.rend() && places() > limits_.threads; ++i) {
      const int most_lanes = std::max(1, limits_.threads / (places() / lanes_[*i]));
      lanes_[*i] = ceil_div(box_[*i], ceil_div(box_[*i], most_lanes));
    }
    if (tile() > limits_.tile) lanes_ = before;
  }

  const per_loop& box_;
  staged_parameters limits_;
  per_loop lanes_;
  std::vector<loop_set> factors_;
  std::vector<int> kept_, summed_, reusing_;  ///< Each with the fastest first.
};

}  // namespace

std::optional<blocking> choose_lanes(const form& f, const order& steps, const staged_parameters& p,
                                     const per_loop& box) {
  blocking chosen{box, {}, warp_lanes};
  for (const order_step& step : steps) {
    step_lanes mine(f, steps, step, p, box);
    if (p.stages > 1 && mine.places() > p.threads) return std::nullopt;
    if (steps.size() == 1) mine.share_sum();
    chosen.lanes.push_back(mine.lanes());
    const int each_round = ceil_div(mine.places(), ceil_div(mine.places(), p.threads));
    chosen.threads = std::max(chosen.threads, round_up(each_round, warp_lanes));
  }
  return chosen;
}

}  // namespace warpnest::ops::contract
