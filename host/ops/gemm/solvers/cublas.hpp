#pragma once

#include <cublas_v2.h>

#include <optional>

#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

void check_cublas(cublasStatus_t status);

cudaDataType cuda_type_of(dtype type);

/// The compute type that an ordinary caller of cuBLAS would ask for.
cublasComputeType_t usual_arithmetic(const form& f);

/// A product as cuBLAS's batched calls take it.
class cublas_call {
 public:
  /// Nothing if BLAS cannot express the layouts.
  static std::optional<cublas_call> of(const form& f);

  /// Enqueues the product on the handle's stream. The scalars must be on the host.
  void enqueue(cublasHandle_t handle, const core::call& args, cublasComputeType_t arithmetic) const;

 private:
  struct matrix {
    cublasOperation_t trans;
    int leading;
  };

  cublas_call(const form& f, matrix a, matrix b, matrix c) : form_(f), a_(a), b_(b), c_(c) {}
  static std::optional<matrix> as_matrix(index_t rows, index_t columns, index_t row_stride, index_t column_stride,
                                         bool conjugated);

  form form_;
  matrix a_, b_, c_;
};

}  // namespace warpnest::ops::gemm
