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

/// How far products of floats may be rounded. A plan uses a more exact kernel where that is faster.
enum class gemm_precision {
  strict,  ///< Not at all: fused multiply-adds in the matrices' own precision.
  tf32x3,  ///< Three TF32 products for each, which come close to FP32. An infinite factor may give NaN.
  tf32,    ///< Factors rounded to 11 significant bits.
};

/// Matrices of one layout that lie anywhere. The array of pointers is in the context's memory too. The reference
/// context refuses outputs that overlap, which a GPU cannot check cheaply.
template <class T>
class pointer_batch {
 public:
  /// `matrix` is (row, column).
  pointer_batch(T* const* pointers, index_t count, const warpnest::layout& matrix);
  template <class U, detail::if_same_or_less_const<U, T> = 0>
  pointer_batch(const pointer_batch<U>& other) : pointers_(other.pointers()), layout_(other.layout()) {}

  [[nodiscard]] T* const* pointers() const noexcept { return pointers_; }
  /// (batch, row, column), as a `gemm_problem` takes it.
  [[nodiscard]] const warpnest::layout& layout() const noexcept { return layout_; }
  [[nodiscard]] detail::any_view erased() const noexcept {
    return {static_cast<const void*>(pointers_), dtype_of<T>, layout_};
  }

 private:
  T* const* pointers_;
  warpnest::layout layout_;
};

/// The layouts of a product. Each is (batch, row, column), or (row, column) for one matrix.
/// An input with one matrix, or with a batch stride of 0, serves the whole batch.
struct gemm_problem {
  layout a{};
  layout b{};
  layout c{};
  bool by_pointers = false;  ///< Whether the runs take a `pointer_batch` for each.
  gemm_precision precision = gemm_precision::strict;
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but slower.
  int alignment = 16;
};

/// For the one-call form: what a plan's problem would say, and then `scaled_options`.
template <class T>
struct gemm_options {
  gemm_precision precision = gemm_precision::strict;
  scalar<T> alpha = 1;
  scalar<T> beta = 0;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
layout batch_of(index_t count, const layout& matrix);
void expect_pointers(bool planned, bool given);
std::shared_ptr<const core::plan_state> plan_gemm(const context& where, dtype type, const gemm_problem& problem,
                                                  const plan_options& options);
}  // namespace detail

template <class T>
pointer_batch<T>::pointer_batch(T* const* pointers, index_t count, const warpnest::layout& matrix)
    : pointers_(pointers), layout_(detail::batch_of(count, matrix)) {}

/// A product planned once, to run many times.
template <class T>
class gemm_plan : public plan {
 public:
  gemm_plan(const context& where, const gemm_problem& problem, const plan_options& options = {})
      : plan(detail::plan_gemm(where, dtype_of<T>, problem, options)), by_pointers_(problem.by_pointers) {}

  /// These enqueue the product. The views must have the planned layouts.
  void operator()(const view<const T>& a, const view<const T>& b, const view<T>& c,
                  const scaled_options<T>& options = {}) const {
    detail::expect_pointers(by_pointers_, false);
    run({a, b, c}, detail::erased(options));
  }
  void operator()(const pointer_batch<const T>& a, const pointer_batch<const T>& b, const pointer_batch<T>& c,
                  const scaled_options<T>& options = {}) const {
    detail::expect_pointers(by_pointers_, true);
    run({a.erased(), b.erased(), c.erased()}, detail::erased(options));
  }

 private:
  bool by_pointers_;
};

/// These enqueue a product. The first call with these layouts plans it, and the context keeps the plan.
void gemm(const context& where, const view<const float>& a, const view<const float>& b, const view<float>& c,
          const gemm_options<float>& options = {});
void gemm(const context& where, const view<const double>& a, const view<const double>& b, const view<double>& c,
          const gemm_options<double>& options = {});
void gemm(const context& where, const pointer_batch<const float>& a, const pointer_batch<const float>& b,
          const pointer_batch<float>& c, const gemm_options<float>& options = {});
void gemm(const context& where, const pointer_batch<const double>& a, const pointer_batch<const double>& b,
          const pointer_batch<double>& c, const gemm_options<double>& options = {});

/// The first argument of the entries that stand in for cuBLAS's: a cuBLAS handle, or a context.
class blas_handle {
 public:
  /// Follows the handle's stream and pointer mode, on the current device.
  blas_handle(cublasContext* handle);
  /// Takes alpha and beta from the host.
  blas_handle(context where, stream_ref stream = nullptr) : where_(std::move(where)), stream_(stream) {}

  /// Where and how a call with this handle runs.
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

/// Likewise cublasSgemmBatched and cublasDgemmBatched.
void gemm_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                  const float* alpha, const float* const* a, index_t lda, const float* const* b, index_t ldb,
                  const float* beta, float* const* c, index_t ldc, index_t batch);
void gemm_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                  const double* alpha, const double* const* a, index_t lda, const double* const* b, index_t ldb,
                  const double* beta, double* const* c, index_t ldc, index_t batch);

}  // namespace warpnest
