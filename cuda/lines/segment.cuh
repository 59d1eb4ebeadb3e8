#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/lines/args.hpp"

namespace warpnest::kernels {

/// Some rows of one line in a thread's registers, and the steps of the solve on them. `line_structure` has the algebra.
template <class T, class Shape>
class line_segment {
 public:
  static constexpr int rows = Shape::value.segment, segments = Shape::value.segments;
  static constexpr int width = Shape::value.structure.width, border = Shape::value.structure.border;

  T x[rows] = {};

  /// This is segment `number` of a line of the tile.
  __device__ line_segment(unsigned line, int number, const T* table)
      : number_(number), table_(table), exchange_(dynamic_shared<T>() + Shape::value.exchange_at + line) {}

  /// The last segment may end early, and any after it are empty.
  [[nodiscard]] __device__ bool has_row(int row) const {
    const bool is_in_last = row < Shape::value.structure.length - (segments - 1) * rows;
    return is_in_last ? slots == segments || number_ < segments : number_ < segments - 1;
  }

  /// Leaves this segment's part of Zᵀ x for `gather_border`.
  __device__ void share_border() const {
    T sums[border + 1] = {};
#pragma unroll
    for (int row = 0; row < rows; ++row)
      for_each_in_row<1, border>(row, [&](int b, T z) { sums[b] = fma(z, x[row], sums[b]); });
#pragma unroll
    for (int b = 0; b < border; ++b) exchanged(edge_rows + number_ * border + b) = sums[b];
  }

  __device__ void gather_border() const {
    if (number_ != segments - 1) return;
#pragma unroll
    for (int b = 0; b < border; ++b) {
      T sum{};
#pragma unroll 8
      for (int other = 0; other < segments; ++other) sum += exchanged(edge_rows + other * border + b);
      exchanged(edge_rows + b) = sum;
    }
  }

  __device__ void add_border() {
    T sums[border + 1];
#pragma unroll
    for (int b = 0; b < border; ++b) sums[b] = number_ < segments ? exchanged(edge_rows + b) : T{0};
#pragma unroll
    for (int row = 0; row < rows; ++row)
      for_each_in_row<1, border>(row, [&](int b, T z) { x[row] = fma(z, sums[b], x[row]); });
  }

  __device__ void share_edges() {
    for_my_edges([&](int edge, T& value) { exchanged(edge) = value; });
  }

  /// Multiplies the shared edge rows by E, or by its transpose.
  __device__ void mix_edges(bool transposed) {
    for_my_edges([&](int edge, T& value) {
      value = 0;
#pragma unroll
      for (int other = 0; other < edge_rows; ++other)
        value =
            fma(part<2>()[transposed ? other * edge_rows + edge : edge * edge_rows + other], exchanged(other), value);
    });
  }

  /// Substitutes in L. A `Trial` starts from a state of zero, and only leaves its last state for `carry`.
  template <bool Trial>
  __device__ void forward() {
    T y[width + rows];
#pragma unroll
    for (int d = 0; d < width; ++d) y[width - 1 - d] = Trial || segments == 1 ? T{0} : state(number_, d);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      T factor[width + 1];
      for_each_in_row<0, width>(row, [&](int d, T value) { factor[d] = value; });
      T sum = x[row];
#pragma unroll
      for (int d = width - 1; d >= 0; --d)
        sum = fma(-factor[d], y[width + row - 1 - d], sum);  // The latest comes last.
      y[width + row] = sum;
      if (!Trial) x[row] = sum;
    }
#pragma unroll
    for (int d = 0; Trial && d < width; ++d) state(number_, d) = y[width + rows - 1 - d];
  }

  /// Scales by 1 / D, and substitutes in Lᵀ by columns, so that it needs only this segment's rows of L. Its state is
  /// what is still to be added to the rows before. Scaled in `forward`, the compiler keeps each 1 / D until here.
  template <bool Trial>
  __device__ void backward() {
    T y[width + rows] = {};
#pragma unroll
    for (int d = 0; !Trial && segments > 1 && d < width; ++d) y[width + rows - 1 - d] = state(number_, d);
    T nearest{}, solved{};  // The term from the row just solved comes last, so that a row waits for one operation.
#pragma unroll
    for (int row = rows - 1; row >= 0; --row) {
      T factor[width + 1];
      for_each_in_row<0, width + 1>(row, [&](int d, T value) { factor[d] = value; });
      const T rest = fma(x[row], factor[width], y[width + row]);
      solved = row + 1 < rows ? fma(-nearest, solved, rest) : rest;
      nearest = factor[0];
#pragma unroll
      for (int d = 1; d < width; ++d) y[width + row - 1 - d] = fma(-factor[d], solved, y[width + row - 1 - d]);
      if (!Trial) x[row] = solved;
    }
#pragma unroll
    for (int d = 0; Trial && d < width; ++d)
      state(number_, d) = d == 0 ? fma(-nearest, solved, y[width - 1]) : y[width - 1 - d];
  }

