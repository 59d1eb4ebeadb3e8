#pragma once

#include <cublas_v2.h>

#include "host/ops/gemm/solvers/cublas.hpp"
#include "warpnest/buffer.hpp"

namespace warpnest::bench {

/// A cuBLAS handle bound to a stream, with the workspace size that NVIDIA recommends for its largest GPUs.
class cublas_handle {
 public:
  cublas_handle(const context& gpu, cudaStream_t stream) : workspace_(gpu, std::size_t{32} << 20U) {
    ops::gemm::check_cublas(cublasCreate(&handle_));
    ops::gemm::check_cublas(cublasSetStream(handle_, stream));
    ops::gemm::check_cublas(cublasSetWorkspace(handle_, workspace_.data(), workspace_.size()));
  }
  ~cublas_handle() { cublasDestroy(handle_); }
  cublas_handle(const cublas_handle&) = delete;
  cublas_handle& operator=(const cublas_handle&) = delete;

  [[nodiscard]] cublasHandle_t get() const { return handle_; }

 private:
  buffer<std::byte> workspace_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace warpnest::bench
