/// What the hand-written baselines for spectral elements share: a loop with a thread for each point, and its sweeps.
#pragma once

#include <algorithm>
#include <memory>

#include "cuda/spectral/args.hpp"
#include "warpnest/buffer.hpp"
#include "warpnest/contract.hpp"

namespace warpnest::bench::points {

inline constexpr int threads = 256;

struct point {
  int e, k, j, i;
};

template <class T>
struct array {
  T* data;
  int stride[4];

  __device__ T& operator()(int e, int k, int j, int i) const {
    return data[e * stride[0] + k * stride[1] + j * stride[2] + i * stride[3]];
  }
  __device__ T& operator()(point p) const { return (*this)(p.e, p.k, p.j, p.i); }
};

template <class T>
array<T> narrowed(const typename kernels::spectral_args<T>::field_view& wide) {
  array<T> narrow{wide.data, {}};
  std::copy_n(wide.stride, 4, narrow.stride);
  return narrow;
}

__device__ inline point my_point(point extent) {
  const unsigned at = blockIdx.x * threads + threadIdx.x, line = at / extent.i, plane = line / extent.j;
  return {static_cast<int>(plane / extent.k), static_cast<int>(plane % extent.k), static_cast<int>(line % extent.j),
          static_cast<int>(at % extent.i)};
}

inline int blocks_for(point extent) { return kernels::ceil_div(extent.e * extent.k * extent.j * extent.i, threads); }

template <class Body>
__global__ void loop(point extent, Body body) {
  const point p = my_point(extent);
  if (p.e < extent.e) body(p);
}

template <class Body>
void enqueue_loop(point extent, const Body& body, cudaStream_t stream) {
  loop<<<blocks_for(extent), threads, 0, stream>>>(extent, body);
}

/// With 2 axes, `w` is not read and `t` is 0.
template <class T, int Axes = 3>
struct derivatives {
  array<T> d, u, v, w;
  int n;

  __device__ void at(point p, T& r, T& s, T& t) const {
    r = s = t = 0;
    for (int l = 0; l < n; ++l) {
      r += d(0, 0, p.i, l) * u(p.e, p.k, p.j, l);
      s += d(0, 0, p.j, l) * v(p.e, p.k, l, p.i);
      if constexpr (Axes == 3) t += d(0, 0, p.k, l) * w(p.e, l, p.j, p.i);
    }
  }
};

template <class T, int point::* Axis>
struct sweep_body {
  array<T> matrix, from, to;
  int n;

  __device__ void operator()(point p) const {
    T sum = 0;
    point on = p;
    for (on.*Axis = 0; on.*Axis < n; ++(on.*Axis)) sum += matrix(0, 0, p.*Axis, on.*Axis) * from(on);
    to(p) = sum;
  }
};

/// A matrix and its transpose, each in column-major order, so that the loops' reads are coalesced.
template <class T>
class both_ways {
 public:
  both_ways(const context& gpu, const view<const T>& given)
      : rows_(static_cast<int>(given.layout().extent(0))),
        columns_(static_cast<int>(given.layout().extent(1))),
        numbers_(std::make_shared<buffer<T>>(gpu, 2 * rows_ * columns_)) {
    contract(gpu, "il->li", {given}, view{plain().data, row_major(columns_, rows_)});
    contract(gpu, "il->il", {given}, view{transposed().data, row_major(rows_, columns_)});
    gpu.wait();
  }

  [[nodiscard]] array<T> plain() const { return {numbers_->data(), {0, 0, 1, rows_}}; }
  [[nodiscard]] array<T> transposed() const { return {numbers_->data() + rows_ * columns_, {0, 0, 1, columns_}}; }

 private:
  int rows_, columns_;
  std::shared_ptr<buffer<T>> numbers_;
};

/// An array of these extents with no gaps.
template <class T>
array<T> packed(T* data, point extent) {
  return {data, {extent.k * extent.j * extent.i, extent.j * extent.i, extent.i, 1}};
}

/// Applies a q x n matrix along each axis in turn, with a kernel for each. The first two write to `one` and `two`.
template <class T>
void enqueue_sweeps(array<T> matrix, int e, int n, int q, array<T> from, T* one, T* two, array<T> to,
                    cudaStream_t stream) {
  const point first{e, n, n, q}, second{e, n, q, q};
  enqueue_loop(first, sweep_body<T, &point::i>{matrix, from, packed(one, first), n}, stream);
  enqueue_loop(second, sweep_body<T, &point::j>{matrix, packed(one, first), packed(two, second), n}, stream);
  enqueue_loop({e, q, q, q}, sweep_body<T, &point::k>{matrix, packed(two, second), to, n}, stream);
}

}  // namespace warpnest::bench::points
