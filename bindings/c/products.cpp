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
    detail::blas_gemm({context_of(context), stream_of(context, stream)}, type_of(type), m, n, k, alpha,
                      {a, lda, stride_a, trans_a}, {b, ldb, stride_b, trans_b}, beta, {c, ldc, stride_c}, batch);
  });
}

struct wn_unequal_batch : core::constant_use {};

wn_status wn_create_unequal_batch(const wn_context* context, const wn_gemm_product* products, int64_t count,
                                  char trans_a, char trans_b, wn_unequal_batch** made) {
  static_assert(sizeof(wn_gemm_product) == sizeof(gemm_product));
  return created(made, [&] {
    const auto* const same = reinterpret_cast<const gemm_product*>(products);
    return new wn_unequal_batch{unequal_batch(context_of(context), same, count, trans_a, trans_b).erased()};
  });
}

void wn_destroy_unequal_batch(wn_unequal_batch* batch) { delete batch; }

WN_OPERATION(gemm_unequal, (const wn_unequal_batch* batch, wn_view a, wn_view b, wn_view c),
             detail::unequal_gemm_operation(), {a, b, c}, {required(batch, "gemm: the batch")})
