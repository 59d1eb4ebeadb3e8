/// The descriptors of the operations on batches of small matrices, and their problem line.
#include "host/arrays/geometry.hpp"
#include "host/ops/linalg/problem.hpp"
#include "host/plan/line_reader.hpp"
#include "warpnest/linalg.hpp"

namespace warpnest::ops::linalg {
namespace {

/// In the order of `linalg_op`.
constexpr std::array<std::string_view, 11> op_names{"lu",       "cholesky",       "solve",   "solve_spd",
                                                    "lu_solve", "cholesky_solve", "inverse", "det",
                                                    "slogdet",  "eigh",           "eigvalsh"};
static_assert(static_cast<int>(warpnest::linalg::op::eigvalsh) == static_cast<int>(linalg_op::eigvalsh));

/// A packed batch of column-major matrices, as LAPACK has them.
layout lapack_layout(std::vector<index_t> extents, element holds, index_t n, index_t sides) {
  if (holds == element::matrix || holds == element::sides) extents.push_back(holds == element::matrix ? n : sides);
  if (holds != element::number) extents.push_back(n);
  return holds == element::matrix || holds == element::sides ? row_major(extents).transposed() : row_major(extents);
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  std::vector<std::string_view> keys{"n", "batch", "status", "conjugate_a"};
  if (has_sides(op_of(op))) keys.insert(keys.end(), {"rhs", "conjugate_b"});
  core::line_reader reader(op, line, keys);
  const std::vector<index_t> batch = line.has("batch") ? line.extents("batch") : std::vector<index_t>{1};
  for (const argument& one : arguments_of(op_of(op))) {
    const bool is_there = one.is != status_part || line.flag("status");
    reader.add(std::vector(is_there ? 1 : 0, lapack_layout(batch, one.holds, line.count("n"), line.count("rhs", 1))));
    if (one.is <= b_part && line.flag(one.is == a_part ? "conjugate_a" : "conjugate_b")) reader.conjugate();
  }
  return std::make_shared<const problem>(reader.specify());
}

template <element Holds>
layout result_of(const detail::request& call) {
  const layout& a = *call.operands.views[0].shape;
  const layout* b = nullptr;
  std::vector<std::pair<const layout*, int>> inputs;
  for (const argument& one : arguments_of(op_of(call.op))) {
    if (one.access != core::role::in) break;
    const layout* shape = call.operands.views[inputs.size()].shape;
    if (one.is == b_part) b = shape;
    inputs.emplace_back(shape, inner_rank(one, a, b, call.options));
  }
  std::vector<index_t> extents = batch_extents(inputs);
  if (Holds != element::number) extents.push_back(a.extent(a.rank() - 1));
  if (Holds == element::matrix) extents.push_back(extents.back());
  if (Holds == element::sides && b != nullptr && inputs.back().second == 2) extents.push_back(b->extent(b->rank() - 1));
  return row_major(extents);
}

/// Only the count of a batch of one axis changes from call to call.
index_t run_time_size(const detail::request& call, std::size_t view, int axis) {
  const layout &a = *call.operands.views[0].shape, &mine = *call.operands.views[view].shape;
  const element holds = arguments_of(op_of(call.op))[view].holds;
  const bool is_batched = holds == element::sides ? mine.rank() == 3 || (mine.rank() == 2 && call.options[1].value != 2)
                                                  : mine.rank() == static_cast<int>(holds) + 1;
  return a.rank() == 3 && axis == 0 && is_batched && mine.extent(0) == a.extent(0) ? a.extent(0) : 0;
}

core::operand_spec describe(const argument& one) {
  constexpr std::array results{result_of<element::number>, result_of<element::vector>, result_of<element::matrix>,
                               result_of<element::sides>};
  core::operand_spec spec{.name = one.name,
                          .access = one.access,
                          .least = one.is == status_part ? 0U : 1U,
                          .alignment = core::alignment_rule::ignored};
  if (one.holds == element::matrix) spec.rank = {2, max_rank, "(row, column), after any axes of the batch"};
  if (one.holds == element::sides || one.holds == element::vector) spec.rank = {1, max_rank, "a vector or a batch"};
  if (one.is == reals_part) spec.types_with = [](dtype first) { return std::vector{core::part_of(first)}; };
  if (one.is >= pivots_part) spec.types_with = [](dtype /*first*/) { return std::vector{dtype::i32}; };
  if (one.access == core::role::out) spec.packed_for = results[static_cast<std::size_t>(one.holds)];
  return spec;
}

core::operation describe(linalg_op op) {
  const std::string_view name = op_names[static_cast<std::size_t>(op)];
  core::operation made{.name = "linalg",
                       .variant = name,
                       .title = std::string(name),
                       .types = is_eigenproblem(op) ? core::real_types::all() : matrix_types::all(),
                       .options = {{"triangle", is_symmetric(op) ? "triangle" : "", {"lower", "upper"}},
                                   // Whether b has vectors or matrices. Without it, its rank decides.
                                   {.name = "axes_of_b", .by_default = detail::option::unset}},
                       .from_call = core::construct<problem>,
                       .from_line = from_line,
                       .solvers = solvers(),
                       .run_time_size = run_time_size};
  for (const argument& one : arguments_of(op)) made.operands.push_back(describe(one));
  return made;
}

}  // namespace

const std::vector<argument>& arguments_of(linalg_op op) {
  using enum element;
  constexpr auto in = core::role::in, out = core::role::out;
  constexpr argument a{"a", a_part, matrix, in}, b{"b", b_part, sides, in}, x{"x", out_part, sides, out},
      values{"values", reals_part, vector, out}, status{"status", status_part, number, out};
  static const std::array<std::vector<argument>, op_names.size()> all{
      {{a, {"factors", out_part, matrix, out}, {"pivots", pivots_part, vector, out}, status},
       {a, {"factor", out_part, matrix, out}, status},
       {a, b, x, status},
       {a, b, x, status},
       {{"factors", a_part, matrix, in}, {"pivots", pivots_part, vector, in}, b, x, status},
       {{"factor", a_part, matrix, in}, b, x, status},
       {a, {"inverse", out_part, matrix, out}, status},
       {a, {"det", out_part, number, out}, status},
       {a, {"sign", out_part, number, out}, {"log", reals_part, number, out}, status},
       {a, values, {"vectors", out_part, matrix, out}, status},
       {a, values, status}}};
  return all[static_cast<std::size_t>(op)];
}

linalg_op op_of(const core::operation& op) {
  return static_cast<linalg_op>(std::ranges::find(op_names, op.variant) - op_names.begin());
}

core::problem_key problem::key() const {
  const form& f = form_;
  const std::vector<index_t> batch(std::reverse_iterator(f.batch.extent + f.batch.loops), std::rend(f.batch.extent));
  std::string tail = formatted("{}{}{}", f.parts[status_part] ? " status=yes" : "",
                               f.conjugate_a ? " conjugate_a=yes" : "", f.conjugate_b ? " conjugate_b=yes" : "");
  for (const argument& one : arguments_of(f.op)) {
    const std::optional<form::array>& array = f.parts[one.is];
    if (!array) continue;
    const layout usual = lapack_layout(batch, one.holds, f.n, f.sides);
    std::vector<index_t> strides(array->step.rend() - f.batch.loops, array->step.rend());
    strides.insert(strides.end(), {array->row, array->column});
    strides.resize(usual.rank());
    tail += core::strides_word(formatted("{}_strides", one.name), {core::extents_of(usual), strides}, usual);
  }
  const std::string sizes =
      formatted("{} n={}{}", head(), f.n, has_sides(f.op) && f.sides != 1 ? formatted(" rhs={}", f.sides) : "");
  // The best launch is sensitive to the batch until that fills the GPU many times over.
  return {formatted("{} batch={}{}", sizes, core::join(batch, "x"), tail),
          sizes + tail,
          {core::octaves(std::min<index_t>(f.batch.count, 1 << 18)) / 2}};
}

}  // namespace warpnest::ops::linalg

