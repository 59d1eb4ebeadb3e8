/// The threads that share a matrix in the `rows` kernel, and how their matrices move through shared memory.
#pragma once

#include "cuda/linalg/scratch.cuh"

namespace warpnest::kernels {

inline constexpr unsigned all_lanes = 0xffffffffU;

/// `Shape::lanes` adjacent threads. The teams of a warp make the same calls together, and those past the end of the
/// batch work on zeros. A team of 64 is the whole block.
template <class T, class Shape>
class lane_team {
 public:
  static constexpr int lanes = Shape::value.lanes, order = Shape::value.n;
  /// How far the loops over the steps of an eigenproblem are unrolled.
  static constexpr int unrolled = order <= 8 ? order : 1;

  __device__ explicit lane_team(index_t count)
      : first_place_(static_cast<int>(threadIdx.x) / movers * together),
        first_(static_cast<index_t>(blockIdx.x) * Shape::value.matrices_in_block() + first_place_),
        present_(static_cast<int>(lesser<index_t>(count - first_, together))) {}

  static constexpr __device__ linalg_op op() { return static_cast<linalg_op>(Shape::value.op); }
  static constexpr __device__ int n() { return order; }
  static constexpr __device__ int size() { return lanes; }
  static __device__ int lane() { return static_cast<int>(threadIdx.x % lanes); }
  /// The threads of a team that rests have no index of their own, and only keep to the barriers.
  [[nodiscard]] __device__ int rank() const { return rests_ ? order : lane(); }
  __device__ void rest_if(bool condition) { rests_ = condition; }
  [[nodiscard]] __device__ bool is_idle() const { return present_ <= 0; }
  [[nodiscard]] __device__ bool has_matrix() const { return mine() < present_ && !rests_; }

  template <class Element>
  [[nodiscard]] __device__ matrix_at<Element> mine_of(const linalg_args<T>& g, const matrices<Element>& all) const {
    return matrix_of(g, all, mine());
  }

  /// Shares out the elements whose row and column are both at least `from`, by rows.
  template <class Action>
  __device__ void for_elements(int from, const Action& action) const {
#pragma unroll 1
    for (int i = from + rank(); i < order; i += lanes) {
#pragma unroll 1
      for (int j = from; j < order; ++j) action(i, j);
    }
  }

  static __device__ void sync() {
    if constexpr (lanes > 1) sync_all();
  }
  /// A barrier for all the teams that move matrices together.
  static __device__ void sync_all() {
    if constexpr (lanes > warp_lanes) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }
  /// A vote among the teams that share `sync`. A team of one thread shares it with no other.
  static __device__ bool any(bool mine) {
    if constexpr (lanes > warp_lanes) return __syncthreads_or(mine ? 1 : 0) != 0;
    return lanes == 1 ? mine : __any_sync(all_lanes, mine ? 1 : 0) != 0;
  }
  static __device__ bool any_in_team(bool mine) {
    if constexpr (lanes == 1 || lanes >= warp_lanes) {
      return any(mine);
    } else {
      return (__ballot_sync(all_lanes, mine) >> lane_team::mine() * lanes & ((1U << lanes) - 1)) != 0;
    }
  }

  [[nodiscard]] __device__ scratch<T> load(const linalg_args<T>& g) const {
    if (moves_vectors(g.a)) {
      walk_vectors(g.a, [](T* shared, const T* global) {
        // A wide `cp.async` requests a cache line again for each padded line that it lands in, so short lines go
        // through registers.
        if constexpr (order % 2 == 0 && order * sizeof(T) < line_bytes) {
          store_pack(shared, load_pack<width>(global));
        } else {
          copy_async<width>(shared, global, true);
        }
      });
    } else {
      walk<Shape::value.a_order, order, width == 1>([&](int element, int place, int i, int j) {
        const bool exists = place < present_;
        const T* const from = exists ? address<Shape::value.a_is_packed>(g, g.a, element, place, i, j) : g.a.first.data;
        copy_async<1>(&memory(place)(i, j), from, exists);
      });
    }
    commit_copies();
    wait_for_copies<0>();
    sync_all();
    return memory(mine());
  }

