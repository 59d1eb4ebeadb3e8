/// The descriptors of the reductions, and their problem line.
#include <algorithm>
#include <cmath>

#include "host/arrays/geometry.hpp"
#include "host/ops/reduce/solvers.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::reduce {
namespace {

constexpr std::array stride_keys{"out_strides", "x_strides", "y_strides", "w_strides"};

void forbid(const core::problem_line& line, std::string_view with, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (line.has(key)) refuse("reduce: the key {} does not go with {}", key, with);
  }
}

/// The extents of x, and the axes that are reduced.
std::pair<std::vector<index_t>, std::vector<int>> read_axes(const core::problem_line& line) {
  if (!line.has("shape")) {
    forbid(line, "n; give shape", {"axes"});
    const index_t n = line.count("n"), rows = line.count("rows", 1);
    const bool slow = line.choice_or_first("along", {"fast", "slow"}) == 1;
    if (!line.has("rows")) return {{n}, {0}};
    return slow ? std::pair{std::vector{n, rows}, std::vector{0}} : std::pair{std::vector{rows, n}, std::vector{1}};
  }
  forbid(line, "shape", {"n", "rows", "along"});
  const std::vector<index_t> extents = line.extents("shape");
  std::vector<int> axes;
  if (!line.has("axes")) {
    for (int axis = 0; axis < std::ssize(extents); ++axis) axes.push_back(axis);
    return {extents, axes};
  }
  for (const index_t axis : line.integers("axes"))
    axes.push_back(static_cast<int>(std::clamp<index_t>(axis, -1 << 30, 1 << 30)));
  return {extents, axes};
}

std::string strides_words(const form& f, const core::loops& slowest_first, std::size_t kept) {
  std::string words;
  for (int array = 0; array <= f.inputs(); ++array) {
    std::vector<index_t> extents, strides;
    for (std::size_t axis = 0; axis < slowest_first.size(); ++axis) {
      if (array == 0 ? axis >= kept : f.segments && axis < kept) continue;
      extents.push_back(slowest_first[axis].extent);
      strides.push_back(slowest_first[axis].stride[array]);
    }
    words += core::strides_word(stride_keys[array], {extents, strides});
  }
  return words;
}

/// Whether the inputs are packed as [n][rows], and the output is packed too.
bool is_packed_along_slow(const form& f) {
  if (f.segments || f.outer.size() != 1 || f.inner.size() != 1 || f.outer[0].stride[0] != 1) return false;
  for (int i = 1; i <= f.inputs(); ++i) {
    if (f.outer[0].stride[i] != 1 || f.inner[0].stride[i] != f.outer[0].extent) return false;
  }
  return true;
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line,
                           {"n", "rows", "along", "shape", "axes", "segments", "offsets", "reproducible", "conjugate"});
  const auto [extents, axes] = read_axes(line);
  reader.options()[1] = line.flag("reproducible");
  reader.add(std::vector(op.operands[0].most, row_major(extents)));
  std::vector<index_t> kept;
  if (line.has("segments")) {
    forbid(line, "segments", {"shape", "rows", "along"});
    kept = {line.count("segments")};
    reader.add({row_major(core::checked_sum(kept[0], 1))},
               line.choice_or_first("offsets", {"i64", "i32"}) == 1 ? dtype::i32 : dtype::i64);
  } else {
    forbid(line, "a reduction of axes; give segments", {"offsets", "offsets_strides"});
    const axis_set reduced(axes);
    reader.options()[0] = reduced.erased();
    reader.add({});
    for (int axis = 0; axis < std::ssize(extents); ++axis) {
      if (!reduced.contains(axis)) kept.push_back(extents[axis]);
    }
  }
  reader.add({row_major(kept)});
  return std::make_shared<const problem>(reader.specify());
}

/// There is one more offset than there are segments.
index_t run_time_size(const detail::request& call, std::size_t view, int axis) {
  const bool is_offsets = call.operands.counts[1] == 1 && view == call.operands.counts[0];
  return core::every_extent(call, view, axis) - (is_offsets ? 1 : 0);
}

layout kept_axes(const detail::request& inputs) {
  const detail::operand_list& given = inputs.operands;
  if (given.counts[1] == 1) return row_major(std::max<index_t>(given.views[given.counts[0]].shape->size() - 1, 0));
  const layout& x = *given.views[0].shape;
  const index_t reduced = inputs.options[0].value;
  std::vector<index_t> kept;
  for (int axis = 0; axis < x.rank() && reduced != detail::option::unset; ++axis) {
    if ((reduced >> axis & 1) == 0) kept.push_back(x.extent(axis));
  }
  return row_major(kept);
}

/// Complex numbers have no order, and integers have no norm.
std::vector<dtype> input_types(reduce_op op) {
  if (op == reduce_op::norm2) return core::inexact_types::all();
  const bool orders = family_of(op) != kernels::reduce_family::sum && op != reduce_op::max_abs;
  return orders ? core::ordered_types::all() : core::number_types::all();
}

