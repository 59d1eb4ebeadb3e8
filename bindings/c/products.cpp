/// Batched products and contractions.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

namespace {

template <class T>
pointer_batch<T> batch_by_pointers(const wn_view& given) {
  return {static_cast<T* const*>(given.data), layout_by_pointers(given).extent(0), member_layout(given)};
}

void gemm_entry(const request& call, const wn_view& a, const wn_view& b, const wn_view& c) {
  const signature takes{.op = "gemm",
                        .type = real_type("gemm", c.type),
                        .factors = scaling::alpha_and_beta,
                        .by_pointers = call.options.by_pointers != 0};
  const auto precision = enumerator<gemm_precision>(call.options.precision, 3, "gemm: the precision");
  for (const wn_view& each : {a, b}) require_type("gemm", each, takes.type);
  if (call.plans()) {
    const erased_views all(std::array{a, b, c}, takes.by_pointers ? layout_by_pointers : layout_of);
    const int alignment = takes.by_pointers ? kernels::widest_access : all.alignment();
    const gemm_problem problem{all.layouts[0], all.layouts[1], all.layouts[2], takes.by_pointers, precision, alignment};
    return call.deliver(detail::plan_gemm(call.where, takes.type, problem, call.planning()), takes);
  }
  core::with_real_type(takes.type, [&]<class T>(T) {
    const scaled_options<T> run = call.scaled<T>(takes);
    const gemm_options<T> options{precision, run.alpha, run.beta, run.stream, run.workspace};
    if (takes.by_pointers) {
      gemm(call.where, batch_by_pointers<const T>(a), batch_by_pointers<const T>(b), batch_by_pointers<T>(c), options);
    } else {
      gemm(call.where, typed<const T>("gemm", a), typed<const T>("gemm", b), typed<T>("gemm", c), options);
    }
  });
}

void contract_entry(const request& call, const char* subscripts, const wn_view* first, int count, const wn_view& out) {
  const signature takes{"contract", real_type("contract", out.type), scaling::alpha_and_beta};
  const std::span inputs = list_of(first, count, "inputs");
  required(subscripts, "subscripts");
  for (const wn_view& each : inputs) require_type("contract", each, takes.type);
  if (call.plans()) {
    const erased_views all(inputs);
    const contract_problem problem{subscripts, all.layouts, layout_of(out),
                                   std::min(all.alignment(), alignment_of({out}))};
    return call.deliver(detail::plan_contract(call.where, takes.type, problem, call.planning()), takes);
  }
  core::with_real_type(takes.type, [&]<class T>(T) {
    contract(call.where, subscripts, typed<const T>("contract", inputs), typed<T>("contract", out),
             call.scaled<T>(takes));
  });
}

}  // namespace

wn_status wn_gemm(const wn_context* context, wn_view a, wn_view b, wn_view c, const wn_options* options) {
  return enqueue(gemm_entry, context, options, a, b, c);
}

wn_status wn_plan_gemm(const wn_context* context, wn_view a, wn_view b, wn_view c, const wn_options* options,
                       wn_plan** made) {
  return make_plan(gemm_entry, context, options, made, a, b, c);
}

wn_status wn_gemm_strided_batched(const wn_context* context, int type, char trans_a, char trans_b, int64_t m, int64_t n,
                                  int64_t k, const void* alpha, const void* a, int64_t lda, int64_t stride_a,
                                  const void* b, int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                  int64_t stride_c, int64_t batch, void* stream) {
  return guarded([&] {
    core::with_real_type(real_type("gemm", type), [&]<class T>(T) {
      const auto input = [](const void* data) { return static_cast<const T*>(data); };
      gemm_strided_batched({context_of(context), stream_of(context, stream)}, trans_a, trans_b, m, n, k, input(alpha),
                           input(a), lda, stride_a, input(b), ldb, stride_b, input(beta), static_cast<T*>(c), ldc,
                           stride_c, batch);
    });
  });
}

wn_status wn_contract(const wn_context* context, const char* subscripts, const wn_view* inputs, int count, wn_view out,
                      const wn_options* options) {
  return enqueue(contract_entry, context, options, subscripts, inputs, count, out);
}

wn_status wn_plan_contract(const wn_context* context, const char* subscripts, const wn_view* inputs, int count,
                           wn_view out, const wn_options* options, wn_plan** made) {
  return make_plan(contract_entry, context, options, made, subscripts, inputs, count, out);
}
