/// The tables of the demagnetising tensor: the checks of their arguments, and the images that each entry sums.
#include <cmath>

#include "host/arrays/geometry.hpp"
#include "host/ops/field/demag/images.hpp"
#include "host/ops/field/demag/newell.hpp"
#include "host/ops/field/demag/sums.hpp"
#include "host/ops/field/table_set.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/demag.hpp"

namespace warpnest {
namespace ops::field {
namespace {

using core::refuse;

/// The most evaluations of the tensor that counted images may need, which take a core about twenty minutes.
constexpr double most_image_terms = 0x1p36;
/// The most offsets along one axis, whose list then takes 512 MiB.
constexpr index_t most_image_offsets = index_t{1} << 24;

void check_layers(const std::vector<demag_layer>& layers, index_t count, const point& cell) {
  if (std::ssize(layers) != count)
    refuse("demag_tables: layers has {} entries, but there are {} cells along z", layers.size(), count);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const auto [bottom, thickness] = layers[i];
    if (!std::isfinite(thickness) || thickness <= 0)
      refuse("demag_tables: the thickness of layers[{}] is {}, but must be finite and above 0", i, thickness);
    if (!std::isfinite(bottom)) refuse("demag_tables: the bottom of layers[{}] is not finite", i);
    check_cell(core::formatted("demag_tables: in layers[{}]", i), {cell[0], cell[1], thickness});
    if (i == 0) continue;
    // The slack is for a bottom that was itself summed from thicknesses.
    const double top = layers[i - 1].bottom + layers[i - 1].thickness;
    if (top - bottom > 1e-9 * std::min(thickness, layers[i - 1].thickness)) {
      refuse("demag_tables: layers[{}] starts at {}, but layers[{}] ends at {}; they must rise and not overlap", i,
             bottom, i - 1, top);
    }
  }
  // The two terms of `as_equal_layers` cancel by about this ratio.
  const auto [thinnest, thickest] = std::ranges::minmax(layers, {}, &demag_layer::thickness);
  if (thickest.thickness > 1000 * (1 + 1e-9) * thinnest.thickness)
    core::throw_error(errc::limit_exceeded,
                      "demag_tables: one of layers is over 1000 times as thick as another, which is the limit");
}

void check_grid(const std::array<index_t, 3>& cells, const point& cell, const demag_options& options) {
  int endless_axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] < 0) refuse("demag_tables: there are {} cells along {}", cells[axis], "xyz"[axis]);
    if (options.images[axis] < 0)
      refuse("demag_tables: images is {} along {}, but cannot be negative", options.images[axis], "xyz"[axis]);
    if (core::checked_product(cells[axis], options.images[axis]) > most_image_offsets / 2) {
      core::throw_error(errc::limit_exceeded,
                        "demag_tables: the images along {} make over 2^24 offsets, which is the limit", "xyz"[axis]);
    }
    endless_axes += options.periodic[axis] && options.images[axis] == 0 ? 1 : 0;
  }
  if (endless_axes == 3)
    refuse(
        "demag_tables: with periodic along all three axes the sum depends on its order, so give images for at least "
        "one");
  if (options.layers.empty()) return check_cell("demag_tables", cell);
  if (options.periodic[2] || options.images[2] > 0) refuse("demag_tables: layers cannot be periodic along z");
  check_layers(options.layers, cells[2], cell);
}

/// The overlap of two unequal layers, against their offset, is a trapezoid. That is the difference of two triangles,
/// and a triangle is the overlap of two equal layers.
std::vector<image> as_equal_layers(const demag_layer& target, const demag_layer& source) {
  const double distance = std::abs(target.bottom - source.bottom + (target.thickness - source.thickness) / 2);
  const double mean = (target.thickness + source.thickness) / 2,
               spread = std::abs(target.thickness - source.thickness) / 2;
  const auto pair = [&](double thickness, double sign) {
    const double weight = sign * thickness / target.thickness;
    return image{distance / thickness, weight, weight, thickness};
  };
  if (spread < 1e-7 * mean) return {pair(mean, 1)};  // The second term is of the order of its square.
  return {pair(mean, 1), pair(spread, -1)};
}

