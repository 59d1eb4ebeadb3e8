#include "host/ops/contract/nesting.hpp"

#include <algorithm>
#include <limits>

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::contract {
namespace {

using loop_list = std::vector<loop>;

constexpr int sector_bytes = 32, whole_loop = std::numeric_limits<int>::max();

/// One of the first digits of an axis: about this many bytes along an array's fastest loop.
struct run {
  int array, bytes;
};

/// Orders the loops of one axis, so that a tile covers contiguous runs of both the arrays that have the axis.
class axis_order {
 public:
  axis_order(const form& f, loop_list loops, int first, int second) : f_(f), loops_(std::move(loops)) {
    const int larger = f.elements(first) >= f.elements(second) ? first : second;
    std::ranges::stable_sort(loops_, {}, [larger](const loop& one) { return std::abs(one.stride[larger]); });
  }

  /// Whether the array's fastest loop belongs to this axis. If not, the order hardly matters to that array.
  [[nodiscard]] bool matters_to(int array) const {
    const auto pace = [array](const loop& one) {
      return one.stride[array] == 0 ? std::numeric_limits<index_t>::max() : std::abs(one.stride[array]);
    };
    return !loops_.empty() && pace(std::ranges::min(loops_, {}, pace)) == pace(std::ranges::min(f_.loops, {}, pace));
  }

  /// The runs come first, each split off its loop. The rest follows in the order of the larger array.
  [[nodiscard]] loop_list starting_with(std::initializer_list<run> runs) const {
    loop_list all, rest = loops_;
    for (const auto [array, bytes] : runs) {
      if (!matters_to(array) || rest.empty()) continue;
      const auto fastest =
          std::ranges::min_element(rest, {}, [array = array](const loop& one) { return std::abs(one.stride[array]); });
      all.push_back(*fastest);
      const index_t length = all.back().extent = divisor_near(fastest->extent, bytes / f_.element_bytes());
      fastest->extent /= length;
      for (index_t& stride : fastest->stride) stride *= length;
      if (fastest->extent == 1) rest.erase(fastest);
    }
    all.insert(all.end(), rest.begin(), rest.end());
    return all;
  }

 private:
  static index_t divisor_near(index_t extent, index_t wanted) {
    for (index_t each = wanted; each < std::min(2 * wanted, extent); ++each) {
      if (extent % each == 0) return each;
    }
    return wanted > 2 && extent > wanted && extent % (wanted / 2) == 0 ? wanted / 2 : extent;
  }

  const form& f_;
  loop_list loops_;
};

/// Loops that are contiguous in this array merge. Nothing if too many are left.
std::optional<kernels::index_map> map_of(const loop_list& axis, int array) {
  kernels::index_map map{};
  for (const loop& one : axis) {
    const int last = map.loops - 1;
    if (last >= 0 && index_t{map.stride[last]} * map.extent[last] == one.stride[array]) {
      map.extent[last] *= static_cast<int>(one.extent);
      continue;
    }
    if (map.loops == kernels::index_map::most_loops) return std::nullopt;
    map.extent[map.loops] = static_cast<int>(one.extent);
    map.stride[map.loops++] = static_cast<int>(one.stride[array]);
  }
  return map;
}

/// Whether ints can hold each axis, and each array's offsets within one matrix.
bool has_int_offsets(const std::array<loop_list, 4>& axes) {
  std::array<double, 3> reach{};
  for (const loop_list& axis : std::span(axes).subspan(1)) {
    double length = 1;
    for (const loop& one : axis) {
      length *= static_cast<double>(one.extent);
      for (int array = 0; array < 3; ++array)
        reach[array] += std::abs(static_cast<double>(one.stride[array])) * static_cast<double>(one.extent - 1);
    }
    if (length > 0x1p30) return false;
  }
  return std::ranges::max(reach) < 0x1p30;
}

}  // namespace

std::optional<gemm_axis> gemm_axis_of(const form& f, const loop& one) {
  const bool in_a = one.stride[1] != 0, in_b = one.stride[2] != 0;
  if (f.inputs != 2 || (!one.is_kept() && !(in_a && in_b))) return std::nullopt;
  if (!one.is_kept()) return gemm_axis::k;
  return in_a == in_b ? gemm_axis::batch : in_a ? gemm_axis::m : gemm_axis::n;
}

std::vector<std::shared_ptr<const core::problem>> nestings_of(const form& f) {
  if (!core::real_types::has(f.type) || f.is_trivial() || f.count(f.all()) >= 0x1p59) return {};
  std::array<loop_list, 4> axes;
  for (const loop& one : f.loops) {
    const std::optional<gemm_axis> axis = gemm_axis_of(f, one);
    if (!axis) return {};
    axes[static_cast<int>(*axis)].push_back(one);
  }
  auto& [batch, m, n, k] = axes;
  const std::size_t longest = std::max({m.size(), n.size(), k.size()});
  if (batch.size() > 1 || m.empty() || n.empty() || k.empty() || longest == 1 || !has_int_offsets(axes)) return {};

  // As in gemm, m has the output's faster loop. The loops come sorted by their strides there.
  const bool swapped = std::abs(n[0].stride[0]) < std::abs(m[0].stride[0]);
  const int a = swapped ? 2 : 1, b = 3 - a, c = 0;
  if (swapped) std::swap(m, n);
  const axis_order rows(f, m, c, a), columns(f, n, b, c), terms(f, k, a, b);
  n = 8 * f.elements(b) >= f.elements(c) ? columns.starting_with({{b, whole_loop}})
                                         : columns.starting_with({{c, whole_loop}, {b, whole_loop}});
  const auto [larger, smaller] = f.elements(a) >= f.elements(b) ? std::pair(a, b) : std::pair(b, a);
  k = terms.matters_to(a) && terms.matters_to(b) && f.elements(larger) < 8 * f.elements(smaller)
          ? terms.starting_with({{larger, sector_bytes}, {smaller, sector_bytes}})
          : terms.starting_with({{larger, whole_loop}, {smaller, whole_loop}});
  const std::array<loop_list, most_nestings> orders{
      rows.starting_with({{c, whole_loop}, {a, whole_loop}}),
      rows.starting_with({{c, sector_bytes}, {a, whole_loop}, {c, whole_loop}}),
      rows.starting_with({{a, widest_access}, {c, sector_bytes}, {a, whole_loop}, {c, whole_loop}}),
      rows.starting_with({{a, widest_access}, {c, 2 * sector_bytes}, {a, whole_loop}, {c, whole_loop}})};

  const loop outer = batch.empty() ? loop{1, {}, "", 1} : batch[0];
  std::vector<std::shared_ptr<const core::problem>> all;
  std::vector<std::vector<int>> seen;
  for (const loop_list& order : std::span(orders).first(rows.matters_to(a) ? most_nestings : 1)) {
    const std::array maps{map_of(order, a), map_of(k, a), map_of(n, b), map_of(k, b), map_of(order, c), map_of(n, c)};
    all.emplace_back();
    if (!std::ranges::all_of(maps, [](const auto& map) { return map.has_value(); })) continue;
    const auto matrix = [&](int first) {
      return kernels::matrix_map{maps[first].value_or(kernels::index_map{}),
                                 maps[first + 1].value_or(kernels::index_map{})};
    };
    const kernels::product_maps nest{matrix(0), matrix(2), matrix(4)};
    if (std::ranges::count(seen, core::members_of(nest)) > 0) continue;
    seen.push_back(core::members_of(nest));
    gemm::form product{.type = f.type,
                       .batch = outer.extent,
                       .a = {outer.stride[a]},
                       .b = {outer.stride[b]},
                       .c = {outer.stride[c]},
                       .alignment = f.alignment,
                       .swapped = swapped};
    product.nest_by(nest);
    all.back() = std::make_shared<const gemm::problem>(product);
  }
  return all;
}

}  // namespace warpnest::ops::contract
