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

/// Whether FP32 products may use TF32 tensor cores. A plan uses a more accurate kernel where that is faster.
enum class gemm_precision {
  strict,  ///< No TF32: fused multiply-adds in the matrices' own precision.
  tf32x3,  ///< 3xTF32: three TF32 products for each, close to FP32 in accuracy. An infinite input may give NaN.
  tf32,    ///< The inputs are rounded to TF32, which has 11 significant bits.
};

/// A batch of matrices of one layout, given by an array of pointers that is itself in the context's memory. Only the
/// reference context rejects outputs that overlap, since a GPU cannot check that cheaply.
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
    return {static_cast<const void*>(pointers_), dtype_of<T>, layout_, true};
  }

 private:
  T* const* pointers_;
  warpnest::layout layout_;
};

/// The layouts of a product. Each is (batch, row, column), or (row, column) for one matrix.
/// An input with one matrix, or with a batch stride of 0, is broadcast over the batch.
struct gemm_problem {
  layout a{};
  layout b{};
  layout c{};
  bool by_pointers = false;  ///< Whether the runs take a `pointer_batch` for each.
  gemm_precision precision = gemm_precision::strict;
  /// The pointers' expected alignment in bytes. A run on less aligned pointers is correct, but slower.
  int alignment = 16;
};

/// For the one-call form: the options of `gemm_problem`, then those of `scaled_options`.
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
const core::operation& gemm_operation();

inline request request_for(const gemm_problem& p) {
  const auto array = [&p](const layout& shape) { return any_view(nullptr, dtype::byte, shape, p.by_pointers); };
  return {gemm_operation(), {array(p.a), array(p.b), array(p.c)}, {p.precision}};
}

template <class T>
void gemm(const context& ctx, any_view a, any_view b, any_view c, const gemm_options<T>& options) {
  run(ctx, {gemm_operation(), {a, b, c}, {options.precision}}, erased(options));
}

}  // namespace detail

template <class T>
pointer_batch<T>::pointer_batch(T* const* pointers, index_t count, const warpnest::layout& matrix)
    : pointers_(pointers), layout_(detail::batch_of(count, matrix)) {}

/// A product planned once, to run many times.
template <class T>
class gemm_plan : public plan {
 public:
  gemm_plan(const context& ctx, const gemm_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::request_for(problem), {dtype_of<T>, problem.alignment}, options) {}

  /// These enqueue the product. The views must have the planned layouts.
  void operator()(const view<const T>& a, const view<const T>& b, const view<T>& c,
                  const scaled_options<T>& options = {}) const {
    run(detail::operand_list(a, b, c), detail::erased(options));
  }
  void operator()(const pointer_batch<const T>& a, const pointer_batch<const T>& b, const pointer_batch<T>& c,
                  const scaled_options<T>& options = {}) const {
    run(detail::operand_list(a.erased(), b.erased(), c.erased()), detail::erased(options));
  }
};

/// These enqueue a product. The first call with these layouts plans it, and the context keeps the plan.
inline void gemm(const context& ctx, const view<const float>& a, const view<const float>& b, const view<float>& c,
                 const gemm_options<float>& options = {}) {
  detail::gemm(ctx, a, b, c, options);
}
inline void gemm(const context& ctx, const view<const double>& a, const view<const double>& b, const view<double>& c,
                 const gemm_options<double>& options = {}) {
  detail::gemm(ctx, a, b, c, options);
}
inline void gemm(const context& ctx, const pointer_batch<const float>& a, const pointer_batch<const float>& b,
                 const pointer_batch<float>& c, const gemm_options<float>& options = {}) {
  detail::gemm(ctx, a.erased(), b.erased(), c.erased(), options);
}
inline void gemm(const context& ctx, const pointer_batch<const double>& a, const pointer_batch<const double>& b,
                 const pointer_batch<double>& c, const gemm_options<double>& options = {}) {
  detail::gemm(ctx, a.erased(), b.erased(), c.erased(), options);
}

/// The first argument of the drop-in replacements for cuBLAS below: a cuBLAS handle, or a context.
class blas_handle {
 public:
  /// Follows the handle's stream and pointer mode, on the current device.
  blas_handle(cublasContext* handle);
  /// Takes alpha and beta from the host.
  blas_handle(context ctx, stream_ref stream = nullptr) : ctx_(std::move(ctx)), stream_(stream) {}

  /// Where and how a call with this handle runs.
  [[nodiscard]] const context& ctx() const noexcept { return ctx_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] bool scalars_on_device() const noexcept { return scalars_on_device_; }

 private:
  context ctx_;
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
