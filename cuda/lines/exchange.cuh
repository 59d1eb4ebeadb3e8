#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/cluster.cuh"
#include "cuda/lines/args.hpp"

namespace warpnest::kernels {

/// The shared memory through which the threads of one line communicate. Each thread has a slot in its block. The blocks
/// of a cluster write to each other's shared memory but never read it, so each may exit after the last cluster barrier.
template <class T, class Shape>
class line_exchange {
 public:
  static constexpr int blocks = Shape::value.blocks, slots = Shape::value.slots(), segments = Shape::value.segments;
  static constexpr int width = Shape::value.structure.width, border = Shape::value.structure.border;
  using team = cluster<blocks>;

  __device__ line_exchange(unsigned line, int slot)
      : slot_(slot), first_(dynamic_shared<T>() + Shape::value.exchange_at + line) {}

  /// The number of the block's first segment, and that of this thread's.
  [[nodiscard]] static __device__ int first_segment() { return team::rank() * slots; }
  [[nodiscard]] __device__ int segment() const { return first_segment() + slot_; }

  [[nodiscard]] __device__ T& edge(int number) const { return at(number); }
  __device__ void share_edge(int number, T value) const { publish(edge(number), value, 0, blocks); }

  [[nodiscard]] __device__ T& my_state(int d) const { return state(slot_, d); }
  [[nodiscard]] __device__ T& my_border_sum(int b) const { return border_sum(slot_, b); }

  /// Adds up the block's parts of Zᵀ x, and sends the sums to every block of the cluster.
  __device__ void gather_border() const {
    if (slot_ != held() - 1) return;
#pragma unroll
    for (int b = 0; b < border; ++b) {
      T sum{};
#pragma unroll 8
      for (int slot = 0; slot < held(); ++slot) sum += border_sum(slot, b);
      publish(block_border_sum(team::rank(), b), sum, 0, blocks);
    }
  }

  [[nodiscard]] __device__ T border_total(int b) const {
    T sum = block_border_sum(0, b);
#pragma unroll
    for (int block = 1; block < blocks; ++block) sum += block_border_sum(block, b);
    return sum;
  }

  /// Sends the blocks that come later in the substitution the affine map by which this block's segments change the
  /// state. Slot 0 computes the outgoing state for an incoming state of zero, and the next `width` slots each compute a
  /// column of the transfer matrix.
  template <bool Backward>
  __device__ void summarise(const T* transfers) const {
    if (slot_ > width) return;
    T passed[width];
#pragma unroll
    for (int a = 0; a < width; ++a) passed[a] = slot_ == a + 1 ? 1 : 0;
    for_each_passage<Backward>(transfers, [&](int /*slot*/, passage& now) {
#pragma unroll
      for (int a = 0; a < width; ++a) now.leaving[a] = slot_ == 0 ? now.leaving[a] : T{0};
      now.take(passed);
    });
#pragma unroll
    for (int a = 0; a < width; ++a)
      publish(summary(team::rank(), slot_, a), passed[a], Backward ? 0 : team::rank() + 1,
              Backward ? team::rank() : blocks);
  }

  /// A serial scan by slot 0, which replaces each segment's trial state with its true incoming state.
  template <bool Backward>
  __device__ void carry(const T* transfers) const {
    if (slot_ != 0) return;
    T entering[width] = {};
    constexpr int step = Backward ? -1 : 1;
#pragma unroll 1
    for (int block = Backward ? blocks - 1 : 0; block != team::rank(); block += step) {
      passage::of([&](int a) { return summary(block, 0, a); }, [&](int a, int c) { return summary(block, 1 + c, a); })
          .take(entering);
    }
    for_each_passage<Backward>(transfers, [&](int slot, passage& now) {
#pragma unroll
      for (int a = 0; a < width; ++a) state(slot, a) = entering[a];
      now.take(entering);
    });
  }

 private:
  static constexpr int edge_rows = Shape::value.structure.edge_rows(), lines = Shape::value.lines();
  static constexpr int blocks_at = edge_rows + slots * (border + width), of_block = Shape::value.exchanged_by_block();

  /// The affine map of some rows: outgoing state = `leaving` + `transfer` * incoming state.
  struct passage {
    T leaving[width], transfer[width][width];

    template <class Leaving, class Transfer>
    static __device__ passage of(const Leaving& leaving, const Transfer& transfer) {
      passage read{};
#pragma unroll
      for (int a = 0; a < width; ++a) {
        read.leaving[a] = leaving(a);
#pragma unroll
        for (int c = 0; c < width; ++c) read.transfer[a][c] = transfer(a, c);
      }
      return read;
    }

    /// Applies the map to `state`. It overwrites `leaving`, so it can be called only once.
    __device__ void take(T (&state)[width]) {
#pragma unroll
      for (int at = 0; at < width * width; ++at)
        leaving[at / width] = fma(transfer[at / width][at % width], state[at % width], leaving[at / width]);
#pragma unroll
      for (int a = 0; a < width; ++a) state[a] = leaving[a];
    }
  };

  /// The number of the block's segments that are not empty.
  static __device__ int held() { return blocks == 1 ? segments : lesser(+slots, segments - first_segment()); }

  [[nodiscard]] __device__ T& at(int number) const { return first_[number * lines]; }
  [[nodiscard]] __device__ T& border_sum(int slot, int b) const { return at(edge_rows + slot * border + b); }
  [[nodiscard]] __device__ T& state(int slot, int d) const { return at(edge_rows + slots * border + slot * width + d); }
  [[nodiscard]] __device__ T& block_border_sum(int block, int b) const {
    return blocks == 1 ? border_sum(0, b) : at(blocks_at + block * of_block + b);
  }
  /// Lower-ranked blocks write their entries in the forward substitution, and higher-ranked ones in the backward.
  [[nodiscard]] __device__ T& summary(int block, int column, int a) const {
    return at(blocks_at + block * of_block + border + column * width + a);
  }

  static __device__ void publish(T& place, T value, int first_block, int end_block) {
#pragma unroll
    for (int block = 0; block < blocks; ++block) {
      if (block >= first_block && block < end_block) team::in_block(place, block) = value;
    }
  }

  /// Calls `action(slot, passage)` for the block's segments, in the order of the substitution.
  template <bool Backward, class Action>
  __device__ void for_each_passage(const T* transfers, const Action& action) const {
    const auto in_turn = [](int turn) { return Backward ? held() - 1 - turn : turn; };
    const auto passage_of = [&](int slot) {
      const T* const matrix = transfers + (first_segment() + slot) * width * width;
      return passage::of([&](int a) { return state(slot, a); },
                         [&](int a, int c) { return matrix[Backward ? c * width + a : a * width + c]; });
    };
    // The compiler cannot hoist a load above a store, so each is issued an iteration early where registers allow.
    constexpr bool reads_ahead = width <= 3 && blocks == 1;
    passage next = passage_of(in_turn(0));
#pragma unroll(blocks == 1 ? 4 : 1)
    for (int turn = 0; turn < held(); ++turn) {
      passage now = reads_ahead ? next : passage_of(in_turn(turn));
      if (reads_ahead) next = passage_of(in_turn(lesser(turn + 1, held() - 1)));
      action(in_turn(turn), now);
    }
  }

  int slot_;
  T* first_;
};

}  // namespace warpnest::kernels
