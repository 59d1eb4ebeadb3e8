/// Batched matrix products: `c[i] = alpha a[i] b[i] + beta c[i]`.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "warpnest/blas.hpp"
#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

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
  pointer_batch(const pointer_batch<U>& other)
      : pointers_(other.pointers()), conjugated_(other.conjugated_), layout_(other.layout()) {}

  /// The array of pointers, one for each matrix.
  [[nodiscard]] T* const* pointers() const noexcept { return pointers_; }
  /// (batch, row, column), as a `gemm_problem` takes it.
  [[nodiscard]] const warpnest::layout& layout() const noexcept { return layout_; }
  /// As `view::conjugated`.
  [[nodiscard]] pointer_batch<const T> conjugated() const {
    pointer_batch<const T> result = *this;
    result.conjugated_ = detail::is_complex<T> && !conjugated_;
    return result;
  }
  [[nodiscard]] detail::any_view erased() const noexcept {
    return {static_cast<const void*>(pointers_), dtype_of<T>, layout_, true, conjugated_};
  }

 private:
  template <class>
  friend class pointer_batch;

  T* const* pointers_;
  bool conjugated_ = false;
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
  /// Whether the runs take `a.conjugated()` and `b.conjugated()`.
  bool conjugate_a = false;
  bool conjugate_b = false;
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
  const auto array = [&p](const layout& shape, bool conjugated) {
    return any_view(nullptr, dtype::byte, shape, p.by_pointers, conjugated);
  };
  return {gemm_operation(), {array(p.a, p.conjugate_a), array(p.b, p.conjugate_b), array(p.c, false)}, {p.precision}};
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
template <class C>
void gemm(const context& ctx, const detail::input_for<C>& a, const detail::input_for<C>& b, const C& c,
          const gemm_options<detail::element_of<C>>& options = {}) {
  detail::gemm(ctx, a, b, detail::output(view(c)), options);
}
template <class T>
void gemm(const context& ctx, const pointer_batch<const typename detail::same<T>::type>& a,
          const pointer_batch<const typename detail::same<T>::type>& b, const pointer_batch<T>& c,
          const gemm_options<typename detail::same<T>::type>& options = {}) {
  detail::gemm(ctx, a.erased(), b.erased(), c.erased(), options);
}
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

}  // namespace warpnest
