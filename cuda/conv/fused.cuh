#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/conv/direct_tile.cuh"
#include "cuda/conv/fused_shape.hpp"
#include "cuda/conv/transforms.cuh"

namespace warpnest::kernels {

/// The position of one of the block's tiles. Tiles are numbered consecutively across all images of the batch.
template <class Shape>
struct fused_tile {
  unsigned image;
  int row, column;  ///< Its corner in y. A tile past the batch gets a row beyond the image, so bounds checks skip it.

  __device__ fused_tile(const conv_args& g, unsigned within) {
    constexpr fused_shape s = Shape::value;
    const unsigned number = blockIdx.x / ceil_div(s.filters, fused_side) * fused_side + within,
                   at = number % s.tiles_of_image();
    image = number / s.tiles_of_image();
    row = image < g.batch ? static_cast<int>(at / s.tiles_across()) * 4 : s.rows + 2;
    column = static_cast<int>(at % s.tiles_across()) * 4;
  }
};

/// One thread's `cp.async` copies of a chunk of the transformed filter to shared memory, as [point][channel][filter].
/// It copies the same four filters of one channel at every fourth point.
template <class Shape>
class filter_copy {
 public:
  static constexpr int passes = fused_points / 4;

  __device__ filter_copy(float* stage, const float* filter, int first_channel, int first_filter)
      : target_(stage + 4 * threadIdx.x) {
    constexpr fused_shape s = Shape::value;
    const int thread = static_cast<int>(threadIdx.x), k = first_filter + thread % 8 * 4,
              c = first_channel + thread / 8 % fused_chunk;
    present_ = (s.filters % fused_side == 0 || k < s.filter_pitch) && (s.channels % fused_chunk == 0 || c < s.channels);
    source_ = filter + (present_ ? (thread / 128 * s.channels + c) * s.filter_pitch + k : 0);
  }

  __device__ void start(int pass) const {
    constexpr int four_points = 4 * Shape::value.channels * Shape::value.filter_pitch;
    copy_async<4>(target_ + pass * 4 * fused_threads, source_ + pass * four_points, present_);
  }

 private:
  float* target_;
  const float* source_;
  bool present_;
};

/// The input transform of one channel, by one warp with a tile to each lane. It writes [point][channel][tile] in shared
/// memory, and prefetches the next chunk's pixels into the L2 cache.
template <class Shape>
__device__ void transform_channel(float* stage, const conv_args& g, int channel) {
  constexpr fused_shape s = Shape::value;
  constexpr int height = s.rows + 2 - 2 * s.padding, width = s.columns + 2 - 2 * s.padding;
  const fused_tile<Shape> tile(g, threadIdx.x % warp_lanes);
  const int top = tile.row - s.padding, left = tile.column - s.padding;
  const float* const first = anchored(g.x.data + tile.image * g.x.stride[0] +
                                      (channel * s.x_stride[0] + top * s.x_stride[1] + left * s.x_stride[2]));
  float pixel[6][6] = {};
#pragma unroll
  for (int row = 0; row < 6; ++row) {
    if (static_cast<unsigned>(top + row) >= height) continue;
    const float* const line = first + row * s.x_stride[1];
    if constexpr (s.width == 4) {
      const pack<float, 4> most = load_pack<4>(line);
      const pack<float, 2> rest = left + 4 < width ? load_pack<2>(line + 4) : pack<float, 2>{};
#pragma unroll
      for (int i = 0; i < 6; ++i) pixel[row][i] = i < 4 ? most.item[i % 4] : rest.item[i % 2];
    } else {
#pragma unroll
      for (int i = 0; i < 6; ++i) pixel[row][i] = static_cast<unsigned>(left + i) < width ? line[i * s.x_stride[2]] : 0;
    }
    if (channel + fused_chunk < s.channels)
      asm volatile(
          "prefetch.global.L2 [%0];" ::"l"(line + s.padding * s.x_stride[2] + index_t{fused_chunk} * s.x_stride[0]));
  }
  transform_square(
      winograd<4>::of_input, [&](int row, int column) { return pixel[row][column]; },
      [&](int row, const float (&values)[6]) {
#pragma unroll
        for (int i = 0; i < 6; ++i) stage[(6 * row + i) * fused_chunk * fused_side + threadIdx.x] = values[i];
      });
}

/// A thread's accumulators in the 36 GEMMs, one for each point of a transformed tile. It has 8 filters by 8 tiles of
/// one of the first 32 points, each as two packs of four, and 2 filters by 4 tiles of one of the other four points.
class point_product {
 public:
  /// Accumulates one chunk. It calls `meanwhile(c)` before each channel c, so that the caller can interleave copies.
  /// The last chunk has only `Tail` channels, unless that is 0.
  template <int Tail, class Meanwhile>
  __device__ void add(const float* inputs, const float* filter, bool is_last, const Meanwhile& meanwhile) {
    const int first = point() * fused_chunk * fused_side;
#pragma unroll
    for (int c = 0; c < fused_chunk; ++c) {
      if (Tail > 0 && c == Tail && is_last) return;
      meanwhile(c);
      const float *const v = inputs + first + c * fused_side + my_tile(), *const u = filter + first + c * fused_side +
                                                                                     my_filter();
      const int last = (last_point() * fused_chunk + c) * fused_side;
      const pack<float, 4> last_tiles = load_pack<4>(inputs + last + last_tile());
      const pack<float, 2> last_filters = load_pack<2>(filter + last + last_filter());
      const pack<float, 4> tiles[2] = {load_pack<4>(v), load_pack<4>(v + half)};
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const pack<float, 4> filters = load_pack<4>(u + part * half);
#pragma unroll
        for (int number = 0; number < 32; ++number) {
          const int j = number / 8, i = j % 2 == 0 ? number % 8 : 7 - number % 8;
          sum_[4 * part + j][i] = fma(tiles[i / 4].item[i % 4], filters.item[j], sum_[4 * part + j][i]);
        }
      }
#pragma unroll
      for (int i = 0; i < 8; ++i)
        last_[i / 4].item[i % 4] = fma(last_tiles.item[i % 4], last_filters.item[i / 4], last_[i / 4].item[i % 4]);
    }
  }

