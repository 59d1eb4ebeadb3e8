#include "host/ops/field/table_set.hpp"

#include "host/core/dtype.hpp"
#include "host/core/geometry.hpp"
#include "host/core/text.hpp"
#include "warpnest/field.hpp"

namespace warpnest {
namespace ops::field {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  core::refuse("field tables: ", parts...);
}

std::vector<std::byte> storage_for(dtype type, int tables, const table_set::extents& sizes) {
  index_t count = tables;
  for (const index_t size : sizes) count = core::checked_product(count, size);
  return core::host_storage(core::cat("field tables: a set of ", tables, " tables of ", core::join(sizes, "x")), count,
                            type);
}

kernels::table_symmetry symmetry_of(const std::vector<detail::any_view>& tables, const field_table_options& options) {
  const int count = static_cast<int>(tables.size());
  if (count != 9 && count != 6 && count != 1)
    refuse(count, " came, but there must be 9, 6 symmetric ones, or 1 for a scalar field");
  const layout& first = *tables.front().shape;
  if (first.rank() < 2 || first.rank() > 4) {
    refuse("table 0 has rank ", first.rank(), ", but must be (target layer, source layer, row, column), ",
           "(layer, row, column) or (row, column)");
  }
  if (!options.parities.empty() && std::ssize(options.parities) != count)
    refuse("there are parities for ", options.parities.size(), " tables, but ", count, " tables came");
  kernels::table_symmetry symmetry{count, first.rank() == 4 ? 1 : 0, {}, {}};
  if (symmetry.by_pair != 0 && options.periodic[kernels::layer_axis])
    refuse("the layers cannot be periodic, since tables by pair of layers have no offset to wrap round");
  for (int table = 0; table < count; ++table) {
    const layout& shape = *tables[table].shape;
    if (!core::same_extents(shape, first))
      refuse("table ", table, " is ", core::extents_text(shape), ", but table 0 is ", core::extents_text(first));
    if (shape.size() > 0 && tables[table].data == nullptr) refuse("table ", table, " is a null pointer");
    for (int axis = 0; axis < 3; ++axis) {
      if (!options.parities.empty() && options.parities[table][axis] == parity::odd) symmetry.odd[axis] |= 1 << table;
      symmetry.periodic[axis] = options.periodic[axis] ? 1 : 0;
    }
  }
  return symmetry;
}

}  // namespace

index_t entries_needed(index_t cells, bool periodic) { return periodic ? std::min(cells, cells / 2 + 1) : cells; }

std::shared_ptr<const core::constant_data> sample_tables(const context& where, dtype type,
                                                         const kernels::table_symmetry& symmetry,
                                                         const std::array<index_t, 3>& cells) {
  table_set::extents sizes{symmetry.by_pair != 0 ? cells[kernels::layer_axis] : 1};
  for (int axis = 0; axis < 3; ++axis) sizes[1 + axis] = entries_needed(cells[axis], symmetry.periodic[axis] != 0);
  std::vector<std::byte> packed = storage_for(type, symmetry.tables, sizes);
  core::fill_with_samples(packed, type);
  return std::make_shared<const table_set>(where, type, symmetry, sizes, std::move(packed));
}

}  // namespace ops::field

detail::constants detail::make_field_tables(const context& where, const std::vector<any_view>& tables,
                                            const field_table_options& options) {
  const kernels::table_symmetry symmetry = ops::field::symmetry_of(tables, options);
  const dtype type = tables.front().type;
  core::require_real("field tables: table 0", type);
  ops::field::table_set::extents sizes{1, 1, 1, 1};
  std::ranges::copy_backward(core::extents_of(*tables.front().shape), sizes.end());

  std::vector<std::byte> packed = ops::field::storage_for(type, symmetry.tables, sizes);
  std::byte* next = packed.data();
  for (const any_view& table : tables) next = core::pack_into(next, where, table);
  return std::make_shared<const ops::field::table_set>(where, type, symmetry, sizes, std::move(packed));
}

}  // namespace warpnest
