#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/strided_line.hpp"
#include "cuda/lines/chunks/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

template <class Shape, class T>
__device__ const T* table_of(const chunk_args<T>& g, const offsets& line) {
  if (Shape::value.shares_table != 0) return g.tables;
  return g.tables + g.lines.constants.operator_of[line.of[line_variable] % g.lines.variables] * g.table_size;
}

/// The nodes of one level that have the same parent. Each has F, G and its part of Zᵀ x in shared memory.
template <class T, class Shape>
struct siblings {
  int first;  ///< Their place in shared memory.
  int count;
  const T* maps;

  [[nodiscard]] __device__ T map(int at) const { return Shape::value.shares_table != 0 ? maps[at] : __ldg(maps + at); }
  __device__ T& operator()(int node, int number) const {
    constexpr int pitch = Shape::value.state_pitch();
    return dynamic_shared<T>()[first + node * pitch + number];
  }
};

/// Passes the forward state through some siblings, and then the backward one. Going up, that gives their parent's F and
/// G. Going down, it starts from the parent's f and g, and replaces their F and G with theirs. A null `parent` is the
/// root.
template <class T, class Shape>
__device__ void walk(const siblings<T, Shape>& nodes, strided_line<T> parent) {
  constexpr int w = Shape::value.width, unrolled = w <= 3 ? chunk_fan : 1;
  constexpr bool goes_down = Shape::value.goes_down != 0;
  // Adds a node's T or M, or the transpose, times a state to its F or G.
  const auto add_product = [&](int node, int to, int map, bool transposed, const T(&state)[w], T(&sum)[w]) {
#pragma unroll
    for (int a = 0; a < w; ++a) {
      sum[a] = nodes(node, to + a);
#pragma unroll
      for (int c = 0; c < w; ++c)
        sum[a] =
            fma(nodes.map(((2 * node + map) * w + (transposed ? c : a)) * w + (transposed ? a : c)), state[c], sum[a]);
    }
  };
  const auto pass = [&](int node, int at, T(&state)[w]) {
    T leaving[w];
    add_product(node, at, 0, at > 0, state, leaving);
#pragma unroll
    for (int a = 0; a < w; ++a) {
      nodes(node, at + a) = state[a];
      state[a] = leaving[a];
    }
  };
  const auto start = [&](int at, T(&state)[w]) {
#pragma unroll
    for (int a = 0; a < w; ++a) state[a] = goes_down && parent.first != nullptr ? parent[at + a] : T{};
  };
  T f[w], g[w];
  start(0, f);
  start(w, g);

#pragma unroll unrolled
  for (int node = 0; node < chunk_fan; ++node) {
    if (node >= nodes.count) break;
    T returned[w];
    add_product(node, w, 1, false, f, returned);
    pass(node, 0, f);
#pragma unroll
    for (int a = 0; a < w; ++a) nodes(node, w + a) = returned[a];
  }
#pragma unroll unrolled
  for (int node = chunk_fan - 1; node >= 0; --node) {
    if (node < nodes.count) pass(node, w, g);
  }
#pragma unroll
  for (int a = 0; !goes_down && a < w; ++a) {
    parent[a] = f[a];
    parent[w + a] = g[a];
  }

  // Sum the parts of Zᵀ x on the way up, and hand out the total on the way down.
  for (int b = 0; b < Shape::value.border; ++b) {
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

/// Walks one level above the segments, with a thread for each line and parent. Bound by latency.
template <class T, class Shape>
__global__ void __launch_bounds__(chunk_helper_threads) lines_walk(const __grid_constant__ chunk_args<T> g) {
  constexpr chunk_shape s = Shape::value;
  constexpr int numbers = s.numbers_in_node(), pitch = s.states_of_chunk();
  const index_t lines = g.line_count.value, parent = g.line_count.quotient(global_thread());
  const index_t line = global_thread() - parent * lines, first = parent * chunk_fan;
  offsets place[1];
  g.lines.places.locate(line, 0, place);
  const siblings<T, Shape> nodes{static_cast<int>(threadIdx.x) * pitch,
                                 static_cast<int>(lesser<index_t>(chunk_fan, g.nodes - first)),
                                 table_of<Shape>(g, place[0]) + g.maps_at + first * 2 * s.width * s.width};
  const auto for_my_numbers = [&](const auto& action) {
    for (int node = 0; node < nodes.count; ++node) {
      const strided_line<T> stored{g.children + (first + node) * numbers * lines + line, lines};
      for (int number = 0; number < numbers; ++number) action(nodes(node, number), stored[number]);
    }
  };
  wait_for_previous_kernel();
  if (nodes.count <= 0) return;
  for_my_numbers([](T& held, const T& stored) { copy_async<1>(&held, &stored, true); });
  commit_copies();
  // Bring the maps into the L1 cache meanwhile, or each step of the walk would wait for them.
  for (int at = 0; at < nodes.count * 2 * s.width * s.width; at += 32 / sizeof(T))
    asm volatile("prefetch.global.L1 [%0];" ::"l"(nodes.maps + at));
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
  const T* const mixing = table_of<Shape>(g, place[0]) + g.mixing_at;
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