/// A 16-bit reduction may keep its FP32 result.
std::vector<dtype> result_types(dtype input) {
  return core::is_narrow(input) ? std::vector{input, core::accumulator_of(input)} : std::vector{input};
}

std::vector<dtype> magnitude_types(dtype input) { return result_types(core::part_of(input)); }

core::operation describe(reduce_op op) {
  constexpr auto ignored = core::alignment_rule::ignored;
  const std::string_view name = op_names[static_cast<std::size_t>(op)];
  const std::size_t inputs = input_count(op);
  const bool is_magnitude = op == reduce_op::norm2 || op == reduce_op::max_abs;
  return {.name = "reduce",
          .variant = name,
          .title = std::string(name),
          .types = input_types(op),
          .operands = {{.name = "inputs",
                        .least = inputs,
                        .most = inputs,
                        .members = {"x", "y", "w"},
                        .has_extents_of_first = true},
                       {.name = "segments",
                        .rank = {1, 1, "a list"},
                        .least = 0,
                        .members = {"offsets"},
                        .holds = core::content::offsets,
                        .alignment = ignored},
                       {.name = "out",
                        .access = core::role::out,
                        .holds = gives_index(op) ? core::content::positions : core::content::values,
                        .alignment = ignored,
                        .types_with = gives_index(op) ? nullptr
                                      : is_magnitude  ? magnitude_types
                                                      : result_types,
                        .packed_for = kept_axes}},
          .options = {{.name = "axis_mask", .by_default = detail::option::unset}, {"reproducible"}},
          .from_call = core::construct<problem>,
          .from_line = from_line,
          .solvers = {along_solver(), across_solver(), brief_solver(), pairs_solver(), strided_solver(),
                      segments_solver(), plain_solver()},
          .run_time_size = run_time_size};
}

}  // namespace

core::problem_key problem::key() const {
  const form& f = form_;
  // argmin and argmax number the terms by the caller's order of the reduced axes, so the key keeps that order.
  core::loops inner = f.inner.empty() ? core::loops{{1, {}}} : f.inner;
  if (gives_index(f.op)) std::ranges::stable_sort(inner, {}, [](const core::loop& one) { return one.stride[0]; });
  core::loops all(f.outer.rbegin(), f.outer.rend());
  all.insert(all.end(), inner.rbegin(), inner.rend());

  std::string sizes = formatted(" n={}", f.length());
  std::string rest = is_packed_along_slow(f) ? "" : strides_words(f, all, f.outer.size());
  if (f.segments) {
    sizes += formatted(" segments={}", f.results());
    rest = formatted(" offsets={}{}{}", core::name_of(f.segments->type), rest,
                     f.segments->stride != 1 ? formatted(" offsets_strides={}", f.segments->stride) : "");
  } else if (f.outer.size() > 1 || inner.size() > 1) {
    std::vector<index_t> extents, axes;
    for (const core::loop& one : all) extents.push_back(one.extent);
    for (std::size_t axis = f.outer.size(); axis < all.size(); ++axis) axes.push_back(static_cast<index_t>(axis));
    sizes = "";
    rest = formatted(" shape={} axes={}{}", core::join(extents, "x"), core::join(axes, ","), rest);
  } else if (!f.outer.empty()) {
    sizes += formatted(" rows={}", f.results());
    rest = formatted("{}{}", is_packed_along_slow(f) ? " along=slow" : " along=fast", rest);
  }
  const unsigned by_caller = f.conjugated ^ (core::is_complex(f.type) && conjugates_first(f.op) ? 1U : 0U);
  rest += formatted("{}{}{}{}", f.reproducible ? " reproducible=1" : "", core::conjugation_word(by_caller),
                    output_type_word(), core::alignment_word(f.alignment));
  return {head() + sizes + rest, head() + rest, position()};
}

/// The best `lanes` is sensitive to the length while that is short. Other tuning carries over an octave or two.
std::vector<double> problem::position() const {
  return {core::octaves(form_.length()), 3 * core::octaves(std::min<index_t>(form_.length(), 1024)),
          core::octaves(form_.results()) / 2};
}

}  // namespace warpnest::ops::reduce

const warpnest::core::operation& warpnest::detail::reduce_operation(reduce_op op) {
  static const std::vector<core::operation> all = [] {
    std::vector<core::operation> made;
    while (made.size() < ops::reduce::op_names.size())
      made.push_back(ops::reduce::describe(static_cast<reduce_op>(made.size())));
    return made;
  }();
  if (static_cast<std::size_t>(op) >= all.size())
    core::refuse("reduce: there is no reduction {}", static_cast<int>(op));
  return all[static_cast<std::size_t>(op)];
}