  /// Writes the accumulators to shared memory as [point][filter][tile], swizzled by `place`.
  __device__ void stash(float* products) const {
#pragma unroll
    for (int j = 0; j < 2; ++j) store_pack(products + place(last_point(), last_filter() + j, last_tile()), last_[j]);
#pragma unroll
    for (int number = 0; number < 16; ++number) {
      const int j = number / 2, i = number % 2 * 4, k = my_filter() + j / 4 * half + j % 4;
      store_pack(products + place(point(), k, my_tile() + i / 4 * half),
                 pack<float, 4>{sum_[j][i], sum_[j][i + 1], sum_[j][i + 2], sum_[j][i + 3]});
    }
  }

  /// An XOR swizzle avoids bank conflicts: the halves of a row of tiles are swapped for every other four filters.
  static __device__ int place(int point, int filter, int tile) {
    return (point * fused_side + filter) * fused_side + (tile ^ (filter & 4) * 4);
  }

 private:
  static constexpr int half = fused_side / 2;

  static __device__ int point() { return static_cast<int>(threadIdx.x / 16); }
  // A vectorised shared memory load takes half the time when each quad of lanes reads only two addresses.
  static __device__ int my_tile() { return static_cast<int>(threadIdx.x / 4 % 2 * 8 + threadIdx.x % 2 * 4); }
  static __device__ int my_filter() { return static_cast<int>(threadIdx.x / 8 % 2 * 8 + threadIdx.x / 2 % 2 * 4); }

  static __device__ int last_point() { return static_cast<int>(32 + threadIdx.x / 128); }
  static __device__ int last_tile() { return static_cast<int>(threadIdx.x / 4 % 4 * 8 + threadIdx.x % 2 * 4); }
  static __device__ int last_filter() { return static_cast<int>(threadIdx.x / 16 % 8 * 4 + threadIdx.x / 2 % 2 * 2); }

  float sum_[8][8] = {};
  pack<float, 4> last_[2] = {};
};

/// The output transform and epilogue of one filter, by one warp with a tile to each lane. The outputs are transposed
/// through the shared memory that held this filter's products, so that adjacent lanes store adjacent pixels.
/// A tile that is not finite is summed directly if `Repairs`. Otherwise the warp stores nothing and returns false.
template <class Shape, bool Repairs, bool Reads, class Store>
__device__ bool store_filter(float* products, const conv_args& g, int filter, int first_filter, const Store& epilogue) {
  constexpr fused_shape s = Shape::value;
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  output_tile<4> out;
  transform_square(
      winograd<4>::of_output,
      [&](int row, int column) { return products[point_product::place(6 * row + column, filter, lane)]; },
      [&](int row, const float (&values)[4]) { out.set_row(row, values); });
  if constexpr (!Repairs) {
    if (__any_sync(~0U, !out.is_finite())) return false;
  } else if (!out.is_finite()) {
    const fused_tile<Shape> tile(g, lane);
    out.sum_directly(g, tile.image, first_filter + filter, tile.row, tile.column);
  }
  __syncwarp();
#pragma unroll
  for (int row = 0; row < 4; ++row) {
    store_pack(products + point_product::place(4 * row + lane / 8, filter, lane % 8 * 4),
               pack<float, 4>{out.at[row][0], out.at[row][1], out.at[row][2], out.at[row][3]});
  }
  __syncwarp();
#pragma unroll
  for (int quarter = 0; quarter < 4; ++quarter) {
    const fused_tile<Shape> tile(g, 8 * quarter + lane / 4);
    const int column = tile.column + lane % 4;
    float* const first =
        anchored(g.y.data + tile.image * g.y.stride[0] +
                 ((first_filter + filter) * s.y_stride[0] + tile.row * s.y_stride[1] + column * s.y_stride[2]));
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const bool exists = column < s.columns && tile.row + row < s.rows;
      const float sum = products[point_product::place(4 * row + quarter, filter, lane)];
      const float value = Reads ? epilogue.value(sum, exists ? first[row * s.y_stride[1]] : 0) : epilogue.value(sum);
      if (exists) first[row * s.y_stride[1]] = value;
    }
  }
  return true;
}

