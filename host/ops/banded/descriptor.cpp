/// The descriptor of banded solves, and their problem line.
#include "host/arrays/geometry.hpp"
#include "host/ops/banded/solvers.hpp"
#include "host/plan/line_reader.hpp"
#include "warpnest/banded.hpp"

namespace warpnest::ops::banded {
namespace {

/// The axes of the grid, the fastest first.
constexpr std::string_view axis_letters = "ijklmnop";

/// Each diagonal's strides in turn, or one set for them all.
std::vector<layout> diagonals_of(const core::problem_line& line, const layout& grid, index_t count) {
  if (!line.has("diagonal_strides")) return std::vector(count, grid);
  std::vector<layout> all;
  for (const std::vector<index_t>& strides : line.strides_of_each("diagonal_strides", grid.rank(), count))
    all.emplace_back(core::extents_of(grid), strides);
  return all;
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(
      op, line, {"grid", "axis", "lower", "upper", "periodic", "values", "status", "diagonal_strides", "conjugate"});
  const layout grid = column_major(line.extents("grid"));
  std::vector<std::string_view> letters;
  for (std::size_t i = 0; i < std::min<std::size_t>(grid.rank(), axis_letters.size()); ++i)
    letters.push_back(axis_letters.substr(i, 1));
  const auto axis = static_cast<index_t>(line.choice("axis", letters));
  const index_t lower = line.count("lower", 1), upper = line.count("upper", 1);
  if (std::max(lower, upper) > max_off_diagonals)
    core::throw_error(errc::limit_exceeded, "banded: lower and upper are each limited to {}", max_off_diagonals);
  reader.options() = {axis, lower, line.flag("periodic")};

  reader.add_as_given(diagonals_of(line, grid, lower + upper + 1));
  reader.add({grid});
  reader.add({grid});
  reader.add(std::vector(line.flag("status") ? 1 : 0, column_major(extents_across(grid, axis))));
  return std::make_shared<const problem>(reader.specify(),
                                         line.choice_or_first("values", {"dominant", "general"}) == 1);
}

layout packed_like_b(const detail::request& call) {
  return row_major(core::extents_of(*call.operands.views[call.operands.counts[0]].shape));
}

std::string strides_words(const form& f, const std::vector<core::batch_axis>& axes, std::size_t along) {
  std::vector<index_t> extents;
  for (const core::batch_axis& one : axes) extents.push_back(one.extent);
  const auto layout_of = [&](std::size_t operand) {
    std::vector<index_t> strides;
    for (const core::batch_axis& one : axes) strides.push_back(one.stride[operand]);
    return layout(extents, strides);
  };
  const layout usual = column_major(extents);
  std::vector<std::string> diagonals;
  for (std::size_t d = 0; d < f.b(); ++d) diagonals.push_back(core::join(core::strides_of(layout_of(d)), ","));
  if (std::ranges::count(diagonals, diagonals.front()) == std::ssize(diagonals)) diagonals.resize(1);
  std::string words = diagonals.size() > 1 ? " diagonal_strides=" + core::join(diagonals, ",")
                                           : core::strides_word("diagonal_strides", layout_of(0), usual);
  words += core::strides_word("b_strides", layout_of(f.b()), usual);
  words += core::strides_word("x_strides", layout_of(f.x()), usual);
  if (!f.has_status()) return words;
  const std::vector<index_t> lines = extents_across(usual, static_cast<index_t>(along));
  std::vector<index_t> strides = core::strides_of(layout_of(f.x() + 1));
  strides.erase(strides.begin() + static_cast<index_t>(along));
  return words + " status=yes" + core::strides_word("status_strides", {lines, strides}, column_major(lines));
}

}  // namespace

core::problem_key problem::key() const {
  const form& f = form_;
  std::vector<core::batch_axis> axes = f.lines.count == 1 ? std::vector<core::batch_axis>() : f.across;
  const auto is_faster = [&](const core::batch_axis& one) {
    return std::abs(one.stride[f.x()]) < std::abs(f.along.stride[f.x()]);
  };
  const auto along = std::ranges::count_if(axes, is_faster);
  axes.insert(axes.begin() + along, f.along);
  std::vector<index_t> extents;
  for (const core::batch_axis& one : axes) extents.push_back(one.extent);

  std::string tail = formatted(" axis={}", axis_letters[along]);
  if (f.band.lower != 1 || f.band.upper != 1) tail += formatted(" lower={} upper={}", f.band.lower, f.band.upper);
  tail +=
      formatted("{}{}{}{}", f.band.periodic != 0 ? " periodic=yes" : "", samples_need_pivots_ ? " values=general" : "",
                strides_words(f, axes, along), core::conjugation_word(f.conjugated));
  return {formatted("{} grid={}{}", head(), core::join(extents, "x"), tail),
          head() + tail,
          {core::octaves(f.lines.count) / 3, 10 * core::octaves(f.length())}};
}

}  // namespace warpnest::ops::banded

const warpnest::core::operation& warpnest::detail::banded_operation() {
  using namespace ops::banded;
  constexpr auto ignored = core::alignment_rule::ignored;
  constexpr core::rank_range lines{1, max_rank, "a line or a grid"};
  static const core::operation op{
      .name = "banded",
      .types = number_types::all(),
      .operands = {{.name = "diagonals", .most = kernels::most_diagonals, .alignment = ignored},
                   {.name = "b", .rank = lines, .alignment = ignored},
                   {.name = "x", .access = core::role::out, .alignment = ignored, .packed_for = packed_like_b},
                   {.name = "status",
                    .access = core::role::out,
                    .least = 0,
                    .alignment = ignored,
                    .types_with = [](dtype /*first*/) { return std::vector{dtype::i32}; }}},
      .options = {{.name = "axis"}, {.name = "lower", .by_default = option::unset}, {.name = "periodic"}},
      .from_call = core::construct<problem>,
      .from_line = from_line,
      .solvers = {registers_solver(), tiles_solver(), plain_solver()}};
  return op;
}

warpnest::detail::request warpnest::detail::request_for(const banded_problem& p) {
  return conjugating(
      {banded_operation(), {p.diagonals, p.b, p.x, p.status}, {p.axis, p.lower ? *p.lower : option::unset, p.periodic}},
      p.conjugated);
}
