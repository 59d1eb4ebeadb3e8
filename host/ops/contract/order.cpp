#include "host/ops/contract/order.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "host/support/text.hpp"

namespace warpnest::ops::contract {
namespace {

/// Finds the cheapest contraction order by dynamic programming over the subsets of the inputs.
class order_search {
 public:
  explicit order_search(const form& f) : form_(f), everything_((1U << f.inputs) - 1), subsets_(everything_ + 1) {
    for (unsigned set = 1; set <= everything_; ++set)
      subsets_[set].loops = subsets_[set & (set - 1)].loops | f.loops_of(1 + std::countr_zero(set));
    for (unsigned set = 1; set <= everything_; ++set) {
      subset& mine = subsets_[set];
      mine.kept = mine.loops & (f.loops_of(0) | subsets_[everything_ ^ set].loops);
      if (!std::has_single_bit(set)) split(set);
    }
  }

  order best() {
    emit(everything_);
    steps_.back().result = 0;
    return steps_;
  }

 private:
  struct subset {
    loop_set loops, kept;
    double cost;
    unsigned first_part;
  };

  void split(unsigned set) {
    subset& mine = subsets_[set];
    mine.cost = std::numeric_limits<double>::infinity();
    for (unsigned part = (set - 1) & set; part > 0; part = (part - 1) & set) {
      const subset &one = subsets_[part], &other = subsets_[set ^ part];
      // Among equal flops, the smaller result wins.
      const double cost = one.cost + other.cost + form_.count(one.kept | other.kept) + 1e-3 * form_.count(mine.kept);
      if (part < (set ^ part) && (cost < mine.cost || mine.first_part == 0)) {
        mine.cost = cost;
        mine.first_part = part;
      }
    }
  }

  /// Lists the steps for a subset, and returns the array that holds its result.
  int emit(unsigned set) {
    const subset& mine = subsets_[set];
    order_step step{{1 + std::countr_zero(set)}, 0, mine.loops, mine.kept};
    if (!std::has_single_bit(set)) {
      const unsigned other = set ^ mine.first_part;
      step.factors = {emit(mine.first_part), emit(other)};
      step.loops = subsets_[mine.first_part].kept | subsets_[other].kept;
    } else if (mine.kept == mine.loops && set != everything_) {
      return step.factors.front();
    }
    step.result = kernels::contract_arrays + static_cast<int>(steps_.size());
    return steps_.emplace_back(step).result;
  }

  const form& form_;
  unsigned everything_;
  std::vector<subset> subsets_;
  order steps_;
};

}  // namespace

order fused_order(const form& f) {
  order_step step{{}, 0, f.all(), f.loops_of(0)};
  for (int input = 1; input <= f.inputs; ++input) step.factors.push_back(input);
  return {step};
}

order cheapest_order(const form& f) { return order_search(f).best(); }

double flops_of(const form& f, const order& steps) {
  double flops = 0;
  for (const order_step& step : steps)
    flops += f.count(step.loops) * static_cast<double>(step.factors.size() - (step.loops == step.kept ? 1 : 0));
  return flops;
}

std::string spelt(const form& f, const order& steps) {
  const auto term = [&](int array) {
    const bool is_operand = array < kernels::contract_arrays;
    std::vector<int> numbers = f.by_pace(is_operand ? f.loops_of(array) : steps[array - kernels::contract_arrays].kept);
    if (is_operand) std::ranges::stable_sort(numbers, {}, [&](int i) { return std::abs(f.loops[i].stride[array]); });
    std::string text;
    for (const int i : numbers) text.insert(0, f.loops[i].name);
    // The axes of an ellipsis are named by digits.
    const auto is_digit = [](char c) { return c <= '9'; };
    if (const auto dots = std::ranges::find_if(text, is_digit); dots != text.end()) {
      const std::size_t at = dots - text.begin();
      std::erase_if(text, is_digit);
      text.insert(at, "...");
    }
    return text;
  };
  std::vector<std::string> parts;
  for (const order_step& step : steps) {
    std::vector<std::string> factors;
    for (const int array : step.factors) factors.push_back(term(array));
    parts.push_back(formatted("{}->{}", core::join(factors, ","), term(step.result)));
  }
  return core::join(parts, ", then ");
}

index_t arena::place(int array, index_t size) {
  index_t offset = 0;
  for (const auto& [begin, other] : by_offset_) {
    if (begin - offset >= size) break;
    offset = other.end;
  }
  by_offset_[offset] = {array, offset + size};
  size_ = std::max(size_, offset + size);
  return offset;
}

void arena::release(const std::vector<int>& arrays) {
  std::erase_if(by_offset_, [&](const auto& each) { return std::ranges::count(arrays, each.second.array) > 0; });
}

}  // namespace warpnest::ops::contract
