#pragma once

#include <string>
#include <vector>

#include "host/ops/gemm/trans.hpp"
#include "host/ops/gemm/unequal/summary.hpp"

namespace warpnest::ops::gemm {

/// A batch as a problem line describes it. It stands for one sample batch, whose m, n and k are each drawn from the
/// sizes with a fixed seed, and whose matrices are packed one after another.
class size_mix {
 public:
  explicit size_mix(const core::problem_line& line);
  /// The mix that is most like a caller's batch.
  explicit size_mix(const batch_summary& batch);

  /// Such as "5,13,23" or "4..32".
  [[nodiscard]] std::string sizes_text() const;
  [[nodiscard]] index_t batch() const { return batch_; }
  [[nodiscard]] index_t terms() const { return terms_; }
  [[nodiscard]] index_t largest() const { return sizes_.back(); }
  [[nodiscard]] double mean() const;

  /// The draws repeat, so this takes the same short time for any count.
  [[nodiscard]] batch_summary summary() const;
  [[nodiscard]] std::vector<gemm_product> sample(const std::array<reading, 2>& inputs) const;

 private:
  /// The sizes of one term of one output.
  [[nodiscard]] gemm_product drawn(index_t output, index_t term) const;

  std::vector<index_t> sizes_;  ///< In rising order. For a range, its two ends.
  bool is_range_ = false;
  index_t batch_, terms_;
};

}  // namespace warpnest::ops::gemm
