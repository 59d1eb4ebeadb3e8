#pragma once

#include <span>
#include <vector>

#include "cuda/gather_scatter/args.hpp"
#include "host/plan/constants.hpp"

namespace warpnest::ops::gather_scatter {

/// All that a plan needs to know of a numbering.
struct mesh_summary {
  index_t points = 0, groups = 0, copies = 0, masked = 0, entries = 0;
  index_t slots = 0, shared = 0, shared_copies = 0;
};

/// `kernels::index_rows` while they are made.
struct rows {
  std::vector<unsigned> starts{0};
  std::vector<int> items;

  [[nodiscard]] index_t count() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::span<const int> operator[](index_t row) const {
    return std::span(items).subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

/// The groups of at most `lane_entries` copies, laid out for `gather_slices`.
std::vector<int> slices_of(const rows& groups);

/// The lists that the kernels work from: in a GPU's memory, or on the host for any other context.
class numbering_data final : public core::constant_data {
 public:
  /// Throws if a number, a masked point or a slot is not valid.
  numbering_data(const context& ctx, std::span<const std::int64_t> numbers, const numbering_options& options);

  mesh_summary summary;
  kernels::gather_lists lists{};

 private:
  template <class Index>
  const Index* keep(std::vector<Index> values);
  kernels::index_list keep_list(std::vector<int> values);
  kernels::index_rows keep_rows(rows values);

  std::vector<std::shared_ptr<const void>> on_host_;
  core::uploads on_device_;
};

}  // namespace warpnest::ops::gather_scatter
