/// The functions of blas.hpp, which take cuBLAS's arguments.
#include <cublas_v2.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "host/arrays/element_types.hpp"
#include "host/ops/gemm/trans.hpp"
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

/// The view of an operand, and the layout that it points to.
class blas_view {
 public:
  blas_view(std::string_view name, dtype type, const detail::blas_operand& given, index_t batch, index_t rows,
            index_t columns) {
    const auto [transposed, conjugated] = ops::gemm::reading_of(name, given.trans);
    const index_t stored_rows = transposed ? columns : rows;
    if (given.leading < stored_rows)
      core::refuse("gemm: ld{} is {}, but that matrix is stored with {} rows", name, given.leading, stored_rows);
    const index_t row_stride = transposed ? given.leading : 1, column_stride = transposed ? 1 : given.leading;
    shape_ = given.stride ? layout({batch, rows, columns}, {*given.stride, row_stride, column_stride})
                          : detail::batch_of(batch, {{rows, columns}, {row_stride, column_stride}});
    erased_ = {given.data, type, shape_, !given.stride, conjugated && core::is_complex(type)};
  }
  blas_view(const blas_view&) = delete;
  blas_view& operator=(const blas_view&) = delete;

  [[nodiscard]] const detail::any_view& erased() const { return erased_; }

 private:
  layout shape_;
  detail::any_view erased_;
};

detail::any_scalar factor(const blas_handle& handle, dtype type, std::string_view name, const void* address) {
  if (address == nullptr) core::refuse("gemm: {} is a null pointer", name);
  detail::any_scalar made = core::one_of(type);
  if (handle.scalars_on_device()) {
    made.pointer = address;
  } else {
    std::memcpy(made.bits.data(), address, core::size_of(core::accumulator_of(type)));
  }
  return made;
}

}  // namespace

blas_handle::blas_handle(cublasContext* handle) : ctx_(context_of_current_device()) {
  cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
  if (handle == nullptr || cublasGetStream(handle, &stream_) != CUBLAS_STATUS_SUCCESS ||
      cublasGetPointerMode(handle, &mode) != CUBLAS_STATUS_SUCCESS) {
    core::refuse("gemm: the cuBLAS handle is not initialised");
  }
  scalars_on_device_ = mode == CUBLAS_POINTER_MODE_DEVICE;
}

void detail::blas_gemm(const blas_handle& handle, dtype type, index_t m, index_t n, index_t k, const void* alpha,
                       const blas_operand& a, const blas_operand& b, const void* beta, const blas_operand& c,
                       index_t batch) {
  if (std::min({m, n, k, batch}) < 0)
    core::refuse("gemm: no size may be negative, but m is {}, n is {}, k is {} and batch is {}", m, n, k, batch);
  if (m == 0 || n == 0 || batch == 0) return;
  const blas_view of_a("a", type, a, batch, m, k), of_b("b", type, b, batch, k, n), of_c("c", type, c, batch, m, n);
  run(handle.ctx(), {gemm_operation(), {of_a.erased(), of_b.erased(), of_c.erased()}, {gemm_precision::strict}},
      {factor(handle, type, "alpha", alpha), factor(handle, type, "beta", beta), handle.stream()});
}

}  // namespace warpnest
