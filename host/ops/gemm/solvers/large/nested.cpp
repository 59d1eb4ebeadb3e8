#include "host/ops/gemm/solvers/large/nested.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace warpnest::ops::gemm {
namespace {

using kernels::warp_lanes;

template <class Offset>
int distinct_lines(int element_bytes, const Offset& offset_of) {
  std::array<int, warp_lanes> lines{};
  for (int lane = 0; lane < warp_lanes; ++lane) lines[lane] = offset_of(lane) / (kernels::line_bytes / element_bytes);
  std::ranges::sort(lines);
  return static_cast<int>(std::unique(lines.begin(), lines.end()) - lines.begin());
}

}  // namespace

double run_length(const kernels::matrix_map& map, int rows, int columns) {
  double run = 1;
  for (int round = 0; round < 2 * kernels::index_map::most_loops; ++round) {
    for (const auto& [axis, length] : {std::pair{&map.rows, rows}, std::pair{&map.columns, columns}}) {
      double before = 1;  // The product of the extents of the axis's earlier loops.
      for (int l = 0; l < axis->loops; ++l) {
        const double left = length / std::exchange(before, before * axis->extent[l]);
        if (left <= 1 || std::abs(axis->stride[l]) != run) continue;
        run *= std::min<double>(left, axis->extent[l]);
        if (left < axis->extent[l]) return run;
      }
    }
  }
  return run;
}

int lines_of_copy(const kernels::large_side& side, const kernels::matrix_map& map, int element_bytes) {
  return distinct_lines(element_bytes, [&](int lane) {
    const int line = lane / side.copy_lanes, place = side.copied_by(lane);
    return side.copies_along_k != 0 ? map.rows.offset(line) + map.columns.offset(place)
                                    : map.rows.offset(place) + map.columns.offset(line);
  });
}

int lines_of_store(const kernels::large_shape& s, int element_bytes) {
  const kernels::row_spread rows = s.result();
  return distinct_lines(element_bytes, [&](int lane) {
    return s.maps.c.rows.offset(lane % rows.lanes * rows.group) +
           s.maps.c.columns.offset(lane / rows.lanes * s.b.spread.group);
  });
}

}  // namespace warpnest::ops::gemm
