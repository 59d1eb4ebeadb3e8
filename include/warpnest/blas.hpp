/// Drop-in replacements for cuBLAS's batched products.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <utility>

#include "warpnest/context.hpp"
#include "warpnest/stream.hpp"
#include "warpnest/view.hpp"

struct cublasContext;  // What a cublasHandle_t points to.

namespace warpnest {

/// The first argument of the drop-in replacements for cuBLAS below: a cuBLAS handle, or a context.
class blas_handle {
 public:
  /// Follows the handle's stream and pointer mode, on the current device.
  blas_handle(cublasContext* handle);
  /// Takes alpha and beta from the host.
  blas_handle(context ctx, stream_ref stream = nullptr) : ctx_(std::move(ctx)), stream_(stream) {}

  /// These say where and how a call with this handle runs.
  [[nodiscard]] const context& ctx() const noexcept { return ctx_; }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] bool scalars_on_device() const noexcept { return scalars_on_device_; }

 private:
  context ctx_;
  cudaStream_t stream_ = nullptr;
  bool scalars_on_device_ = false;
};

namespace detail {
/// An operand as BLAS has it.
struct blas_operand {
  const void* data;
  index_t leading;
  std::optional<index_t> stride{};  ///< Without it, `data` is an array of pointers.
  int trans = 'N';
};

void blas_gemm(const blas_handle& handle, dtype type, index_t m, index_t n, index_t k, const void* alpha,
               const blas_operand& a, const blas_operand& b, const void* beta, const blas_operand& c, index_t batch);
}  // namespace detail

/// cublasSgemmStridedBatched and its D, C and Z forms, argument for argument, but failures are thrown. With 16-bit
/// matrices, alpha and beta are floats. `trans_a` and `trans_b` are cublasOperation_t values, or the letters N, T and
/// C.
template <class T>
void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const detail::sum_type<T>* alpha, const typename detail::same<T>::type* a, index_t lda,
                          index_t stride_a, const typename detail::same<T>::type* b, index_t ldb, index_t stride_b,
                          const detail::sum_type<T>* beta, T* c, index_t ldc, index_t stride_c, index_t batch) {
  detail::blas_gemm(handle, dtype_of<T>, m, n, k, alpha, {a, lda, stride_a, trans_a}, {b, ldb, stride_b, trans_b}, beta,
                    {c, ldc, stride_c}, batch);
}

/// Likewise cublasSgemmBatched and its other forms.
template <class T>
void gemm_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                  const detail::sum_type<T>* alpha, const typename detail::same<T>::type* const* a, index_t lda,
                  const typename detail::same<T>::type* const* b, index_t ldb, const detail::sum_type<T>* beta,
                  T* const* c, index_t ldc, index_t batch) {
  detail::blas_gemm(handle, dtype_of<T>, m, n, k, alpha, {static_cast<const void*>(a), lda, std::nullopt, trans_a},
                    {static_cast<const void*>(b), ldb, std::nullopt, trans_b}, beta, {static_cast<const void*>(c), ldc},
                    batch);
}

}  // namespace warpnest
