/// Baselines for contiguous floating-point reductions: hand-written kernels, CUB and cuBLAS.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <limits>
#include <memory>

#include "benchmarks/peers/cublas_handle.hpp"
#include "benchmarks/peers/peers.hpp"
#include "host/ops/reduce/problem.hpp"

namespace warpnest::bench {
namespace {

using ops::reduce::form;

constexpr int threads = 256;

/// Term i of a sum, or of a dot product.
template <class T, bool Dot>
struct term_at {
  const T* x;
  const T* y;

  __host__ __device__ T operator()(index_t i) const { return Dot ? x[i] * y[i] : x[i]; }
};

struct row_start {
  index_t length;

  __host__ __device__ index_t operator()(index_t row) const { return row * length; }
};

/// The hand-written baseline for many results, with one thread per result.
template <class T, class Term>
__global__ void thread_loop(Term term, index_t rows, index_t row_stride, index_t n, index_t stride, T* out) {
  const index_t row = kernels::global_thread();
  if (row >= rows) return;
  T sum = 0;
  for (index_t i = 0; i < n; ++i) sum += term(row * row_stride + i * stride);
  out[row] = sum;
}

/// The baseline for few results: a grid-stride loop over each row, and one `atomicAdd` per block.
template <class T, class Term>
__global__ void block_loop(Term term, index_t row_stride, index_t n, index_t stride, T* out) {
  using block_sum = cub::BlockReduce<T, threads>;
  __shared__ typename block_sum::TempStorage scratch;
  T sum = 0;
  for (index_t i = kernels::global_thread(); i < n; i += kernels::grid_threads())
    sum += term(blockIdx.y * row_stride + i * stride);
  sum = block_sum(scratch).Sum(sum);
  if (threadIdx.x == 0) atomicAdd(out + blockIdx.y, sum);
}

template <class T, class Term>
peer loop_peer(const form& f, Term term, T* out, cudaStream_t stream) {
  const index_t rows = f.results(), n = f.length();
  const index_t row_stride = f.outer.empty() ? 0 : f.outer[0].stride[1], stride = f.inner[0].stride[1];
  return {"loop", [=] {
            if (rows >= 4096) {
              thread_loop<<<kernels::ceil_div<index_t>(rows, threads), threads, 0, stream>>>(term, rows, row_stride, n,
                                                                                             stride, out);
              return;
            }
            const dim3 grid(std::min(kernels::ceil_div<index_t>(n, threads), kernels::ceil_div<index_t>(1024, rows)),
                            rows);
            cudaMemsetAsync(out, 0, rows * sizeof(T), stream);
            block_loop<<<grid, threads, 0, stream>>>(term, row_stride, n, stride, out);
          }};
}

/// `call` runs one of CUB's device-wide algorithms, given its temporary storage and that storage's size.
template <class Call>
peer cub_peer(const context& gpu, const Call& call) {
  std::size_t bytes = 0;
  core::check(call(nullptr, bytes), "sizing CUB's storage");
  const auto storage = std::make_shared<buffer<std::byte>>(gpu, bytes);
  return {"cub", [call, storage] {
            std::size_t size = storage->size();
            core::check(call(storage->data(), size), "running CUB");
          }};
}

template <class T, class Term, class Terms>
void add_sum_peers(std::vector<peer>& peers, const context& gpu, const form& f, const core::call& args, Term term,
                   Terms terms) {
  T* const out = static_cast<T*>(args.data[f.out_operand()]);
  cudaStream_t stream = args.stream;
  const int rows = static_cast<int>(f.results()), n = static_cast<int>(f.length());
  const auto segmented = [&](auto starts) {
    return cub_peer(gpu, [=](void* storage, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(storage, bytes, terms, out, rows, starts, starts + 1, stream);
    });
  };
  if (f.segments) {
    if (f.segments->type == dtype::i64) peers.push_back(segmented(static_cast<const index_t*>(args.data[f.inputs()])));
    return;
  }
  peers.push_back(loop_peer(f, term, out, stream));
  if (rows == 1) {
    peers.push_back(cub_peer(gpu, [=](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(storage, bytes, terms, out, n, stream);
    }));
  } else if (f.along_fast()) {
    peers.push_back(segmented(thrust::make_transform_iterator(thrust::counting_iterator<index_t>(0), row_start{n})));
  }
}

peer cublas_peer(const context& gpu, const form& f, const core::call& args) {
  const auto handle = std::make_shared<cublas_handle>(gpu, args.stream);
  ops::gemm::check_cublas(cublasSetPointerMode(handle->get(), CUBLAS_POINTER_MODE_DEVICE));
  return {"cublas", [handle, args, f, n = static_cast<int>(f.length())] {
            using ops::gemm::cuda_type_of;
            const cudaDataType in = cuda_type_of(f.type), out = cuda_type_of(f.out_type),
                               sums = cuda_type_of(core::accumulator_of(f.out_type));
            const auto dot = f.conjugated == 0 ? cublasDotEx : cublasDotcEx;
            ops::gemm::check_cublas(
                f.op == reduce_op::dot
                    ? dot(handle->get(), n, args.data[0], in, 1, args.data[1], in, 1, args.data[2], out, sums)
                    : cublasNrm2Ex(handle->get(), n, args.data[0], in, 1, args.data[1], out, sums));
          }};
}

template <class T>
std::vector<peer> typed_peers(const context& gpu, const form& f, const core::call& args) {
  std::vector<peer> peers;
  const T* const x = static_cast<const T*>(args.data[0]);
  if (f.op == reduce_op::sum) add_sum_peers<T>(peers, gpu, f, args, term_at<T, false>{x, nullptr}, x);
  if (f.op == reduce_op::dot) {
    const term_at<T, true> term{x, static_cast<const T*>(args.data[1])};
    add_sum_peers<T>(peers, gpu, f, args, term,
                     thrust::make_transform_iterator(thrust::counting_iterator<index_t>(0), term));
  }
  if (!f.outer.empty()) return peers;

  const int n = static_cast<int>(f.length());
  if (f.op == reduce_op::max) {
    peers.push_back(cub_peer(gpu, [=](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::Max(storage, bytes, x, static_cast<T*>(args.data[1]), n, args.stream);
    }));
  }
#if CUB_VERSION >= 200800
  if (f.op == reduce_op::argmax) {
    const auto greatest = std::make_shared<buffer<T>>(gpu, 1);
    peers.push_back(cub_peer(gpu, [=](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::ArgMax(storage, bytes, x, greatest->data(), static_cast<index_t*>(args.data[1]), n,
                                       args.stream);
    }));
  }
#endif
  return peers;
}

std::vector<peer> reduce_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const form& f = dynamic_cast<const ops::reduce::problem&>(task).canonical();
  const bool packed =
      task.key().line.find("_strides") == std::string::npos && f.outer.size() <= 1 && f.inner.size() == 1;
  const auto fits_int = [](index_t count) { return count > 0 && count <= std::numeric_limits<int>::max(); };
  if (!packed || !core::is_inexact(f.type) || !fits_int(f.length()) || !fits_int(f.results())) return {};
  std::vector<peer> peers;
  if (core::real_types::has(f.type))
    peers = core::real_types::dispatch(f.type, [&]<class T>(T) { return typed_peers<T>(gpu, f, args); });
  // cuBLAS conjugates at most the first input, and gives a 16-bit result for 16-bit inputs.
  const bool suits_cublas =
      f.outer.empty() && f.conjugated <= 1 && core::is_narrow(f.type) == core::is_narrow(f.out_type);
  if (suits_cublas && (f.op == reduce_op::dot || f.op == reduce_op::norm2)) peers.push_back(cublas_peer(gpu, f, args));
  return peers;
}

const peer_source source("reduce", reduce_peers);

}  // namespace

}  // namespace warpnest::bench
