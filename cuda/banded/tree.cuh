#pragma once

#include "cuda/banded/piece.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// Cyclic reduction on the pieces of some lines, by a whole block, in shared or global memory. Each level merges pairs
/// of pieces. The merged piece replaces the first of a pair, and the separator between them replaces the second:
///
///   node      0      1      2      3      4
///   level 1   0+1    s      2+3    s      4
///   level 2   0..3          s             4
///   level 3   0..4                        s
///
/// On the way back, every node gets the unknowns of the separator before it. One node more has the last separator.
template <class T, int W>
class piece_tree {
 public:
  using piece_type = piece<T, W>;
  static_assert(sizeof(piece_type) == numbers_in_piece(W) * sizeof(T));
  struct separator {
    T x[W];
  };

  /// `pitch` is the distance between a line's nodes, and so at least the number of `lines`.
  __device__ piece_tree(T* memory, int nodes, int lines, int pitch)
      : memory_(memory), nodes_(nodes), lines_(lines), pitch_(pitch) {}

  [[nodiscard]] __device__ piece_type piece_at(int node, int line) const { return load<piece_type>(0, node, line); }
  __device__ void set_piece(int node, int line, const piece_type& value) const { store(0, node, line, value); }
  [[nodiscard]] __device__ separator before(int node, int line) const { return load<separator>(known, node, line); }
  __device__ void set_before(int node, int line, const separator& value) const { store(known, node, line, value); }

  /// Merges all the pieces into node 0. It starts and ends with a `__syncthreads()`, as `spread` does.
  __device__ void reduce() const {
    __syncthreads();
#pragma unroll 1
    for (int reach = 1; reach < nodes_; reach *= 2) {
      for_each_pair(reach, [&](int first, int line) {
        piece_type both = piece_at(first, line);
        middle between;
        both.merge(piece_at(first + reach, line), between.rows);
        set_piece(first, line, both);
        store(0, first + reach, line, between);
      });
    }
  }

  /// Solves for the separators at the ends of a whole line. Returns whether its elimination was safe.
  [[nodiscard]] __device__ bool close(int line) const {
    separator last;
    const bool is_safe = piece_at(0, line).close(last.x);
    set_before(0, line, last);
    set_before(nodes_, line, last);
    return is_safe;
  }

  /// Finds every separator from those at the ends.
  __device__ void spread() const {
    __syncthreads();
#pragma unroll 1
    for (int reach = nodes_ > 1 ? 1 << (31 - __clz(nodes_ - 1)) : 0; reach > 0; reach /= 2) {
      for_each_pair(reach, [&](int first, int line) {
        const separator left = before(first, line), right = before(lesser(first + 2 * reach, nodes_), line);
        const auto between = load<middle>(0, first + reach, line);
        separator found;
#pragma unroll
        for (int i = 0; i < W; ++i) found.x[i] = between.rows[i].given(left.x, right.x);
        set_before(first + reach, line, found);
      });
    }
  }

 private:
  static constexpr int known = numbers_in_piece(W);
  struct middle {
    solved_row<T, W> rows[W];
  };
  template <class Value>
  struct numbers {
    T of[sizeof(Value) / sizeof(T)];
  };

  /// The block's first threads take the pairs, so that the upper levels occupy few warps.
  template <class Action>
  __device__ void for_each_pair(int reach, const Action& action) const {
    const unsigned pairs = static_cast<unsigned>(nodes_ + reach - 1) >> __ffs(reach);
#pragma unroll 1
    for (unsigned task = threadIdx.x; task < pairs * lines_; task += blockDim.x)
      action(static_cast<int>(task / lines_) * 2 * reach, static_cast<int>(task % lines_));
    __syncthreads();
  }

  [[nodiscard]] __device__ T& at(int item, int node, int line) const {
    return memory_[(item * (nodes_ + 1) + node) * pitch_ + line];
  }

  template <class Value>
  [[nodiscard]] __device__ Value load(int first_item, int node, int line) const {
    numbers<Value> all;
#pragma unroll
    for (unsigned i = 0; i < sizeof(Value) / sizeof(T); ++i) all.of[i] = at(first_item + i, node, line);
    return with_same_bits<Value>(all);
  }

  template <class Value>
  __device__ void store(int first_item, int node, int line, const Value& value) const {
    const auto all = with_same_bits<numbers<Value>>(value);
#pragma unroll
    for (unsigned i = 0; i < sizeof(Value) / sizeof(T); ++i) at(first_item + i, node, line) = all.of[i];
  }

  T* memory_;
  int nodes_;
  unsigned lines_;
  int pitch_;
};

/// The tree over the chunks of long lines, from the line that is `first` in this launch on.
template <int W, class T>
__device__ piece_tree<T, W> tree_of_chunks(const banded_args<T>& g, int first, int lines) {
  return {g.pieces + first, g.cuts.chunks, lines, static_cast<int>(g.end_line - g.first_line)};
}

/// Finds the separators between the chunks of long lines. A block takes an equal share of the lines. Bound by the
/// latency of the L2 cache, once for each level.
template <class T, class Shape>
__global__ void __launch_bounds__(banded_join_threads) banded_join(const __grid_constant__ banded_args<T> g) {
  wait_for_previous_kernel();
  const int count = static_cast<int>(g.end_line - g.first_line), share = ceil_div(count, static_cast<int>(gridDim.x));
  const int first = static_cast<int>(blockIdx.x) * share, lines = lesser(share, count - first);
  if (lines <= 0) return;
  const auto tree = tree_of_chunks<Shape::value.band.width()>(g, first, lines);
  tree.reduce();
  for (int line = static_cast<int>(threadIdx.x); line < lines; line += banded_join_threads)
    g.needs_pivots[first + line] = tree.close(line) ? 0 : 1;
  tree.spread();
}

}  // namespace warpnest::kernels