  template <class Write>
  __device__ void store(const linalg_args<T>& g, const Write& write) const {
    walk<Shape::value.out_order, order, !stores_vectors>([&](int element, int place, int i, int j) {
      if (place < present_)
        write(memory(place), i, j, *address<Shape::value.out_is_packed>(g, g.out, element, place, i, j));
    });
  }

  __device__ void store_tile(const linalg_args<T>& g, bool lower_only) const {
    if (stores_vectors && !lower_only && moves_vectors(g.out)) {
      walk_vectors(g.out, [](const T* shared, T* global) { store_pack(global, load_pack<width>(shared)); });
      return;
    }
    store(g, [&](const scratch<T>& m, int i, int j, T& out) {
      if (j <= i || !lower_only) out = m(i, j);
    });
  }

  template <class Element, class Value>
  __device__ void store_vector(const linalg_args<T>& g, const matrices<Element>& to, const Value& value) const {
    walk<Shape::value.a_order, 1, true>([&](int /*element*/, int place, int i, int /*j*/) {
      if (place < present_) matrix_of(g, to, place)(i) = value(memory(place), i);
    });
  }

 private:
  static constexpr int movers = greater(lanes, warp_lanes), together = movers / lanes, width = Shape::value.copy_width;
  static constexpr bool stores_vectors =
      width > 1 && Shape::value.out_is_packed != 0 && Shape::value.out_order == Shape::value.a_order;

  static __device__ int mine() { return static_cast<int>(threadIdx.x % movers / lanes); }

  [[nodiscard]] __device__ scratch<T> memory(int place) const {
    constexpr scratch_sizes sizes = Shape::value.scratch(sizeof(T));
    return {dynamic_shared<char>(), sizes, order, Shape::value.matrices_in_block(), first_place_ + place};
  }

  template <class Element>
  [[nodiscard]] __device__ matrix_at<Element> matrix_of(const linalg_args<T>& g, const matrices<Element>& all,
                                                        int place) const {
    return g.batch.template of<Shape::value.is_flat != 0>(all, first_ + place);
  }

  template <class Element>
  [[nodiscard]] __device__ bool moves_vectors(const matrices<Element>& all) const {
    return width > 1 && present_ == together && is_aligned(all.first.data, width);
  }

  /// Calls `action` with the addresses of this thread's vectors of the packed matrices that move together.
  template <class Element, class Action>
  __device__ void walk_vectors(const matrices<Element>& all, const Action& action) const {
    constexpr scratch_sizes sizes = Shape::value.scratch(sizeof(T));
    constexpr unsigned each = order * order, count = together * each,
                       pitch = greater(sizes.row_pitch, sizes.column_pitch);
    const unsigned start = threadIdx.x % movers * width;
    Element* const global = all.first.data + first_ * each + start;
#pragma unroll
    for (unsigned first = 0; first < count; first += movers * width) {
      const unsigned element = first + start;
      if (count - first < movers * width && element >= count) break;
      const unsigned padding = element / each * (sizes.tile - order * pitch) + element / order * (pitch - order);
      action(&memory(0)(0, 0) + element + padding, global + first);
    }
  }

  /// Shares the elements of all the matrices that move together among their threads, with adjacent ones in `Order`.
  template <int Order, int Columns, bool IsUnrolled, class Action>
  static __device__ void walk(const Action& action) {
    constexpr unsigned each = order * Columns, count = together * each;
#pragma unroll(!IsUnrolled ? 1 : count <= 16 * movers ? 16 : 8)
    for (unsigned first = 0; first < count; first += movers) {
      const unsigned element = first + threadIdx.x % movers;
      if (count % movers != 0 && element >= count) break;
      const unsigned place = Order == batch_first ? element % together : element / each;
      const unsigned inner = Order == batch_first ? element / together : element % each;
      action(element, place, Order == rows_first ? inner % order : inner / Columns,
             Order == rows_first ? inner / order : inner % Columns);
    }
  }

  template <int IsPacked, class Element>
  [[nodiscard]] __device__ Element* address(const linalg_args<T>& g, const matrices<Element>& all, int element,
                                            int place, int i, int j) const {
    if constexpr (IsPacked != 0) return all.first.data + first_ * (order * order) + element;
    return &matrix_of(g, all, place)(i, j);
  }

  int first_place_;
  index_t first_;
  int present_;
  bool rests_ = false;
};

}  // namespace warpnest::kernels
