/// The descriptors of fill and axpby, and their problem lines.
#include "host/ops/update/problem.hpp"
#include "host/plan/line_reader.hpp"
#include "warpnest/update.hpp"

namespace warpnest::ops::update {
namespace {

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  std::vector<std::string_view> keys{"n", "shape"};
  if (op.operands.size() > 1) keys.emplace_back("conjugate");
  core::line_reader reader(op, line, keys);
  if (line.has("shape") && line.has("n")) refuse("{}: give n or shape, not both", op.name);
  const layout packed = row_major(line.has("shape") ? line.extents("shape") : std::vector{line.count("n")});
  for (std::size_t i = 0; i < op.operands.size(); ++i) reader.add({packed});
  return std::make_shared<const problem>(reader.specify());
}

/// Real types convert to real ones, and complex to complex.
std::vector<dtype> y_types(dtype x) {
  std::vector<dtype> all{x};
  for (const dtype y : core::inexact_types::all()) {
    if (y != x && core::is_complex(y) == core::is_complex(x)) all.push_back(y);
  }
  return all;
}

}  // namespace

core::problem_key problem::key() const {
  std::vector<index_t> extents;
  std::array<std::vector<index_t>, 2> strides;
  for (auto one = nest_.rbegin(); one != nest_.rend(); ++one) {
    extents.push_back(one->extent);
    for (int i = 0; i < 2; ++i) strides[i].push_back(one->stride[i]);
  }
  std::string rest = extents.size() > 1 ? formatted(" shape={}", core::join(extents, "x")) : "";
  if (!is_fill()) rest += core::strides_word("x_strides", {extents, strides[1]});
  rest += core::strides_word("y_strides", {extents, strides[0]});
  rest += output_type_word() + core::conjugation_word(given().conjugated()) + core::alignment_word(alignment());
  const index_t count = core::count_of(nest_);
  return {formatted("{}{}{}", head(), extents.size() > 1 ? "" : formatted(" n={}", count), rest),
          head() + rest,
          {core::octaves(count) / 2}};
}

}  // namespace warpnest::ops::update

const warpnest::core::operation& warpnest::detail::fill_operation() {
  using namespace ops::update;
  static const core::operation op{.name = "fill",
                                  .types = core::number_types::all(),
                                  .operands = {{"y", core::role::out}},
                                  .factors = {{"alpha", 0}},
                                  .from_call = core::construct<problem>,
                                  .from_line = from_line,
                                  .solvers = solvers(),
                                  .run_time_size = core::every_extent};
  return op;
}

const warpnest::core::operation& warpnest::detail::axpby_operation() {
  using namespace ops::update;
  static const core::operation op{.name = "axpby",
                                  .types = core::inexact_types::all(),
                                  .operands = {{"x"},
                                               {.name = "y",
                                                .access = core::role::out,
                                                .has_extents_of_first = true,
                                                .may_be_first = true,
                                                .types_with = y_types}},
                                  .factors = {{"alpha", 1}, {"beta", 1}},
                                  .from_call = core::construct<problem>,
                                  .from_line = from_line,
                                  .solvers = solvers(),
                                  .run_time_size = core::every_extent};
  return op;
}
