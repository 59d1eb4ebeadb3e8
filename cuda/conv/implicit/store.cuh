#pragma once

#include "cuda/common/access.cuh"
#include "cuda/conv/implicit/args.hpp"

namespace warpnest::kernels {

/// Two warps store the sums of a patch, from shared memory. Adjacent lanes take one line, so that few sectors are
/// written in parts, which is slow. Where it `Reads` the old values, a thread loads several before it stores any, so
/// that their latencies overlap.
template <class Shape, bool Reads, class Store>
__device__ void store_patch(const conv_args& g, const patch_corner& corner, const float* sums, const Store& epilogue) {
  constexpr implicit_shape s = Shape::value;
  constexpr int width = s.y_width, threads = 2 * warp_lanes, at_once = 4;
  constexpr int length = s.line_length(), lines = s.lines(), lanes = s.line_lanes();
  const unsigned thread = threadIdx.x % threads, place = thread % lanes * width;
  if (corner.image >= g.batch || place >= length) return;
  float* const first = g.y.data + corner.image * g.y.stride[0] +
                       (corner.filter * s.y_stride[0] + corner.row * s.y_stride[1] + corner.column * s.y_stride[2]);

#pragma unroll 1
  for (unsigned begin = thread / lanes; begin < lines; begin += at_once * threads / lanes) {
    pack<float, width> sum[at_once], old[at_once] = {};
    int offset[at_once];
    bool exists[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const unsigned line = begin + i * threads / lanes;
      const int filter = s.filters_fastest ? place : line / s.patch_rows;
      const int row = s.filters_fastest ? line / s.patch_columns : line % s.patch_rows;
      const int column = s.filters_fastest ? line % s.patch_columns : place;
      exists[i] = line < lines && corner.filter + filter < s.filters && corner.row + row < s.rows &&
                  corner.column + column < s.columns;
      offset[i] = filter * s.y_stride[0] + row * s.y_stride[1] + column * s.y_stride[2];
      if (exists[i]) sum[i] = load_pack<width>(sums + s.sum_offset(filter, row * s.pitch() + column));
      if (Reads && exists[i]) old[i] = load_pack<width>(first + offset[i]);
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
#pragma unroll
      for (int j = 0; j < width; ++j) {
        float& out = sum[i].item[j];
        out = Reads ? epilogue.template value<true>(out, old[i].item[j]) : epilogue.template value<true>(out);
      }
      if (exists[i]) store_pack(first + offset[i], sum[i]);
    }
  }
}

}  // namespace warpnest::kernels