const warpnest::core::operation& warpnest::detail::linalg_operation(linalg::op which) {
  static const std::vector<core::operation> all = [] {
    std::vector<core::operation> made;
    while (made.size() < ops::linalg::op_names.size())
      made.push_back(ops::linalg::describe(static_cast<kernels::linalg_op>(made.size())));
    return made;
  }();
  if (static_cast<std::size_t>(which) >= all.size())
    core::refuse("linalg: there is no operation {}", static_cast<int>(which));
  return all[static_cast<std::size_t>(which)];
}

warpnest::detail::request warpnest::detail::linalg_request(linalg::op which, const std::vector<any_view>& arrays,
                                                           const std::optional<any_view>& status,
                                                           linalg::triangle triangle) {
  request call{linalg_operation(which), {}, {triangle, option::unset}};
  if (arrays.size() + 1 != call.op.operands.size())
    core::refuse("{}: {} arrays came, but it takes {}", call.op.title, arrays.size(), call.op.operands.size() - 1);
  for (const any_view& each : arrays) call.operands.add(each);
  call.operands.add(status);
  return call;
}

warpnest::detail::request warpnest::detail::request_for(const linalg::problem& p) {
  std::vector<any_view> arrays(p.arrays.begin(), p.arrays.end());
  for (const int input : p.conjugated) {
    if (input < 0 || input >= std::ssize(arrays))
      core::refuse("linalg: there is no array {} to conjugate; there are {}, and they count from 0", input,
                   arrays.size());
    arrays[input].conjugated = true;
  }
  return linalg_request(p.op, arrays, p.status, p.triangle);
}
