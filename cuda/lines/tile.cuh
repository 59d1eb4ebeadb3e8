#pragma once

#include "cuda/common/cluster.cuh"
#include "cuda/common/staging.cuh"
#include "cuda/lines/args.hpp"

namespace warpnest::kernels {

/// The lines of a block or a cluster, numbered with the inner axis fastest.
template <class T, class Shape>
class line_tile {
 public:
  __device__ explicit line_tile(const lines_args<T>& args) : args_(args) {
    constexpr lines_shape s = Shape::value;
    args.places.locate(cluster<s.blocks>::number(), 0, corner_);
    present_ = static_cast<int>(
        lesser<index_t>(s.cut_axis == 1 ? s.inner : s.outer, args.cut_extent - corner_[0].of[line_cut]));
  }

  [[nodiscard]] __device__ bool has(unsigned line) const {
    return static_cast<int>(Shape::value.cut_axis == 1 ? line : line / inner) < present_;
  }

  [[nodiscard]] __device__ int operator_of(unsigned line) const {
    if constexpr (Shape::value.structure.operators == 1) return 0;
    return args_.constants.operator_of[offset_of(line, line_variable) % args_.variables];
  }

  /// Where a line starts in an array of the nest.
  [[nodiscard]] __device__ index_t offset_of(unsigned line, int array) const {
    const index_t along_outer = Shape::value.outer == 1 ? 0 : line / inner * args_.stride[2].of[array];
    return corner_[0].of[array] + line % inner * args_.stride[1].of[array] + along_outer;
  }

  /// The shared-memory address of a row of a line, in the input's layout and in the output's.
  [[nodiscard]] __device__ const T* staged_in(unsigned line, int row) const {
    return in_shared<Shape::value.in>(from(), line, row);
  }
  [[nodiscard]] __device__ T* staged_out(unsigned line, int row) const {
    return in_shared<Shape::value.out>(to(), line, row);
  }

  __device__ void start_copy_in() const {
    stage_in<Shape::value.in, Shape::value.threads>(in_shared<Shape::value.in>(from(), 0, 0), from());
  }
  __device__ void copy_out() const {
    stage_out<Shape::value.out, Shape::value.threads, 1>(to(), staged_out(0, 0), plain_store<T>{});
  }

 private:
  static constexpr unsigned inner = Shape::value.inner;

  template <class Element>
  [[nodiscard]] __device__ window<Element> window_of(Element* data, int array) const {
    constexpr lines_shape s = Shape::value;
    return {data + corner_[0].of[array],
            {args_.stride[0].of[array], args_.stride[1].of[array], args_.stride[2].of[array]},
            {s.structure.length, s.cut_axis == 1 ? present_ : s.inner, s.cut_axis == 1 ? s.outer : present_}};
  }
  [[nodiscard]] __device__ window<const T> from() const { return window_of(args_.in, line_in); }
  [[nodiscard]] __device__ window<T> to() const { return window_of(args_.out, line_out); }

  template <box Box, class Window>
  static __device__ T* in_shared(const Window& region, unsigned line, int row) {
    constexpr box b = Box;
    return dynamic_shared<T>() + shift_of<Box>(region) +
           b.offset(row, static_cast<int>(line % inner), static_cast<int>(line / inner));
  }

  const lines_args<T>& args_;
  offsets corner_[1];
  int present_;  ///< How much of the tile is inside the array, along the cut axis.
};

}  // namespace warpnest::kernels