/// Stores a warp's filters from `filter` to `end`. Returns the first that `store_filter` turned down, or one past them.
template <class Shape, bool Repairs, class Store>
__device__ int store_filters(float* products, const conv_args& g, int filter, int end, int first_filter,
                             const Store& epilogue) {
#pragma unroll 1
  for (; filter < end; filter += fused_threads / warp_lanes) {
    if (!(epilogue.reads_output() ? store_filter<Shape, Repairs, true>(products, g, filter, first_filter, epilogue)
                                  : store_filter<Shape, Repairs, false>(products, g, filter, first_filter, epilogue)))
      break;
  }
  return filter;
}

/// Inlined, this rare path changes the main loop's register allocation, which costs clean data 3%.
template <class Shape, class Store>
__device__ __noinline__ void repair_filters(float* products, const conv_args& g, int filter, int end,
                                            int first_filter) {
  store_filters<Shape, true>(products, g, filter, end, first_filter, Store(g));
}

/// The Winograd convolution F(4x4, 3x3), fused so that the transformed input and the products never reach global
/// memory. A block accumulates all 36 points of 32 tiles by 32 filters in registers, and alternates between
/// transforming a chunk of 16 channels and multiplying it. The input is transformed again for each block of filters, so
/// this wins for few filters. Bound by instruction issue. The 512 threads change roles between phases:
///
///   input transform   warp w, lane l  channel w of the chunk, tile l
///   products          thread t        point t / 16:        8 filters x 8 tiles
///                                     point 32 + t / 128:  2 filters x 4 tiles
///   output transform  warp w, lane l  filters w and w + 16, tile l
template <class T, class Shape, class Store = scaled_store<T>>
__global__ void __launch_bounds__(fused_threads, 1) conv_fused(const __grid_constant__ fused_args args) {
  constexpr int channels = Shape::value.channels, filters = Shape::value.filters;
  T* const inputs = dynamic_shared<T>();
  T* const stages = inputs + fused_stage;
  const int warp = static_cast<int>(threadIdx.x / warp_lanes),
            first_filter = static_cast<int>(blockIdx.x % ceil_div(filters, fused_side)) * fused_side;

  // Prologue: start copying the first chunk of the transformed filter.
  point_product product;
#pragma unroll
  for (int pass = 0; pass < filter_copy<Shape>::passes; ++pass)
    filter_copy<Shape>(stages, args.filter, 0, first_filter).start(pass);
#pragma unroll 1
  for (int first = 0; first < channels; first += fused_chunk) {
    const int stage = first / fused_chunk % 2;
    const bool is_last = first + fused_chunk >= channels;
    // Transform this chunk of the input, and wait for its filter.
    if (channels % fused_chunk == 0 || first + warp < channels)
      transform_channel<Shape>(inputs, args.conv, first + warp);
    commit_copies();
    wait_for_copies<0>();
    __syncthreads();
    // Multiply, while the next chunk of the filter is copied to the other buffer.
    const filter_copy<Shape> next(stages + (1 - stage) * fused_stage, args.filter, first + fused_chunk, first_filter);
    product.add<channels % fused_chunk>(inputs, stages + stage * fused_stage, is_last, [&](int c) {
    // The copies start in a few short bursts, since a long one stalls every warp at once.
#pragma unroll
      for (int pass = 0; pass < filter_copy<Shape>::passes; ++pass) {
        if (c == 2 + pass / 3 * 4 && !is_last) next.start(pass);
      }
    });
    __syncthreads();
  }
  // The products overwrite the filter's buffers, so that one lane can read all 36 points of a tile.
  product.stash(stages);
  __syncthreads();

  // Apply the output transform and the epilogue.
  const int end = lesser(fused_side, filters - first_filter),
            spoilt = store_filters<Shape, false>(stages, args.conv, warp, end, first_filter, Store(args.conv));
  if (spoilt < end) repair_filters<Shape, Store>(stages, args.conv, spoilt, end, first_filter);
}

}  // namespace warpnest::kernels
