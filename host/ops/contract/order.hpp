/// The contraction order (or path), which splits a contraction into steps.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/ops/contract/form.hpp"

namespace warpnest::ops::contract {

struct order_step {
  std::vector<int> factors;  ///< Array numbers. Those from `contract_arrays` on are results of earlier steps.
  int result;                ///< 0 for the last step.
  loop_set loops;            ///< Every loop of the step, kept or summed.
  loop_set kept;
};

using order = std::vector<order_step>;

/// One step that multiplies all the inputs.
order fused_order(const form& f);

/// The pairwise order with the fewest flops. An index that only one input has is summed out first.
order cheapest_order(const form& f);

double flops_of(const form& f, const order& steps);

/// The order as text in the caller's indices, such as "jk,kl->jl, then ij,jl->il".
std::string spelt(const form& f, const order& steps);

/// A first-fit allocator of offsets for the arrays of an order. Later arrays reuse the space of released ones.
class arena {
 public:
  /// Returns the array's offset.
  index_t place(int array, index_t size);
  void release(const std::vector<int>& arrays);
  [[nodiscard]] index_t size() const { return size_; }

 private:
  struct tenant {
    int array;
    index_t end;
  };
  std::map<index_t, tenant> by_offset_;
  index_t size_ = 0;
};

}  // namespace warpnest::ops::contract
