#pragma once

#include <span>
#include <vector>

#include "host/ops/gemm/trans.hpp"
#include "host/ops/gemm/unequal/summary.hpp"
#include "host/plan/constants.hpp"

namespace warpnest::ops::gemm {

/// How far into one of the three arrays a batch goes, and the product that goes farthest.
struct reach {
  index_t end = 0, product = 0;
};

/// The lists that the kernels work from: in a GPU's memory, or on the host for any other context.
class batch_data final : public core::constant_data {
 public:
  /// Throws if a product is not valid, or if two outputs overlap without being the same.
  batch_data(const context& ctx, std::span<const gemm_product> products, std::array<reading, 2> trans);

  const std::array<reading, 2> inputs;
  batch_summary summary;
  std::array<reach, 3> reaches;
  kernels::unequal_lists lists{};

 private:
  void list_outputs(std::span<const gemm_product> products);
  void list_pieces();

  std::vector<kernels::unequal_output> outputs_;
  std::vector<kernels::unequal_term> terms_;
  std::vector<kernels::unequal_piece> pieces_;
  core::uploads on_device_;
};

}  // namespace warpnest::ops::gemm
