#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/strided_line.hpp"
#include "cuda/lines/chunks/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

template <class T>
__device__ const T* table_of(const chunk_args<T>& g, const offsets& line) {
  return g.tables + g.lines.constants.operator_of[line.of[line_variable] % g.lines.variables] * g.table_size;
}

/// The nodes of one level that have the same parent. Each has F, G and its part of Zᵀ x in shared memory.
template <class T, class Shape>
struct siblings {
  int first;  ///< Among the nodes of the block.
  int count;
  const T* maps;

  __device__ T& operator()(int node, int number) const {
    constexpr int pitch = Shape::value.state_pitch();
    return dynamic_shared<T>()[(first + node) * pitch + number];
  }
};

/// Passes the forward state through some siblings, and then the backward one. Going up, that gives their parent's F and
/// G. Going down, it starts from the parent's f and g, and replaces their F and G with theirs. A null `parent` is the
/// root.
///
/// A team of lanes shares a walk, with a lane for each number of a state. All lanes of a warp must call it.
template <class T, class Shape>
__device__ void walk(const siblings<T, Shape>& nodes, strided_line<T> parent) {
  constexpr int w = Shape::value.width, team = Shape::value.team(), unrolled = ceil_div(8, w);
  constexpr bool goes_down = Shape::value.goes_down != 0;
  const int lane = static_cast<int>(threadIdx.x % team);
  const int count = lane < w ? nodes.count : 0;
  const auto product = [&](int node, int at, int stride, T state) {
    T sum{};
#pragma unroll
    for (int c = 0; c < w; ++c) {
      const T other = team == 1 ? state : __shfl_sync(~0U, state, c, team);
      if (node < count) sum = fma(__ldg(nodes.maps + node * 2 * w * w + at + c * stride), other, sum);
    }
    return sum;
  };
  const bool starts_from_parent = goes_down && count > 0 && parent.first != nullptr;
  T f = starts_from_parent ? parent[lane] : T{}, g = starts_from_parent ? parent[w + lane] : T{};

#pragma unroll unrolled
  for (int node = 0; node < chunk_fan; ++node) {
    const T passed = product(node, lane * w, 1, f), returned = product(node, w * w + lane * w, 1, f);
    if (node >= count) continue;
    const T entering = f;
    f = nodes(node, lane) + passed;
    nodes(node, lane) = entering;
    nodes(node, w + lane) += returned;
  }
#pragma unroll unrolled
  for (int node = chunk_fan - 1; node >= 0; --node) {
    const T passed = product(node, lane, w, g);
    if (node >= count) continue;
    const T entering = g;
    g = nodes(node, w + lane) + passed;
    nodes(node, w + lane) = entering;
  }
  if (!goes_down && count > 0) {
    parent[lane] = f;
    parent[w + lane] = g;
  }

  // Sum the parts of Zᵀ x on the way up, and hand out the total on the way down.
  for (int b = lane; b < Shape::value.border && nodes.count > 0; b += team) {
    const int at = 2 * w + b;
    const bool is_known = goes_down && parent.first != nullptr;
    T sum = is_known ? parent[at] : T{};
    for (int node = 0; node < nodes.count && !is_known; ++node) sum += nodes(node, at);
    for (int node = 0; node < nodes.count && goes_down; ++node) nodes(node, at) = sum;
    if (!goes_down) parent[at] = sum;
  }
}

/// The numbers of node `parent` of a line, on the level above the one that a launch walks.
template <class Shape, class T>
__device__ strided_line<T> parent_of(const chunk_args<T>& g, index_t parent, index_t line) {
  constexpr int numbers = Shape::value.numbers_in_node();
  const index_t lines = g.line_count.value;
  return {g.parents != nullptr ? g.parents + parent * numbers * lines + line : nullptr, lines};
}

/// Walks one level above the segments, with a team for each line and parent. Bound by latency.
template <class T, class Shape>
__global__ void __launch_bounds__(chunk_helper_threads) lines_walk(const __grid_constant__ chunk_args<T> g) {
  constexpr chunk_shape s = Shape::value;
  const index_t lines = g.line_count.value, task = global_thread() / s.team();
  const index_t parent = g.line_count.quotient(task), line = task - parent * lines, first = parent * chunk_fan;
  offsets place[1];
  g.lines.places.locate(line, 0, place);
  const siblings<T, Shape> nodes{static_cast<int>(threadIdx.x / s.team()) * chunk_fan,
                                 static_cast<int>(lesser<index_t>(chunk_fan, g.nodes - first)),
                                 table_of(g, place[0]) + g.maps_at + first * 2 * s.width * s.width};
  // A lane moves just the numbers that it works on in the walk.
  const auto for_my_numbers = [&](const auto& action) {
    constexpr int w = Shape::value.width, numbers = Shape::value.numbers_in_node(), team = Shape::value.team();
    const int lane = static_cast<int>(threadIdx.x % team);
    for (int node = 0; node < nodes.count; ++node) {
      const strided_line<T> stored{g.children + (first + node) * numbers * lines + line, lines};
      for (int number = lane; lane < w && number < 2 * w; number += w) action(nodes(node, number), stored[number]);
      for (int number = 2 * w + lane; number < numbers; number += team) action(nodes(node, number), stored[number]);
    }
  };
  wait_for_previous_kernel();
  for_my_numbers([](T& held, const T& stored) { copy_async<1>(&held, &stored, true); });
  commit_copies();
  wait_for_copies<0>();
  walk(nodes, parent_of<Shape>(g, parent, line));
  if (s.goes_down != 0) for_my_numbers([](const T& held, T& stored) { stored = held; });
}

/// Multiplies each line's edge rows by E before the solve, or adds Eᵀ times them to the output after it. E joins the
/// two ends of a line, which different blocks of the solve hold. A thread makes one row.
template <class T, class Shape>
__global__ void __launch_bounds__(chunk_helper_threads) lines_edges(const __grid_constant__ chunk_args<T> g) {
  const line_structure s{.length = g.lines.length, .edge = Shape::value.edge};
  const index_t lines = g.line_count.value, to = g.line_count.quotient(global_thread());
  const index_t line = global_thread() - to * lines;
  wait_for_previous_kernel();
  if (to >= s.edge_rows()) return;
  offsets place[1];
  g.lines.places.locate(line, 0, place);
  const T* const mixing = table_of(g, place[0]) + g.mixing_at;
  const auto offset = [&](int array, int edge) {
    return place[0].of[array] + s.edge_row(edge) * g.lines.stride[0].of[array];
  };
  T sum{};
  for (int from = 0; from < s.edge_rows(); ++from) {
    sum = Shape::value.goes_down != 0 ? fma(mixing[from * s.edge_rows() + to], g.edges[from * lines + line], sum)
                                      : fma(mixing[to * s.edge_rows() + from], g.lines.in[offset(line_in, from)], sum);
  }
  if (Shape::value.goes_down != 0) {
    g.lines.out[offset(line_out, static_cast<int>(to))] += sum;
  } else {
    g.edges[to * lines + line] = sum;
  }
}

}  // namespace warpnest::kernels
