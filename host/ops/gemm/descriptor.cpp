/// The descriptor of gemm, and its problem line.
#include "host/ops/gemm/solvers.hpp"
#include "host/ops/gemm/trans.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::gemm {
namespace {

/// A packed batch as BLAS has it: column-major, or the transpose of that.
layout blas_layout(index_t batch, index_t rows, index_t columns, bool transposed) {
  return transposed ? row_major(batch, rows, columns) : row_major(batch, columns, rows).transposed();
}

layout product_layout(const detail::request& inputs) {
  const layout &a = *inputs.operands.views[0].shape, &b = *inputs.operands.views[1].shape;
  const index_t m = a.extent(a.rank() - 2), n = b.extent(b.rank() - 1);
  if (a.rank() == 2 && b.rank() == 2) return row_major(m, n);
  return row_major((a.rank() == 3 && (b.rank() == 2 || a.extent(0) != 1) ? a : b).extent(0), m, n);
}

struct spelling {
  bool transposed;
  std::string strides_word;  ///< Empty when `trans` alone describes the layout.
};

spelling spell(std::string_view name, const strides& extents, const strides& stride, bool may_transpose) {
  const layout shape(3, extents.data(), stride.data());
  if (shape == blas_layout(extents[0], extents[1], extents[2], false)) return {false, ""};
  if (may_transpose && shape == blas_layout(extents[0], extents[1], extents[2], true)) return {true, ""};
  return {false, formatted(" {}_strides={}", name, core::join(stride, ","))};
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"m", "n", "k", "batch", "trans", "pointers"});
  const index_t m = line.count("m"), n = line.count("n"), k = line.count("k"), batch = line.count("batch", 1);
  const auto [of_a, of_b] = read_trans(line);
  const auto add = [&](std::string_view key, index_t rows, index_t columns, reading how) {
    if (how.transposed && line.has(key))
      refuse("gemm: {} already gives that layout, so its letter in trans must be n{}", key,
             how.conjugated ? " or r" : "");
    reader.add({blas_layout(batch, rows, columns, how.transposed)}, dtype::byte, line.flag("pointers"));
    if (how.conjugated) reader.conjugate();
  };
  add("a_strides", m, k, of_a);
  add("b_strides", k, n, of_b);
  add("c_strides", m, n, {});
  return std::make_shared<const problem>(reader.specify());
}

}  // namespace

core::problem_key problem::key() const {
  const form& f = form_;
  const spelling a = spell("a", {f.batch, f.m, f.k}, f.a, true);
  const spelling b = spell("b", {f.batch, f.k, f.n}, {f.b[0], f.b[2], f.b[1]}, true);
  const spelling c = spell("c", {f.batch, f.m, f.n}, f.c, false);
  const std::string tail =
      formatted(" trans={}{}{}{}{}{}{}{}", reading{a.transposed, f.conjugate_a}.letter(),
                reading{b.transposed, f.conjugate_b}.letter(), a.strides_word, b.strides_word, c.strides_word,
                f.by_pointers ? " pointers=yes" : "", option_word(0), core::alignment_word(f.alignment));
  // Tuned parameters carry over to sizes within a tenth of an octave, and to batch counts within three octaves.
  using core::octaves;
  return {formatted("{} m={} n={} k={} batch={}{}", head(), f.m, f.n, f.k, f.batch, tail),
          head() + tail,
          {10 * octaves(f.m), 10 * octaves(f.n), 10 * octaves(f.k), octaves(f.batch) / 3}};
}

}  // namespace warpnest::ops::gemm

const warpnest::core::operation& warpnest::detail::gemm_operation() {
  using namespace ops::gemm;
  const auto batch = [](std::string_view name, core::role access) {
    return core::operand_spec{.name = name,
                              .access = access,
                              .rank = {2, 3, "(batch, row, column) or (row, column)"},
                              .may_be_pointers = true,
                              .packed_for = access == core::role::out ? product_layout : nullptr};
  };
  static const core::operation op{
      .name = "gemm",
      .types = core::inexact_types::all(),
      .operands = {batch("a", core::role::in), batch("b", core::role::in), batch("c", core::role::out)},
      .options = {{"precision", "precision", {"strict", "tf32x3", "tf32"}}},
      .factors = core::alpha_and_beta(),
      .from_call = core::construct<problem>,
      .from_line = from_line,
      .solvers = {staged_solver(), mma_solver(), large_solver(), large_mma_solver(), large_wide_solver(),
                  warpgroup_solver(), thin_solver(), tiled_solver(), block_dot_solver(), plain_solver(),
                  cublas_solver()},
      .run_time_size = core::batch_count<3>};
  return op;
}
