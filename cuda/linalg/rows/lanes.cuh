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
  static __device__ int rank() { return static_cast<int>(threadIdx.x % lanes); }
  [[nodiscard]] __device__ bool is_idle() const { return present_ <= 0; }
  [[nodiscard]] __device__ bool has_matrix() const { return mine() < present_; }
  [[nodiscard]] __device__ index_t number() const { return first_ + mine(); }

  static __device__ void sync() {
    if constexpr (lanes > 1) sync_all();
  }
  /// With the other teams that move matrices together.
  static __device__ void sync_all() {
    if constexpr (lanes > warp_lanes) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }
  static __device__ bool any(bool mine) {
    if constexpr (lanes > warp_lanes) return __syncthreads_or(mine ? 1 : 0) != 0;
    return lanes == 1 ? mine : __any_sync(all_lanes, mine ? 1 : 0) != 0;
  }

  [[nodiscard]] __device__ scratch<T> load(const linalg_args<T>& g) const {
    walk<Shape::value.a_order, order>([&](int element, int place, int i, int j) {
      const bool exists = place < present_;
      const T* const from = exists ? address<Shape::value.a_is_packed>(g, g.a, element, place, i, j) : g.a.first.data;
      copy_async<1>(&memory(place)(i, j), from, exists);
    });
    commit_copies();
    wait_for_copies<0>();
    sync_all();
    return memory(mine());
  }

  template <class Write>
  __device__ void store(const linalg_args<T>& g, const Write& write) const {
    walk<Shape::value.out_order, order>([&](int element, int place, int i, int j) {
      if (place < present_)
        write(memory(place), i, j, *address<Shape::value.out_is_packed>(g, g.out, element, place, i, j));
    });
  }

  template <class Element, class Value>
  __device__ void store_vector(const linalg_args<T>& g, const matrices<Element>& to, const Value& value) const {
    walk<Shape::value.a_order, 1>([&](int /*element*/, int place, int i, int /*j*/) {
      if (place < present_) g.batch.of(to, first_ + place)(i) = value(memory(place), i);
    });
  }

 private:
  static constexpr int movers = greater(lanes, warp_lanes), together = movers / lanes;

  static __device__ int mine() { return static_cast<int>(threadIdx.x % movers / lanes); }

  [[nodiscard]] __device__ scratch<T> memory(int place) const {
    constexpr scratch_sizes sizes = Shape::value.scratch(sizeof(T));
    return {dynamic_shared<char>(), sizes, order, Shape::value.matrices_in_block(), first_place_ + place};
  }

  /// Shares the elements of all the matrices that move together among their threads, with adjacent ones in `Order`.
  template <int Order, int Columns, class Action>
  static __device__ void walk(const Action& action) {
    constexpr unsigned each = order * Columns, count = together * each;
#pragma unroll(count <= 16 * movers ? 16 : 8)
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
    return &g.batch.of(all, first_ + place)(i, j);
  }

  int first_place_;
  index_t first_;
  int present_;
};

}  // namespace warpnest::kernels
