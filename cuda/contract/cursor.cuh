#pragma once

#include "cuda/common/unrolled.cuh"
#include "cuda/common/walks.cuh"
#include "cuda/contract/shape.hpp"

namespace warpnest::kernels {

/// A block's position in the tiled loops, and the resulting offset into each array. A cut is a loop that is tiled, and
/// a piece is one of its tiles.
template <class T, class Shape>
class contract_cursor {
 public:
  __device__ explicit contract_cursor(const contract_staged_args<T>& args) : args_(args) {}

  /// Decodes the pieces of the kept loops from a block index, and returns the rest, which is the split-K index.
  __device__ unsigned enter_block(unsigned number) { return seek<0, kept_cuts, Shape::value.stages == 1>(number); }
  __device__ void enter_chunk(unsigned number) { seek<kept_cuts, cuts, true>(number); }

  template <int Cut = Shape::value.kept_cuts>
  __device__ void next_chunk() {
    if constexpr (Cut < cuts) {
      if (Cut + 1 == cuts || piece_[Cut] + 1 < args_.cut[Cut].count) {
        move<Cut>(1);
      } else {
        move<Cut>(-static_cast<index_t>(piece_[Cut]));
        next_chunk<Cut + 1>();
      }
    }
  }

  /// The extent of the current piece of a cut. Only the last can be short.
  template <int Cut>
  [[nodiscard]] __device__ int length() const {
    constexpr int whole = Shape::value.piece[Cut];
    return piece_[Cut] + 1 == args_.cut[Cut].count ? args_.cut[Cut].last_piece : whole;
  }

  template <int Array, class Element>
  [[nodiscard]] __device__ window<Element, deep_box::axes> window_of() const {
    window<Element, deep_box::axes> region{args_.data[Array] + offset_[Array], {}, {}};
    for_each_constant<0, deep_box::axes>([&]<int Axis> {
      constexpr int cut = Shape::value.array[Array].cut[Axis], extent = Shape::value.array[Array].staged.extent[Axis];
      region.stride[Axis] = args_.stride[Array][Axis];
      region.limit[Axis] = cut == 0 ? extent : length<greater(cut - 1, 0)>();
    });
    return region;
  }

 private:
  static constexpr int kept_cuts = Shape::value.kept_cuts, cuts = Shape::value.cuts, arrays = 1 + Shape::value.inputs;

  template <int Cut>
  __device__ void move(index_t pieces) {
    piece_[Cut] += static_cast<unsigned>(pieces);
#pragma unroll
    for (int i = 0; i < arrays; ++i) offset_[i] += pieces * args_.cut[Cut].step[i];
  }

  /// Decodes cuts `Begin` to `End` from a linear index. If the index `Ends` with them, the last needs no division.
  template <int Begin, int End, bool Ends>
  __device__ unsigned seek(unsigned number) {
    for_each_constant<Begin, End>([&]<int Cut> {
      const unsigned rest = Ends && Cut + 1 == End ? 0 : number / args_.cut[Cut].count;
      move<Cut>(number - rest * args_.cut[Cut].count);
      number = rest;
    });
    return number;
  }

  const contract_staged_args<T>& args_;
  unsigned piece_[cuts + 1] = {};
  index_t offset_[arrays] = {};
};

}  // namespace warpnest::kernels
