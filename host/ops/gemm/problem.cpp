#include "host/ops/gemm/problem.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::gemm {
namespace {

using core::extents_text;

struct matrices {
  index_t count, rows, columns;
  strides stride;
};

matrices matrices_of(const layout& shape) {
  const int row = shape.rank() - 2;
  matrices found{row == 0 ? 1 : shape.extent(0), shape.extent(row), shape.extent(row + 1), {}};
  std::ranges::copy_backward(core::strides_of(shape), found.stride.end());
  return found;
}

form validated(const core::specification& given) {
  const layout &of_a = given.operands[0].shape, &of_b = given.operands[1].shape, &of_c = given.operands[2].shape;
  const matrices a = matrices_of(of_a), b = matrices_of(of_b), c = matrices_of(of_c);
  const bool by_pointers = given.operands[2].by_pointers;
  const auto precision = static_cast<gemm_precision>(given.options[0].value);
  const auto mismatch = [&](const std::string& what) {
    refuse("gemm: {} (a is {}, b is {}, c is {})", what, extents_text(of_a), extents_text(of_b), extents_text(of_c));
  };
  if (b.rows != a.columns) mismatch(formatted("b has {} rows, but a has {} columns", b.rows, a.columns));
  if (c.rows != a.rows) mismatch(formatted("c has {} rows, but a has {}", c.rows, a.rows));
  if (c.columns != b.columns) mismatch(formatted("c has {} columns, but b has {}", c.columns, b.columns));
  if (a.count != c.count && a.count != 1) mismatch(formatted("a has {} matrices, but c has {}", a.count, c.count));
  if (b.count != c.count && b.count != 1) mismatch(formatted("b has {} matrices, but c has {}", b.count, c.count));
  if (by_pointers &&
      (std::min({of_a.rank(), of_b.rank(), of_c.rank()}) < 3 || a.count != c.count || b.count != c.count))
    mismatch("a batch by pointers needs as many for a and for b as for c");
  if (precision != gemm_precision::strict && given.type != dtype::f32)
    refuse("gemm: the precision asks for TF32, but the matrices are {}", core::name_of(given.type));
  return {.type = given.type,
          .batch = c.count,
          .m = c.rows,
          .n = c.columns,
          .k = a.columns,
          .a = a.stride,
          .b = {b.stride[0], b.stride[2], b.stride[1]},
          .c = c.stride,
          .alignment = given.alignment,
          .swapped = false,
          .by_pointers = by_pointers,
          .precision = precision,
          .conjugate_a = given.operands[0].conjugated,
          .conjugate_b = given.operands[1].conjugated};
}

/// If the batch shares one `a`, and its columns are evenly spaced in `b` and `c`, it is one product with a larger n.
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
    f.transpose();
  }
  if (f.n > 1 && (f.m == 1 || std::abs(f.c[2]) < std::abs(f.c[1]))) f.transpose();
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

void form::transpose() {
  std::swap(m, n);
  std::swap(a, b);
  std::swap(conjugate_a, conjugate_b);
  std::swap(c[1], c[2]);
  swapped = !swapped;
}

void form::nest_by(const kernels::product_maps& maps) {
  const auto length = [](const kernels::index_map& map) {
    return std::accumulate(map.extent, map.extent + map.loops, index_t{1}, std::multiplies());
  };
  const auto fastest = [](const kernels::index_map& map) {
    return std::ranges::min(std::span(map.stride, map.loops), {}, [](int stride) { return std::abs(stride); });
  };
  nest = std::make_shared<const kernels::product_maps>(maps);
  m = length(maps.c.rows);
  n = length(maps.c.columns);
  k = length(maps.a.columns);
  for (const auto& [stride, map] : {std::pair{&a, &maps.a}, std::pair{&b, &maps.b}, std::pair{&c, &maps.c}})
    *stride = {(*stride)[0], fastest(map->rows), fastest(map->columns)};
}

double form::bytes() const {
  return element_bytes() * (distinct_elements({batch, m, k}, a) + distinct_elements({batch, n, k}, b) +
                            distinct_elements({batch, m, n}, c)) +
         (by_pointers ? 3.0 * sizeof(void*) * static_cast<double>(batch) : 0);
}

int access_width(const form& f, matrix which, int axis, index_t extent) {
  const strides& stride = f.of(which);
  if (stride[axis] != 1) return 1;
  index_t bits = f.alignment / f.element_bytes() | extent | stride[3 - axis] | (f.by_pointers ? 0 : stride[0]);
  if (f.nest) {
    const kernels::matrix_map& map = which == matrix::a ? f.nest->a : which == matrix::b ? f.nest->b : f.nest->c;
    const auto [along, across] = axis == 1 ? std::pair(map.rows, map.columns) : std::pair(map.columns, map.rows);
    bits |= along.stride[0] == 1 ? along.extent[0] : 1;
    for (int l = 1; l < along.loops; ++l) bits |= along.stride[l];
    for (int l = 0; l < across.loops; ++l) bits |= across.stride[l];
  }
  return static_cast<int>(bits & -bits);
}

problem::problem(core::specification given)
    : problem_with(std::move(given), [](const core::specification& s) { return canonical_form(validated(s)); }) {}

problem::problem(const form& part)
    : problem_with({&detail::gemm_operation(), part.type, part.alignment}, [&](auto& /*given*/) { return part; }) {}

core::least_work problem::work() const {
  const double products = static_cast<double>(form_.outputs()) * static_cast<double>(form_.k);
  return {form_.bytes(), 2 * products * core::products_in(form_.type), form_.type, false, form_.tf32_products()};
}

bool problem::reads_inputs(const core::call& args) const { return !core::is_host_zero(form_.type, args.alpha); }

}  // namespace warpnest::ops::gemm
