#pragma once

#include <array>
#include <memory>
#include <optional>

#include "cuda/field/args.hpp"
#include "host/core/constants.hpp"

namespace warpnest::ops::field {

/// What `field_tables` holds: the caller's values, packed as [table][target layer][layer][row][column].
class table_set : public core::constant_data {
 public:
  /// Without tables by pair there is one target layer.
  using extents = std::array<index_t, 4>;

  /// A GPU's tables go to its memory, and any other context's stay on the host.
  table_set(const context& where, dtype element, const kernels::table_symmetry& form, const extents& sizes,
            std::vector<std::byte> packed);

  [[nodiscard]] const void* values() const { return on_device_ ? on_device_->data() : on_host_.data(); }

  const kernels::table_symmetry symmetry;
  const extents extent;

 private:
  std::vector<std::byte> on_host_;
  std::optional<buffer<std::byte>> on_device_;
};

/// The entries that a table needs along an axis.
index_t entries_needed(index_t cells, bool periodic);

/// Tables of random sixteenths between -1 and 1, just large enough for a grid, to tune and test with.
std::shared_ptr<const core::constant_data> sample_tables(const context& where, dtype type,
                                                         const kernels::table_symmetry& symmetry,
                                                         const std::array<index_t, 3>& cells);

}  // namespace warpnest::ops::field
