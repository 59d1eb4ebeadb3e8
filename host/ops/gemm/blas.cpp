/// The functions of gemm.hpp that take cuBLAS's arguments, as drop-in replacements.
#include <cublas_v2.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "host/support/cuda.hpp"
#include "host/support/text.hpp"
#include "warpnest/gemm.hpp"

namespace warpnest {
namespace {

/// The context behind cuBLAS handles: one for each device, for the life of the process.
context context_of_current_device() {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, context>;  // Never destroyed, since CUDA may shut down first.
  int device = 0;
  core::check(cudaGetDevice(&device), "asking for the current device");
  const std::scoped_lock lock(mutex);
  return contexts.try_emplace(device, device).first->second;
}

bool is_transposed(std::string_view name, int trans) {
  if (trans == CUBLAS_OP_N || trans == 'N' || trans == 'n') return false;
  if (trans == CUBLAS_OP_T || trans == 'T' || trans == 't' || trans == CUBLAS_OP_C || trans == 'C' || trans == 'c')
    return true;
  core::refuse("gemm: {} is {}, but must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C", name, trans);
}

/// One input or the output, as BLAS gives it.
struct blas_matrix {
  std::string_view leading_name;
  bool transposed;
  index_t rows, columns, leading;

  [[nodiscard]] layout alone() const {
    const index_t stored_rows = transposed ? columns : rows;
    if (leading < stored_rows)
      core::refuse("gemm: {} is {}, but that matrix is stored with {} rows", leading_name, leading, stored_rows);
    return {{rows, columns}, {transposed ? leading : 1, transposed ? 1 : leading}};
  }
  [[nodiscard]] layout strided(index_t batch, index_t stride) const {
    const layout one = alone();
    return {{batch, rows, columns}, {stride, one.stride(0), one.stride(1)}};
  }
};

/// The arguments that the strided and the pointer-array calls have in common.
struct blas_call {
  const blas_handle& handle;
  int trans_a, trans_b;
  index_t m, n, k, lda, ldb, ldc, batch;

  /// Checks the arguments, and calls `multiply` with the three matrices and the options unless the output is empty.
  template <class T, class Multiply>
  void run(const T* alpha, const T* beta, const Multiply& multiply) const {
    if (std::min({m, n, k, batch}) < 0) {
      core::refuse("gemm: no size may be negative, but m is {}, n is {}, k is {} and batch is {}", m, n, k, batch);
    }
    if (m == 0 || n == 0 || batch == 0) return;
    const auto factor = [&](std::string_view name, const T* address) {
      if (address == nullptr) core::refuse("gemm: {} is a null pointer", name);
      return handle.scalars_on_device() ? scalar<T>(address) : scalar<T>(*address);
    };
    multiply(blas_matrix{"lda", is_transposed("trans_a", trans_a), m, k, lda},
             blas_matrix{"ldb", is_transposed("trans_b", trans_b), k, n, ldb}, blas_matrix{"ldc", false, m, n, ldc},
             gemm_options<T>{.alpha = factor("alpha", alpha), .beta = factor("beta", beta), .stream = handle.stream()});
  }

  template <class T>
  void strided(const T* alpha, const T* a, index_t stride_a, const T* b, index_t stride_b, const T* beta, T* c,
               index_t stride_c) const {
    run(alpha, beta,
        [&](const blas_matrix& of_a, const blas_matrix& of_b, const blas_matrix& of_c, const gemm_options<T>& options) {
          gemm(handle.ctx(), view{a, of_a.strided(batch, stride_a)}, view{b, of_b.strided(batch, stride_b)},
               view{c, of_c.strided(batch, stride_c)}, options);
        });
  }

  template <class T>
  void by_pointers(const T* alpha, const T* const* a, const T* const* b, const T* beta, T* const* c) const {
    run(alpha, beta,
        [&](const blas_matrix& of_a, const blas_matrix& of_b, const blas_matrix& of_c, const gemm_options<T>& options) {
          gemm(handle.ctx(), pointer_batch{a, batch, of_a.alone()}, pointer_batch{b, batch, of_b.alone()},
               pointer_batch{c, batch, of_c.alone()}, options);
        });
  }
};

}  // namespace

blas_handle::blas_handle(cublasContext* handle) : ctx_(context_of_current_device()) {
  cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
  if (handle == nullptr || cublasGetStream(handle, &stream_) != CUBLAS_STATUS_SUCCESS ||
      cublasGetPointerMode(handle, &mode) != CUBLAS_STATUS_SUCCESS) {
    core::refuse("gemm: the cuBLAS handle is not initialised");
  }
  scalars_on_device_ = mode == CUBLAS_POINTER_MODE_DEVICE;
}

void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const float* alpha, const float* a, index_t lda, index_t stride_a, const float* b,
                          index_t ldb, index_t stride_b, const float* beta, float* c, index_t ldc, index_t stride_c,
                          index_t batch) {
  blas_call{handle, trans_a, trans_b, m, n, k, lda, ldb, ldc, batch}.strided(alpha, a, stride_a, b, stride_b, beta, c,
                                                                             stride_c);
}

void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const double* alpha, const double* a, index_t lda, index_t stride_a, const double* b,
                          index_t ldb, index_t stride_b, const double* beta, double* c, index_t ldc, index_t stride_c,
                          index_t batch) {
  blas_call{handle, trans_a, trans_b, m, n, k, lda, ldb, ldc, batch}.strided(alpha, a, stride_a, b, stride_b, beta, c,
                                                                             stride_c);
}

void gemm_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                  const float* alpha, const float* const* a, index_t lda, const float* const* b, index_t ldb,
                  const float* beta, float* const* c, index_t ldc, index_t batch) {
  blas_call{handle, trans_a, trans_b, m, n, k, lda, ldb, ldc, batch}.by_pointers(alpha, a, b, beta, c);
}

void gemm_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                  const double* alpha, const double* const* a, index_t lda, const double* const* b, index_t ldb,
                  const double* beta, double* const* c, index_t ldc, index_t batch) {
  blas_call{handle, trans_a, trans_b, m, n, k, lda, ldb, ldc, batch}.by_pointers(alpha, a, b, beta, c);
}

}  // namespace warpnest
