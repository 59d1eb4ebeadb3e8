/// A product to and from its problem line.
#include "host/core/text.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr std::array<std::string_view, 3> precisions{"strict", "tf32x3", "tf32"};

/// A packed batch as BLAS has it: column-major, or the transpose of that.
layout blas_layout(index_t batch, index_t rows, index_t columns, bool transposed) {
  return transposed ? row_major(batch, rows, columns) : row_major(batch, columns, rows).transposed();
}

struct spelling {
  char trans;
  std::string strides_word;  ///< Empty when `trans` says it all.
};

spelling spell(std::string_view name, const strides& extents, const strides& stride, bool may_transpose) {
  const layout shape(3, extents.data(), stride.data());
  if (shape == blas_layout(extents[0], extents[1], extents[2], false)) return {'n', ""};
  if (may_transpose && shape == blas_layout(extents[0], extents[1], extents[2], true)) return {'t', ""};
  return {'n', core::cat(' ', name, "_strides=", core::join(stride, ","))};
}

}  // namespace

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
  line.allow_keys({"type", "m", "n", "k", "batch", "trans", "a_strides", "b_strides", "c_strides", "pointers",
                   "precision", "align"});
  const dtype type = line.type({dtype::f32, dtype::f64});
  const index_t m = line.count("m");
  const index_t n = line.count("n");
  const index_t k = line.count("k");
  const index_t batch = line.count("batch", 1);
  const std::size_t trans = line.choice_or_first("trans", {"nn", "nt", "tn", "tt"});
  const auto layout_for = [&](std::string_view key, index_t rows, index_t columns, bool transposed) {
    if (!line.has(key)) return blas_layout(batch, rows, columns, transposed);
    if (transposed) core::refuse("gemm: ", key, " already gives that layout, so its letter in trans must be n");
    return line.strided(key, {batch, rows, columns});
  };
  return std::make_shared<const problem>(
      type, gemm_problem{.a = layout_for("a_strides", m, k, trans / 2 == 1),
                         .b = layout_for("b_strides", k, n, trans % 2 == 1),
                         .c = layout_for("c_strides", m, n, false),
                         .by_pointers = line.flag("pointers"),
                         .precision = static_cast<gemm_precision>(
                             line.choice_or_first("precision", {precisions.begin(), precisions.end()})),
                         .alignment = line.alignment()});
}

core::problem_key problem::key() const {
  const form& f = form_;
  const spelling a = spell("a", {f.batch, f.m, f.k}, f.a, true);
  const spelling b = spell("b", {f.batch, f.k, f.n}, {f.b[0], f.b[2], f.b[1]}, true);
  const spelling c = spell("c", {f.batch, f.m, f.n}, f.c, false);
  const std::string head = core::cat("gemm type=", core::name_of(f.type));
  const std::string tail = core::cat(" trans=", a.trans, b.trans, a.strides_word, b.strides_word, c.strides_word,
                                     f.by_pointers ? " pointers=yes" : "",
                                     f.precision == gemm_precision::strict
                                         ? ""
                                         : core::cat(" precision=", precisions[static_cast<std::size_t>(f.precision)]),
                                     core::alignment_word(f.alignment));
  // Parameters hold for a tenth of an octave in a size, and for three octaves of the batch.
  using core::octaves;
  return {core::cat(head, " m=", f.m, " n=", f.n, " k=", f.k, " batch=", f.batch, tail),
          head + tail,
          {10 * octaves(f.m), 10 * octaves(f.n), 10 * octaves(f.k), octaves(f.batch) / 3}};
}

}  // namespace warpnest::ops::gemm
