#pragma once

#include "cuda/common/unrolled.cuh"
#include "cuda/lines/exchange.cuh"

namespace warpnest::kernels {

/// Some rows of one line in a thread's registers, and the steps of the solve on them. `line_structure` has the algebra.
template <class T, class Shape>
class line_segment {
 public:
  static constexpr int rows = Shape::value.segment, segments = Shape::value.segments;
  static constexpr int width = Shape::value.structure.width, border = Shape::value.structure.border;

  T x[rows] = {};
  line_exchange<T, Shape> exchange;

  __device__ line_segment(unsigned line, int slot, const T* table)
      : exchange(line, slot), number_(exchange.segment()), table_(table) {}

  [[nodiscard]] __device__ const T* transfers() const { return part<3>(); }

  /// The last segment may end early, and any after it are empty.
  [[nodiscard]] __device__ bool has_row(int row) const {
    const bool is_in_last = row < Shape::value.structure.length - (segments - 1) * rows;
    return is_in_last ? !has_empty || number_ < segments : number_ < segments - 1;
  }

  /// Leaves this segment's part of Zᵀ x for `gather_border`.
  __device__ void share_border() const {
    T sums[border + 1] = {};
#pragma unroll
    for (int row = 0; row < rows; ++row)
      for_each_in_row<1, border>(row, [&](int b, T z) { sums[b] = fma(z, x[row], sums[b]); });
#pragma unroll
    for (int b = 0; b < border; ++b) exchange.my_border_sum(b) = sums[b];
  }

  __device__ void add_border() {
    T sums[border + 1];
#pragma unroll
    for (int b = 0; b < border; ++b) sums[b] = number_ < segments ? exchange.border_total(b) : T{0};
#pragma unroll
    for (int row = 0; row < rows; ++row)
      for_each_in_row<1, border>(row, [&](int b, T z) { x[row] = fma(z, sums[b], x[row]); });
  }

  __device__ void share_edges() {
    for_my_edges([&](int edge, T& value) { exchange.share_edge(edge, value); });
  }

  /// Multiplies the shared edge rows by E, or by its transpose.
  __device__ void mix_edges(bool transposed) {
    for_my_edges([&](int edge, T& value) {
      value = 0;
#pragma unroll
      for (int other = 0; other < edge_rows; ++other)
        value = fma(part<2>()[transposed ? other * edge_rows + edge : edge * edge_rows + other], exchange.edge(other),
                    value);
    });
  }

  /// Forward substitution with L. A `Trial` starts from a state of zero, and stores only its final state, for `carry`.
  template <bool Trial>
  __device__ void forward() {
    T y[width + rows];
#pragma unroll
    for (int d = 0; d < width; ++d) y[width - 1 - d] = Trial || segments == 1 ? T{0} : exchange.my_state(d);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      T factor[width + 1];
      for_each_in_row<0, width>(row, [&](int d, T value) { factor[d] = value; });
      // The term from the row just solved comes last, which shortens the dependency chain.
      T sum = x[row];
#pragma unroll
      for (int d = width - 1; d >= 0; --d) sum = fma(-factor[d], y[width + row - 1 - d], sum);
      y[width + row] = sum;
      if (!Trial) x[row] = sum;
    }
#pragma unroll
    for (int d = 0; Trial && d < width; ++d) exchange.my_state(d) = y[width + rows - 1 - d];
  }

  /// Scales by 1 / D, and back-substitutes with Lᵀ by columns, so that it needs only this segment's rows of L. Its
  /// state is what is still to be added to the rows before. If `forward` did the scaling, the compiler would keep every
  /// 1 / D in a register until here.
  template <bool Trial>
  __device__ void backward() {
    T y[width + rows] = {};
#pragma unroll
    for (int d = 0; !Trial && segments > 1 && d < width; ++d) y[width + rows - 1 - d] = exchange.my_state(d);
    T nearest{}, solved{};  // The row just solved comes last, so the dependency chain is one FMA per row.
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
      exchange.my_state(d) = d == 0 ? fma(-nearest, solved, y[width - 1]) : y[width - 1 - d];
  }

 private:
  static constexpr int edge_rows = Shape::value.structure.edge_rows();
  static constexpr bool has_empty = Shape::value.slots() * Shape::value.blocks > segments;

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
    const int segment = (has_empty ? lesser(number_, segments - 1) : number_) -
                        (Shape::value.table_pitch > 0 ? exchange.first_segment() : 0);
    const T* const entries = part<Part>() + segment * (rows * pitch) + row * pitch;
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
};

}  // namespace warpnest::kernels
