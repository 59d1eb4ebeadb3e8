/// Makes the tables of the demagnetising tensor on the host's cores.
#include <atomic>
#include <cmath>
#include <future>
#include <thread>

#include "host/arrays/geometry.hpp"
#include "host/ops/field/demag/images.hpp"
#include "host/ops/field/demag/newell.hpp"
#include "host/ops/field/table_set.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/demag.hpp"

namespace warpnest {
namespace ops::field {
namespace {

using core::refuse;

/// The most evaluations of the tensor that counted images may need, which take a core about twenty minutes.
constexpr double most_image_terms = 0x1p36;
/// The most offsets along one axis, whose list then takes 400 MB.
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

/// Equal cells at some distance along z. The tensor of one entry along z is a weighted sum of those.
struct slab_pair {
  double thickness;
  image at;
};

/// The overlap of two unequal layers, against their offset, is a trapezoid. That is the difference of two triangles,
/// and a triangle is the overlap of two equal layers.
std::vector<slab_pair> as_equal_layers(const demag_layer& target, const demag_layer& source) {
  const double distance = std::abs(target.bottom - source.bottom + (target.thickness - source.thickness) / 2);
  const double mean = (target.thickness + source.thickness) / 2,
               spread = std::abs(target.thickness - source.thickness) / 2;
  const auto pair = [&](double thickness, double sign) {
    const double weight = sign * thickness / target.thickness;
    return slab_pair{thickness, {distance / thickness, weight, weight}};
  };
  if (spread < 1e-7 * mean) return {pair(mean, 1)};  // The second term is of the order of its square.
  return {pair(mean, 1), pair(spread, -1)};
}

class table_maker {
 public:
  table_maker(const std::array<index_t, 3>& cells, const point& cell, const demag_options& options)
      : cell_(cell), layers_(options.layers) {
    const double height = layers_.empty() ? static_cast<double>(cells[2]) * cell[2]
                                          : layers_.back().bottom + layers_.back().thickness - layers_.front().bottom;
    const point size{static_cast<double>(cells[0]) * cell[0], static_cast<double>(cells[1]) * cell[1], height};
    double terms = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_periodic = options.periodic[axis] || options.images[axis] > 0;
      // The images beyond a distance add about the size of the grid over that distance to the mean field.
      const double horizon = is_periodic ? 1e10 * std::ranges::max(size) / cell[axis] : 0;
      rules_.emplace_back(cells[axis], is_periodic, options.images[axis], horizon);
      symmetry.periodic[2 - axis] = is_periodic ? 1 : 0;
      extents[3 - axis] = entries_needed(cells[axis], is_periodic);
      terms *= static_cast<double>(extents[3 - axis]) * rules_.back().near_count();
      for (int table = 0; table < 6; ++table) symmetry.odd[2 - axis] |= is_odd(table, axis) ? 1 << table : 0;
    }
    symmetry.by_pair = layers_.empty() ? 0 : 1;
    extents[0] = layers_.empty() ? 1 : cells[2];
    if (std::ranges::max(options.images) > 0 && terms * static_cast<double>(extents[0]) > most_image_terms) {
      core::throw_error(errc::limit_exceeded,
                        "demag_tables: those images make over 2^36 terms, which is the limit; with periodic alone, it "
                        "sums them all faster");
    }
  }

  kernels::table_symmetry symmetry{.tables = 6};
  table_set::extents extents{};

