#include "host/ops/gemm/solvers/large/nested.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace warpnest::ops::gemm {
namespace {

using kernels::warp_lanes;

/// An index past the end of a short axis wraps round, so that its offset cannot overflow.
int offset_in(const kernels::index_map& map, int index) {
  return map.offset(index % std::accumulate(map.extent, map.extent + map.loops, 1, std::multiplies()));
}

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
    return side.copies_along_k != 0 ? offset_in(map.rows, line) + offset_in(map.columns, place)
                                    : offset_in(map.rows, place) + offset_in(map.columns, line);
  });
}

int lines_of_store(const kernels::large_shape& s, int element_bytes) {
  const kernels::row_spread rows = s.result();
  return distinct_lines(element_bytes, [&](int lane) {
    return offset_in(s.maps.c.rows, lane % rows.lanes * rows.group) +
           offset_in(s.maps.c.columns, lane / rows.lanes * s.b.spread.group);
  });
}

}  // namespace warpnest::ops::gemm
