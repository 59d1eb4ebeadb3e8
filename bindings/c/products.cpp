/// Batched products and contractions.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

WN_OPERATION(gemm, (wn_view a, wn_view b, wn_view c), detail::gemm_operation(), {a, b, c})

WN_OPERATION(contract, (const char* subscripts, const wn_view* inputs, int count, wn_view out),
             detail::contract_operation(), {list_of(inputs, count, "inputs"), out}, {},
             &required(subscripts, "subscripts"))

wn_status wn_gemm_strided_batched(const wn_context* context, int type, char trans_a, char trans_b, int64_t m, int64_t n,
                                  int64_t k, const void* alpha, const void* a, int64_t lda, int64_t stride_a,
                                  const void* b, int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                  int64_t stride_c, int64_t batch, void* stream) {
  return guarded([&] {
    core::real_types::dispatch(type_of(type), [&]<class T>(T) {
      const auto input = [](const void* data) { return static_cast<const T*>(data); };
      gemm_strided_batched({context_of(context), stream_of(context, stream)}, trans_a, trans_b, m, n, k, input(alpha),
                           input(a), lda, stride_a, input(b), ldb, stride_b, input(beta), static_cast<T*>(c), ldc,
                           stride_c, batch);
    });
  });
}
