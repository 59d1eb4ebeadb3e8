/// Batched matrix products: `c[i] = alpha a[i] b[i] + beta c[i]`.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

struct cublasContext;  // What a cublasHandle_t points to.

namespace warpnest {

/// The layouts of a product. Each is (batch, row, column), or (row, column) for one matrix.
/// An input with one matrix, or with a batch stride of 0, serves the whole batch.
struct gemm_problem {
  layout a{};
  layout b{};
  layout c{};
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but slower.
  int alignment = 16;
};

template <class T>
using gemm_options = scaled_options<T>;

namespace detail {
std::shared_ptr<const core::plan_state> plan_gemm(const context& where, dtype type, const gemm_problem& problem,
                                                  const plan_options& options);
}  // namespace detail

/// A product planned once, to run many times.
template <class T>
class gemm_plan : public plan {
 public:
  gemm_plan(const context& where, const gemm_problem& problem, const plan_options& options = {})
      : plan(detail::plan_gemm(where, dtype_of<T>, problem, options)) {}

  /// Enqueues the product. The views must have the planned layouts.
  void operator()(const view<const T>& a, const view<const T>& b, const view<T>& c,
                  const gemm_options<T>& options = {}) const {
    run({a, b, c}, detail::erased(options));
  }
};

/// Enqueues a product. The first call with these layouts plans it, and the context keeps the plan.
void gemm(const context& where, const view<const float>& a, const view<const float>& b, const view<float>& c,
          const gemm_options<float>& options = {});
void gemm(const context& where, const view<const double>& a, const view<const double>& b, const view<double>& c,
          const gemm_options<double>& options = {});

/// The first argument of `gemm_strided_batched`: a cuBLAS handle, or a context.
class blas_handle {
 public:
  /// Follows the handle's stream and pointer mode, on the current device.
  blas_handle(cublasContext* handle);
  /// Takes alpha and beta from the host.
  blas_handle(context where, cudaStream_t stream = nullptr) : where_(std::move(where)), stream_(stream) {}

  [[nodiscard]] const context& where() const noexcept { return where_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] bool scalars_on_device() const noexcept { return scalars_on_device_; }

 private:
  context where_;
  cudaStream_t stream_ = nullptr;
  bool scalars_on_device_ = false;
};

/// cublasSgemmStridedBatched and cublasDgemmStridedBatched, argument for argument, but failures are thrown.
/// `trans_a` and `trans_b` are cublasOperation_t values, or the letters N, T and C.
void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const float* alpha, const float* a, index_t lda, index_t stride_a, const float* b,
                          index_t ldb, index_t stride_b, const float* beta, float* c, index_t ldc, index_t stride_c,
                          index_t batch);
void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const double* alpha, const double* a, index_t lda, index_t stride_a, const double* b,
                          index_t ldb, index_t stride_b, const double* beta, double* c, index_t ldc, index_t stride_c,
                          index_t batch);

}  // namespace warpnest
