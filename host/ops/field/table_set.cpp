#include "host/ops/field/table_set.hpp"

#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/field.hpp"

namespace warpnest {
namespace ops::field {
namespace {

using core::refuse;

kernels::table_symmetry symmetry_of(const std::vector<detail::any_view>& tables, const field_table_options& options) {
  const int count = static_cast<int>(tables.size());
  if (count != 9 && count != 6 && count != 1)
    refuse("field tables: {} came, but there must be 9, 6 symmetric ones, or 1 for a scalar field", count);
  const layout& first = *tables.front().shape;
  if (first.rank() < 2 || first.rank() > 4) {
    refuse(
        "field tables: table 0 has rank {}, but must be (target layer, source layer, row, column), (layer, row, "
        "column) or (row, column)",
        first.rank());
  }
  if (!options.parities.empty() && std::ssize(options.parities) != count)
    refuse("field tables: there are parities for {} tables, but {} tables came", options.parities.size(), count);
  kernels::table_symmetry symmetry{count, first.rank() == 4 ? 1 : 0, {}, {}};
  if (symmetry.by_pair != 0 && options.periodic[kernels::layer_axis])
    refuse("field tables: the layers cannot be periodic, since tables by pair of layers have no offset to wrap round");
  for (int table = 0; table < count; ++table) {
    const layout& shape = *tables[table].shape;
    if (!core::same_extents(shape, first))
      refuse("field tables: table {} is {}, but table 0 is {}", table, core::extents_text(shape),
             core::extents_text(first));
    if (shape.size() > 0 && tables[table].data == nullptr) refuse("field tables: table {} is a null pointer", table);
    for (int axis = 0; axis < 3; ++axis) {
      if (!options.parities.empty() && options.parities[table][axis] == parity::odd) symmetry.odd[axis] |= 1 << table;
      symmetry.periodic[axis] = options.periodic[axis] ? 1 : 0;
    }
  }
  return symmetry;
}

}  // namespace

index_t table_entries(int tables, const table_set::extents& sizes) {
  index_t count = tables;
  for (const index_t size : sizes) count = core::checked_product(count, size);
  return count;
}

std::vector<std::byte> table_storage(dtype type, int tables, const table_set::extents& sizes) {
  return core::host_storage(core::formatted("field tables: a set of {} tables of {}", tables, core::join(sizes, "x")),
                            table_entries(tables, sizes), type);
}

index_t entries_needed(index_t cells, bool periodic) { return periodic ? std::min(cells, cells / 2 + 1) : cells; }

std::shared_ptr<const core::constant_data> sample_tables(const context& ctx, dtype type,
                                                         const kernels::table_symmetry& symmetry,
                                                         const std::array<index_t, 3>& cells) {
  table_set::extents sizes{symmetry.by_pair != 0 ? cells[kernels::layer_axis] : 1};
  for (int axis = 0; axis < 3; ++axis) sizes[1 + axis] = entries_needed(cells[axis], symmetry.periodic[axis] != 0);
  std::vector<std::byte> packed = table_storage(type, symmetry.tables, sizes);
  core::fill_with_samples(packed, type);
  return std::make_shared<const table_set>(ctx, type, symmetry, sizes, std::move(packed));
}

std::shared_ptr<const core::constant_data> transposed(const std::shared_ptr<const core::constant_data>& tables) {
  const auto& set = static_cast<const table_set&>(*tables);
  const kernels::table_symmetry& form = set.symmetry;
  const int changes_sign = form.odd[0] ^ form.odd[1] ^ form.odd[2];  // A bit for each table.
  if (form.tables != 9 && form.by_pair == 0 && changes_sign == 0) return tables;

  const layout stored = row_major(form.tables, set.extent[0], set.extent[1], set.extent[2], set.extent[3]);
  const layout turned = form.by_pair != 0 ? stored.permuted({0, 2, 1, 3, 4}) : stored;
  const table_set::extents sizes{turned.extent(1), turned.extent(2), turned.extent(3), turned.extent(4)};
  kernels::table_symmetry symmetry = form;
  std::ranges::fill(symmetry.odd, 0);
  std::vector<std::byte> packed = table_storage(set.type, form.tables, sizes);
  core::real_types::dispatch(set.type, [&]<class T>(T) {
    T* next = reinterpret_cast<T*>(packed.data());
    for (int table = 0; table < form.tables; ++table) {
      const int source = form.tables == 9 ? table % 3 * 3 + table / 3 : table;
      for (int axis = 0; axis < 3; ++axis) symmetry.odd[axis] |= (form.odd[axis] >> source & 1) << table;
      const view one = view(static_cast<const T*>(set.values()), turned).sliced(0, source, source + 1);
      core::pack_into(reinterpret_cast<std::byte*>(next), set.owner, one);
      const std::span copied(std::exchange(next, next + one.layout().size()), one.layout().size());
      if ((changes_sign >> source & 1) != 0) std::ranges::transform(copied, copied.begin(), std::negate{});
    }
  });
  return std::make_shared<const table_set>(set.owner, set.type, symmetry, sizes, std::move(packed));
}

}  // namespace ops::field

detail::constant_use detail::make_field_tables(const context& ctx, const std::vector<any_view>& tables,
                                               const field_table_options& options) {
  const kernels::table_symmetry symmetry = ops::field::symmetry_of(tables, options);
  const dtype type = tables.front().type;
  for (const any_view& table : tables) {
    const std::vector<dtype> allowed = &table == tables.data() ? field_operation().types : std::vector{type};
    if (std::ranges::count(allowed, table.type) == 0) core::refuse_type("field tables: a table", table.type, allowed);
  }
  ops::field::table_set::extents sizes{1, 1, 1, 1};
  std::ranges::copy_backward(core::extents_of(*tables.front().shape), sizes.end());

  std::vector<std::byte> packed = ops::field::table_storage(type, symmetry.tables, sizes);
  std::byte* next = packed.data();
  for (const any_view& table : tables) next = core::pack_into(next, ctx, table);
  return {std::make_shared<const ops::field::table_set>(ctx, type, symmetry, sizes, std::move(packed))};
}

}  // namespace warpnest
