/// Batches of matrix products of unequal sizes, as block-sparse matrices and multifrontal solvers have them.
#pragma once

#include <memory>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// One product: C (m x n) gains op(A) (m x k) times op(B) (k x n). The matrices are column-major, with leading
/// dimensions as in BLAS. An offset counts elements from the start of its array.
struct gemm_product {
  index_t m, n, k;
  index_t a_offset, lda;
  index_t b_offset, ldb;
  index_t c_offset, ldc;
};

/// The most products in an `unequal_batch`. Their sizes and leading dimensions have the same limit.
inline constexpr index_t max_products = (index_t{1} << 31) - 1;

/// The sizes and places of a batch's matrices. It is immutable, cheap to copy, and serves arrays of any element type.
/// Products that name the same C are summed into it, in the order of the list. Any other overlap of outputs is refused.
class unequal_batch {
 public:
  /// Copies the list, which is in host memory. `trans_a` and `trans_b` are N, T or C, and hold for every product.
  unequal_batch(const context& ctx, const gemm_product* products, index_t count, int trans_a = 'N', int trans_b = 'N');
  unequal_batch(const context& ctx, const std::vector<gemm_product>& products, int trans_a = 'N', int trans_b = 'N')
      : unequal_batch(ctx, products.data(), static_cast<index_t>(products.size()), trans_a, trans_b) {}

  [[nodiscard]] detail::constant_use erased() const { return {data_}; }

 private:
  std::shared_ptr<const core::constant_data> data_;
};

/// The layouts of the three arrays that hold a batch's matrices. Each is packed, and may have any rank.
struct unequal_gemm_problem {
  layout a{};
  layout b{};
  layout c{};
  /// Whether the runs take `a.conjugated()` and `b.conjugated()`.
  bool conjugate_a = false;
  bool conjugate_b = false;
};

namespace detail {
const core::operation& unequal_gemm_operation();

inline request request_for(const unequal_batch& batch, const unequal_gemm_problem& p) {
  const any_view a(nullptr, dtype::byte, p.a, false, p.conjugate_a), b(nullptr, dtype::byte, p.b, false, p.conjugate_b);
  return {unequal_gemm_operation(), {a, b, p.c}, {}, {batch.erased()}};
}
}  // namespace detail

/// The products of a batch, planned once to run many times.
template <class T>
class unequal_gemm_plan : public plan {
 public:
  unequal_gemm_plan(const context& ctx, const unequal_batch& batch, const unequal_gemm_problem& problem,
                    const plan_options& options = {})
      : plan(ctx, detail::request_for(batch, problem), {dtype_of<T>}, options) {}

  /// Enqueues the products. The views must have the planned layouts.
  void operator()(const view<const T>& a, const view<const T>& b, const view<T>& c,
                  const scaled_options<T>& options = {}) const {
    run(detail::operand_list(a, b, c), detail::erased(options));
  }
};

/// Enqueues `C = alpha * (the sum of its products) + beta * C` for each C of the batch. The rest of `c` is untouched.
template <class C>
void gemm(const context& ctx, const unequal_batch& batch, const detail::input_for<C>& a, const detail::input_for<C>& b,
          const C& c, const scaled_options<detail::element_of<C>>& options = {}) {
  detail::run(ctx, {detail::unequal_gemm_operation(), {a, b, detail::output(view(c))}, {}, {batch.erased()}},
              detail::erased(options));
}

}  // namespace warpnest
