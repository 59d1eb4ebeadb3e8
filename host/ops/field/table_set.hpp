#pragma once

#include <array>
#include <memory>

#include "cuda/field/args.hpp"
#include "host/plan/constants.hpp"

namespace warpnest::ops::field {

/// What `field_tables` holds: the caller's values, packed as [table][target layer][layer][row][column].
class table_set : public core::constant_values {
 public:
  /// Without tables by pair there is one target layer.
  using extents = std::array<index_t, 4>;

  /// `packed` is a vector of bytes on the host, or a buffer of them on the context's GPU.
  template <class Bytes>
  table_set(const context& ctx, dtype element, const kernels::table_symmetry& form, const extents& sizes, Bytes packed)
      : constant_values(ctx, element, std::move(packed)), symmetry(form), extent(sizes) {
    structure.append(core::bytes_of(symmetry, extent));
  }

  const kernels::table_symmetry symmetry;
  const extents extent;
};

/// The number of packed values. Throws if it does not fit in 63 bits.
index_t table_entries(int tables, const table_set::extents& sizes);

/// Host memory for the packed values.
std::vector<std::byte> table_storage(dtype type, int tables, const table_set::extents& sizes);

/// The entries that a table needs along an axis.
index_t entries_needed(index_t cells, bool periodic);

/// The tables of the transposed operator, which exchanges sources with targets. They are the same object if that is
/// symmetric.
std::shared_ptr<const core::constant_data> transposed(const std::shared_ptr<const core::constant_data>& tables);

/// Random tables, just large enough for a grid, to tune and test with.
std::shared_ptr<const core::constant_data> sample_tables(const context& ctx, dtype type,
                                                         const kernels::table_symmetry& symmetry,
                                                         const std::array<index_t, 3>& cells);

}  // namespace warpnest::ops::field
