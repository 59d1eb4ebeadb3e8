/// Splits a contraction into steps.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/ops/contract/form.hpp"

namespace warpnest::ops::contract {

struct order_step {
  std::vector<int> factors;  ///< Arrays: the inputs, and from `contract_arrays` on the results of earlier steps.
  int result;                ///< 0 for the last step.
  loop_set loops;            ///< All that it runs.
  loop_set kept;
};

using order = std::vector<order_step>;

/// One step that multiplies all the inputs.
order fused_order(const form& f);

/// The pairwise order with the fewest flops. An input first sums the loops that it alone has.
order cheapest_order(const form& f);

double flops_of(const form& f, const order& steps);

/// Such as "jk,kl->jl, then ij,jl->il", in the caller's indices.
std::string spelt(const form& f, const order& steps);

/// Places the arrays of an order in one stretch of memory, where one that is used up leaves its room to later ones.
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