class table_maker {
 public:
  table_maker(const std::array<index_t, 3>& cells, const point& cell, const demag_options& options)
      : layers_(options.layers) {
    const double height = layers_.empty() ? static_cast<double>(cells[2]) * cell[2]
                                          : layers_.back().bottom + layers_.back().thickness - layers_.front().bottom;
    const point size{static_cast<double>(cells[0]) * cell[0], static_cast<double>(cells[1]) * cell[1], height};
    double terms = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_periodic = options.periodic[axis] || options.images[axis] > 0;
      // The images beyond a distance add about the size of the grid over that distance to the mean field.
      const double horizon = is_periodic ? 1e10 * std::ranges::max(size) / cell[axis] : 0;
      rules_.emplace_back(cells[axis], cell[axis], is_periodic, options.images[axis], horizon);
      symmetry_.periodic[2 - axis] = is_periodic ? 1 : 0;
      extents_[3 - axis] = entries_needed(cells[axis], is_periodic);
      terms *= static_cast<double>(extents_[3 - axis]) * rules_.back().near_count();
      for (int table = 0; table < 6; ++table)
        symmetry_.odd[2 - axis] |= tensor_axes(table).is_odd_along(axis) ? 1 << table : 0;
    }
    symmetry_.by_pair = layers_.empty() ? 0 : 1;
    extents_[0] = layers_.empty() ? 1 : cells[2];
    if (std::ranges::max(options.images) > 0 && terms * static_cast<double>(extents_[0]) > most_image_terms) {
      core::throw_error(errc::limit_exceeded,
                        "demag_tables: those images make over 2^36 terms, which is the limit; with periodic alone, it "
                        "sums them all faster");
    }
  }

  [[nodiscard]] std::shared_ptr<const table_set> tables(const context& ctx, dtype type) const {
    const index_t count = table_entries(symmetry_.tables, extents_);
    if (ctx.kind() != context_kind::gpu || count == 0) {
      std::vector<std::byte> packed = table_storage(type, symmetry_.tables, extents_);
      if (count > 0) sum_on_host(terms(), type, packed.data());
      return std::make_shared<const table_set>(ctx, type, symmetry_, extents_, std::move(packed));
    }
    buffer<std::byte> packed(ctx, core::checked_product(count, core::size_of(type)));
    sum_on_gpu(ctx, terms(), type, packed.data());
    return std::make_shared<const table_set>(ctx, type, symmetry_, extents_, std::move(packed));
  }

 private:
  /// With unequal layers, the entries along z are [target layer][source layer].
  [[nodiscard]] table_terms terms() const {
    table_terms all;
    for (int axis = 0; axis < (layers_.empty() ? 3 : 2); ++axis) {
      axis_terms& mine = all[2 - axis];
      for (index_t entry = 0; entry < extents_[3 - axis]; ++entry) mine.near.add_entry(rules_[axis].near(entry));
      if (!rules_[axis].far().empty()) mine.far.add_entry(rules_[axis].far());
    }
    for (const demag_layer& target : layers_) {
      for (const demag_layer& source : layers_) all[0].near.add_entry(as_equal_layers(target, source));
    }
    return all;
  }

  kernels::table_symmetry symmetry_{.tables = 6};
  table_set::extents extents_{};
  const std::vector<demag_layer>& layers_;
  std::vector<image_rule> rules_;
};

}  // namespace
}  // namespace ops::field

detail::constant_use detail::make_demag_tables(const context& ctx, dtype type, const std::array<index_t, 3>& cells,
                                               const std::array<double, 3>& cell, const demag_options& options) {
  using namespace ops::field;
  if (!core::real_types::has(type)) core::refuse_type("demag_tables: the type", type, core::real_types::all());
  check_grid(cells, cell, options);
  const table_maker maker(cells, cell, options);
  return {core::within_host_memory("demag_tables: the list of images", [&] { return maker.tables(ctx, type); })};
}

}  // namespace warpnest