  /// The line's first thread replaces each segment's trial state with the true state on entering it.
  template <bool Backward>
  __device__ void carry() const {
    if (number_ != 0) return;
    const auto in_turn = [](int turn) { return Backward ? segments - 1 - turn : turn; };
    T entering[width] = {};
    // The compiler cannot move a read above a store, so it is made a turn early where the registers allow.
    constexpr bool reads_ahead = width <= 3;
    passage next = passage_of(in_turn(0));
#pragma unroll 4
    for (int turn = 0; turn < segments; ++turn) {
      passage now = reads_ahead ? next : passage_of(in_turn(turn));
      if (reads_ahead) next = passage_of(in_turn(lesser(turn + 1, segments - 1)));
#pragma unroll
      for (int a = 0; a < width; ++a) {
        state(in_turn(turn), a) = entering[a];
#pragma unroll
        for (int c = 0; c < width; ++c)
          now.leaving[a] = fma(Backward ? now.transfer[c][a] : now.transfer[a][c], entering[c], now.leaving[a]);
      }
#pragma unroll
      for (int a = 0; a < width; ++a) entering[a] = now.leaving[a];
    }
  }

 private:
  static constexpr int edge_rows = Shape::value.structure.edge_rows(), lines = Shape::value.lines(),
                       slots = Shape::value.slots();

  [[nodiscard]] __device__ T& exchanged(int slot) const { return exchange_[slot * lines]; }
  [[nodiscard]] __device__ T& state(int segment, int d) const {
    return exchanged(edge_rows + slots * border + segment * width + d);
  }

  /// What a segment passes on: its trial's last state, and the matrix for the state that enters it.
  struct passage {
    T leaving[width], transfer[width][width];
  };

  [[nodiscard]] __device__ passage passage_of(int segment) const {
    passage read{};
#pragma unroll
    for (int a = 0; a < width; ++a) {
      read.leaving[a] = state(segment, a);
#pragma unroll
      for (int c = 0; c < width; ++c) read.transfer[a][c] = part<3>()[(segment * width + a) * width + c];
    }
    return read;
  }

  template <int Part>
  [[nodiscard]] __device__ const T* part() const {
    constexpr int at =
        Shape::value.table_pitch > 0 ? Shape::value.table_parts_before(Part) : Shape::value.table_source(Part);
    return table_ + at;
  }

  /// Calls `action` with the first `Count` entries for one of this segment's rows, of L's table or of Z's.
  template <int Part, int Count, class Action>
  __device__ void for_each_in_row(int row, const Action& action) const {
    constexpr int pitch = Part == 0 ? Shape::value.structure.row_pitch() : Shape::value.structure.border_pitch();
    constexpr int widest = lesser<int>(greater(1, pitch & -pitch), widest_access / sizeof(T));
    const T* const entries =
        part<Part>() + (slots == segments ? number_ : lesser(number_, segments - 1)) * (rows * pitch) + row * pitch;
    for_each_constant<0, ceil_div(Count, widest)>([&]<int Pack> {
      constexpr int count = lesser(widest, Count - Pack * widest), read = count == 3 ? 4 : count;
      const pack<T, read> some = load_pack<read>(entries + Pack * widest);
#pragma unroll
      for (int i = 0; i < count; ++i) action(Pack * widest + i, some.item[i]);
    });
  }

  template <class Action>
  __device__ void for_my_edges(const Action& action) {
    for_each_constant<0, edge_rows>([&]<int Edge> {
      constexpr int row = Shape::value.structure.edge_row(Edge);
      if (number_ == row / rows) action(Edge, x[row % rows]);
    });
  }

  int number_;
  const T* table_;
  T* exchange_;
};

}  // namespace warpnest::kernels