  /// Writes [table][target layer][layer][row][column].
  template <class T>
  void fill(T* values) const {
    // Along each axis, the far images give the same at every offset. So they are summed once, as one entry more.
    const index_t planes = extents[0] * extents[1], rows = extents[2], columns = extents[3];
    const auto far_entries = [&](int axis) { return rules_[axis].far().empty() ? 0 : 1; };
    const index_t all_planes = planes + far_entries(2), all_rows = rows + far_entries(1);
    std::vector<std::vector<image>> xs;
    for (index_t column = 0; column < columns + far_entries(0); ++column) xs.push_back(images_of(0, column, columns));
    const auto line_at = [&](index_t plane, index_t row) {
      const std::vector<slab_pair> zs = along_z(plane, planes);
      const std::vector<image> ys = images_of(1, row, rows);
      std::vector<symmetric_tensor> line(xs.size());
      std::ranges::transform(xs, line.begin(), [&](const std::vector<image>& each) { return sum(each, ys, zs); });
      for (index_t column = 0; column < columns && far_entries(0) > 0; ++column) add(line[column], line.back());
      return line;
    };

    std::vector<std::vector<symmetric_tensor>> far_row(far_entries(1) * all_planes), far_plane(far_entries(2) * rows);
    share_out(std::ssize(far_row), [&](index_t plane) { far_row[plane] = line_at(plane, rows); });
    share_out(std::ssize(far_plane), [&](index_t row) { far_plane[row] = line_at(planes, row); });
    share_out(planes * rows, [&](index_t number) {
      const index_t plane = number / rows, row = number % rows;
      std::vector<symmetric_tensor> line = line_at(plane, row);
      for (index_t column = 0; column < columns; ++column) {
        if (all_rows > rows) add(line[column], far_row[plane][column]);
        if (all_planes > planes) add(line[column], far_plane[row][column]);
        if (all_rows > rows && all_planes > planes) add(line[column], far_row[planes][column]);
        for (index_t table = 0; table < 6; ++table)
          values[(table * planes * rows + number) * columns + column] = static_cast<T>(line[column][table]);
      }
    });
  }

 private:
  static constexpr bool is_odd(int table, int axis) {
    return (tensor_axes[table][0] == axis) != (tensor_axes[table][1] == axis);
  }

  /// Runs `action` for each index, on all cores.
  static void share_out(index_t count, const auto& action) {
    std::atomic<index_t> next = 0;
    const auto work = [&] {
      for (index_t i = next++; i < count; i = next++) action(i);
    };
    std::vector<std::future<void>> helpers;
    while (std::ssize(helpers) + 1 < std::min<index_t>(count, std::thread::hardware_concurrency()))
      helpers.push_back(std::async(work));
    work();
    for (std::future<void>& each : helpers) each.get();
  }

  static void add(symmetric_tensor& to, const symmetric_tensor& more) {
    std::ranges::transform(to, more, to.begin(), std::plus{});
  }

  [[nodiscard]] std::vector<image> images_of(int axis, index_t entry, index_t entries) const {
    return entry < entries ? rules_[axis].near(entry) : rules_[axis].far();
  }

  [[nodiscard]] std::vector<slab_pair> along_z(index_t plane, index_t planes) const {
    if (!layers_.empty()) return as_equal_layers(layers_[plane / extents[1]], layers_[plane % extents[1]]);
    std::vector<slab_pair> pairs;
    for (const image& each : images_of(2, plane, planes)) pairs.push_back({cell_[2], each});
    return pairs;
  }

  [[nodiscard]] symmetric_tensor sum(const std::vector<image>& xs, const std::vector<image>& ys,
                                     const std::vector<slab_pair>& zs) const {
    symmetric_tensor total{};
    for (const auto& [thickness, z] : zs) {
      for (const image& y : ys) {
        for (const image& x : xs) {
          const symmetric_tensor n = newell_at({x.distance, y.distance, z.distance}, {cell_[0], cell_[1], thickness});
          for (int table = 0; table < 6; ++table) {
            total[table] += n[table] * (is_odd(table, 0) ? x.odd : x.even) * (is_odd(table, 1) ? y.odd : y.even) *
                            (is_odd(table, 2) ? z.odd : z.even);
          }
        }
      }
    }
    return total;
  }

  point cell_;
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
  std::vector<std::byte> packed = table_storage(type, maker.symmetry.tables, maker.extents);
  if (!packed.empty())
    core::real_types::dispatch(type, [&]<class T>(T) { maker.fill(reinterpret_cast<T*>(packed.data())); });
  return {std::make_shared<const table_set>(ctx, type, maker.symmetry, maker.extents, std::move(packed))};
}

}  // namespace warpnest
