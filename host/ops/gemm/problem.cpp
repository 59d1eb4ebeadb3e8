#include "host/ops/gemm/problem.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

using core::refuse;

struct matrices {
  index_t count, rows, columns;
  strides stride;
};

matrices matrices_of(const layout& shape, std::string_view name) {
  if (shape.rank() != 2 && shape.rank() != 3) {
    refuse("gemm: ", name, " has rank ", shape.rank(), ", but must be (batch, row, column) or (row, column)");
  }
  const int row = shape.rank() - 2;
  matrices found{row == 0 ? 1 : shape.extent(0), shape.extent(row), shape.extent(row + 1), {}};
  std::ranges::copy_backward(core::strides_of(shape), found.stride.end());
  return found;
}

form validated(dtype type, const gemm_problem& given) {
  core::require_real("gemm: a", type);
  const matrices a = matrices_of(given.a, "a");
  const matrices b = matrices_of(given.b, "b");
  const matrices c = matrices_of(given.c, "c");
  const auto mismatch = [&](const auto&... parts) {
    refuse("gemm: ", parts..., " (a is ", core::extents_text(given.a), ", b is ", core::extents_text(given.b),
           ", c is ", core::extents_text(given.c), ')');
  };
  if (b.rows != a.columns) mismatch("b has ", b.rows, " rows, but a has ", a.columns, " columns");
  if (c.rows != a.rows) mismatch("c has ", c.rows, " rows, but a has ", a.rows);
  if (c.columns != b.columns) mismatch("c has ", c.columns, " columns, but b has ", b.columns);
  if (a.count != c.count && a.count != 1) mismatch("a has ", a.count, " matrices, but c has ", c.count);
  if (b.count != c.count && b.count != 1) mismatch("b has ", b.count, " matrices, but c has ", c.count);
  if (given.by_pointers &&
      (std::min({given.a.rank(), given.b.rank(), given.c.rank()}) < 3 || a.count != c.count || b.count != c.count))
    mismatch("a batch by pointers needs as many for a and for b as for c");
  if (given.precision < gemm_precision::strict || given.precision > gemm_precision::tf32)
    refuse("gemm: the precision is ", static_cast<int>(given.precision), ", but must be strict, tf32x3 or tf32");
  if (given.precision != gemm_precision::strict && type != dtype::f32)
    refuse("gemm: the precision asks for TF32, but the matrices are f64");
  return {.type = type,
          .batch = c.count,
          .m = c.rows,
          .n = c.columns,
          .k = a.columns,
          .a = a.stride,
          .b = {b.stride[0], b.stride[2], b.stride[1]},
          .c = c.stride,
          .alignment = core::checked_alignment("gemm", given.alignment, type),
          .swapped = false,
          .by_pointers = given.by_pointers,
          .precision = given.precision};
}

void transpose(form& f) {
  std::swap(f.m, f.n);
  std::swap(f.a, f.b);
  std::swap(f.c[1], f.c[2]);
  f.swapped = !f.swapped;
}

/// One `a` for a batch whose columns follow on from each other is one wide product.
void merge_batch_into_n(form& f) {
  if (f.batch == 1 || f.a[0] != 0 || f.by_pointers) return;
  if (f.n == 1) {
    f.b[1] = f.b[0];
    f.c[2] = f.c[0];
  } else if (f.b[0] != f.n * f.b[1] || f.c[0] != f.n * f.c[2]) {
    return;
  }
  f.n *= std::exchange(f.batch, 1);
  f.b[0] = f.c[0] = 0;
}

form canonical_form(form f) {
  if (f.outputs() == 0) return f;
  for (int side = 0; side < 2; ++side) {
    merge_batch_into_n(f);
    transpose(f);
  }
  if (f.n > 1 && (f.m == 1 || std::abs(f.c[2]) < std::abs(f.c[1]))) transpose(f);
  return f;
}

double distinct_elements(const std::array<index_t, 3>& extents, const strides& stride) {
  double count = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    count *= static_cast<double>(stride[axis] == 0 ? std::min<index_t>(extents[axis], 1) : extents[axis]);
  }
  return count;
}

}  // namespace

double form::bytes() const {
  return element_bytes() * (distinct_elements({batch, m, k}, a) + distinct_elements({batch, n, k}, b) +
                            distinct_elements({batch, m, n}, c)) +
         (by_pointers ? 3.0 * sizeof(void*) * static_cast<double>(batch) : 0);
}

int access_width(const form& f, const strides& stride, int axis, index_t extent) {
  if (stride[axis] != 1) return 1;
  const index_t bits = f.alignment / f.element_bytes() | extent | stride[3 - axis] | (f.by_pointers ? 0 : stride[0]);
  return static_cast<int>(bits & -bits);
}

problem::problem(dtype type, const gemm_problem& layouts)
    : core::problem({{"a", type, layouts.a}, {"b", type, layouts.b}, {"c", type, layouts.c, true}}),
      form_(validated(type, layouts)) {
  for (core::operand& each : operands_) each.by_pointers = layouts.by_pointers;
  core::check_operands("gemm", operands_);
  form_ = canonical_form(form_);
}

core::least_work problem::work() const {
  return {form_.bytes(), 2.0 * static_cast<double>(form_.outputs()) * static_cast<double>(form_.k), form_.type, false,
          form_.tf32_products()};
}

bool problem::reads_inputs(const core::call& args) const { return !core::is_host_zero(form_.type, args.alpha); }

const core::operation& operation() {
  static const core::operation op{
      "gemm",
      parse,
      {staged_solver(), mma_solver(), large_solver(), large_mma_solver(), large_wide_solver(), thin_solver(),
       tiled_solver(), block_dot_solver(), plain_solver(), cublas_solver()}};
  return op;
}

}  // namespace warpnest::ops::gemm
