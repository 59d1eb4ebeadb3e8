/// The public entries of gemm.hpp.
#include <cublas_v2.h>

#include <map>
#include <mutex>

#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest {
namespace {

template <class T>
void one_call(const context& where, const view<const T>& a, const view<const T>& b, const view<T>& c,
              const gemm_options<T>& options) {
  const std::array<detail::any_view, 3> views{a, b, c};
  where.state().run_kept("gemm", views, detail::erased(options), [&](int alignment) {
    return std::make_shared<const ops::gemm::problem>(dtype_of<T>,
                                                      gemm_problem{a.layout(), b.layout(), c.layout(), alignment});
  });
}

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
  core::refuse("gemm: ", name, " is ", trans, ", but must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
}

layout blas_layout(std::string_view leading_name, bool transposed, index_t batch, index_t rows, index_t columns,
                   index_t leading, index_t stride) {
  const index_t stored_rows = transposed ? columns : rows;
  if (leading < stored_rows) {
    core::refuse("gemm: ", leading_name, " is ", leading, ", but that matrix is stored with ", stored_rows, " rows");
  }
  return {{batch, rows, columns}, {stride, transposed ? leading : 1, transposed ? 1 : leading}};
}

template <class T>
void strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                     const T* alpha, const T* a, index_t lda, index_t stride_a, const T* b, index_t ldb,
                     index_t stride_b, const T* beta, T* c, index_t ldc, index_t stride_c, index_t batch) {
  if (std::min({m, n, k, batch}) < 0) {
    core::refuse("gemm: no size may be negative, but m is ", m, ", n is ", n, ", k is ", k, " and batch is ", batch);
  }
  if (m == 0 || n == 0 || batch == 0) return;
  const auto factor = [&](std::string_view name, const T* address) {
    if (address == nullptr) core::refuse("gemm: ", name, " is a null pointer");
    return handle.scalars_on_device() ? scalar<T>(address) : scalar<T>(*address);
  };
  one_call<T>(handle.where(), {a, blas_layout("lda", is_transposed("trans_a", trans_a), batch, m, k, lda, stride_a)},
              {b, blas_layout("ldb", is_transposed("trans_b", trans_b), batch, k, n, ldb, stride_b)},
              {c, blas_layout("ldc", false, batch, m, n, ldc, stride_c)},
              {.alpha = factor("alpha", alpha), .beta = factor("beta", beta), .stream = handle.stream()});
}

}  // namespace

std::shared_ptr<const core::plan_state> detail::plan_gemm(const context& where, dtype type, const gemm_problem& problem,
                                                          const plan_options& options) {
  return where.state().plan(std::make_shared<const ops::gemm::problem>(type, problem), options);
}

void gemm(const context& where, const view<const float>& a, const view<const float>& b, const view<float>& c,
          const gemm_options<float>& options) {
  one_call(where, a, b, c, options);
}

void gemm(const context& where, const view<const double>& a, const view<const double>& b, const view<double>& c,
          const gemm_options<double>& options) {
  one_call(where, a, b, c, options);
}

blas_handle::blas_handle(cublasContext* handle) : where_(context_of_current_device()) {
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
  strided_batched(handle, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c,
                  batch);
}

void gemm_strided_batched(const blas_handle& handle, int trans_a, int trans_b, index_t m, index_t n, index_t k,
                          const double* alpha, const double* a, index_t lda, index_t stride_a, const double* b,
                          index_t ldb, index_t stride_b, const double* beta, double* c, index_t ldc, index_t stride_c,
                          index_t batch) {
  strided_batched(handle, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c,
                  batch);
}

}  // namespace warpnest
