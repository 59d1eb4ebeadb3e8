/// The descriptor of line solves, and their problem line.
#include <algorithm>

#include "host/ops/lines/solvers.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::lines {
namespace {

using kernels::line_structure;

/// The axes of the grid, the fastest first.
constexpr std::string_view axis_letters = "ijklmnop";

/// The keys that have a number for each sweep, or one for all.
struct structure_key {
  std::string_view name;
  int line_structure::* member;
  int least, excess;  ///< The key's value is the member's plus the excess.
};
constexpr std::array<structure_key, 4> structure_keys{{{"band", &line_structure::width, 1, 1},
                                                       {"operators", &line_structure::operators, 1, 0},
                                                       {"edge", &line_structure::edge, 0, 0},
                                                       {"border", &line_structure::border, 0, 0}}};

/// The default structure in a problem line. With cubic splines, the third variable is constrained at both ends along k.
line_structure usual_structure(int length, int width, index_t variables, char axis, bool periodic) {
  const bool is_held = axis == 'k' && variables > 2 && width == 3 && !periodic;
  return {length, is_held ? 2 : 1, width, periodic ? width : 0, is_held || periodic ? width : 0};
}

int number_for(const core::problem_line& line, const structure_key& key, std::size_t sweep, std::size_t sweeps,
               index_t most) {
  const std::vector<index_t> values = line.integers(key.name);
  const index_t value = values[std::min(sweep, values.size() - 1)];
  if ((values.size() != 1 && values.size() != sweeps) || value < key.least || value > most) {
    refuse("lines: {} is {}, but must be a number from {} to {}, or one for each of the axes", key.name,
           core::quote(line.text(key.name)), key.least, most);
  }
  return std::max(key.least, static_cast<int>(value) - key.excess);
}

std::string letters_of(const core::problem_line& line, std::string_view key, std::size_t rank) {
  std::string letters = core::lower(line.text(key));
  std::erase(letters, ',');
  if (letters.find_first_not_of(axis_letters.substr(0, rank)) != std::string::npos) {
    refuse("lines: {} is {}, but the axes of this grid are {}", key, core::quote(line.text(key)),
           axis_letters.substr(0, rank));
  }
  return letters;
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"grid", "variables", "band", "axes", "periodic", "operators", "edge", "border"});
  std::vector<index_t> extents = line.extents("grid");
  const std::string axes = letters_of(line, "axes", extents.size());
  const std::string periodic = line.has("periodic") ? letters_of(line, "periodic", extents.size()) : "";
  const index_t variables = line.count("variables", 1);
  const int first_axis = variables != 1 ? 1 : 0;
  if (variables != 1) extents.insert(extents.begin(), variables);
  if (variables != 1) reader.options()[0] = 0;
  // A problem line lists the variables and then the grid from its fastest axis on, so its layouts are column-major.
  reader.add({column_major(extents)});
  reader.add({column_major(extents)});

  constexpr index_t most = 1 << 30;
  std::vector<sweep_structure> sweeps;
  for (const char letter : axes) {
    const int axis = first_axis + static_cast<int>(axis_letters.find(letter));
    if (std::max(extents[axis], variables) > most)
      core::throw_error(errc::limit_exceeded, "lines: a line's length and the variables are each limited to {}", most);
    const auto number = [&](const structure_key& key) {
      const bool counts_operators = key.member == &line_structure::operators;
      return number_for(line, key, sweeps.size(), axes.size(),
                        counts_operators ? std::max<index_t>(variables, 1) : most);
    };
    line_structure s = usual_structure(static_cast<int>(extents[axis]), number(structure_keys[0]), variables, letter,
                                       periodic.find(letter) != std::string::npos);
    for (const structure_key& key : structure_keys) {
      if (line.has(key.name)) s.*key.member = number(key);
    }
    sweeps.push_back({axis, s});
  }
  return std::make_shared<const problem>(reader.specify(), sweeps);
}

std::shared_ptr<const core::problem> from_call(core::specification given, const detail::request& call) {
  const layout& state = given.operands[0].shape;
  const index_t axis = given.options[0].value;
  std::vector<sweep_structure> sweeps;
  for (const core::constant_use& sweep : call.constants) {
    const auto& set = static_cast<const operator_set&>(*sweep.data);
    const index_t variables = std::ssize(set.operator_of);
    const std::string fault = formatted("lines: the operator of sweep {} has {} variables", sweeps.size(), variables);
    if (variables > 1 && axis == detail::option::unset) refuse("{}, so variable_axis must say where they lie", fault);
    if (variables > 1 && axis >= 0 && axis < state.rank() && state.extent(static_cast<int>(axis)) != variables)
      refuse("{}, but axis {} of in has {}", fault, axis, state.extent(static_cast<int>(axis)));
    sweeps.push_back({sweep.axis, set.pattern});
  }
  return std::make_shared<const problem>(std::move(given), std::move(sweeps));
}

std::vector<core::solver> solvers() {
  const core::solver registers = registers_solver(), tiles = tiles_solver(), clusters = clusters_solver(),
                     dense = dense_solver(), chunks = chunks_solver(), plain = plain_solver();
  return {registers, tiles, clusters, dense, chunks, sweeps_solver({plain, registers, tiles, dense, clusters, chunks}),
          plain};
}

}  // namespace

core::problem_key problem::key() const {
  const layout& out = operands()[1].shape;
  const index_t variables = variable_axis_ ? out.extent(*variable_axis_) : 1;
  std::vector<int> grid;
  for (int axis = out.rank() - 1; axis >= 0; --axis) {
    if (axis != variable_axis_) grid.push_back(axis);
  }
  // An axis of one index may have any stride, and an empty array too.
  std::ranges::sort(grid, {}, [&](int axis) {
    return std::pair(out.extent(axis) == 1 || out.size() == 0 ? 0 : std::abs(out.stride(axis)), axis);
  });

  std::vector<int> order = grid;
  if (variable_axis_ && variables != 1) order.insert(order.begin(), *variable_axis_);
  std::vector<index_t> extents;
  for (const int axis : order) extents.push_back(out.extent(axis));
  std::string strides_words;
  for (const core::operand& each : operands()) {
    std::vector<index_t> strides;
    for (const int axis : order) strides.push_back(each.shape.stride(axis));
    strides_words += core::strides_word(each.name + "_strides", {extents, strides}, column_major(extents));
  }

  std::string axes, words;
  std::vector<double> position{core::octaves(out.size()) / 3};
  for (const sweep_structure& sweep : sweeps_) {
    axes += axis_letters[std::ranges::find(grid, sweep.axis) - grid.begin()];
    position.push_back(10 * core::octaves(sweep.operators.length));
  }
  for (const structure_key& key : structure_keys) {
    std::vector<int> values;
    bool is_usual = key.excess == 0;
    for (const auto& [axis, s] : sweeps_) {
      is_usual = is_usual &&
                 s.*key.member == usual_structure(s.length, s.width, variables, axes[values.size()], false).*key.member;
      values.push_back(s.*key.member + key.excess);
    }
    if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
    if (!is_usual) words += formatted(" {}={}", key.name, core::join(values, ","));
  }
  const std::string tail = formatted(" variables={}{} axes={}{}{}", variables, words, axes, strides_words,
                                     core::alignment_word(alignment()));
  return {formatted("{} grid={}{}", head(), core::join(std::span(extents).last(grid.size()), "x"), tail),
          formatted("{} rank={}{}", head(), grid.size(), tail), position};
}

}  // namespace warpnest::ops::lines

const warpnest::core::operation& warpnest::detail::lines_operation() {
  using namespace ops::lines;
  static const core::operation op{
      .name = "lines",
      .types = core::real_types::all(),
      .operands = {{.name = "in", .rank = {0, kernels::nest_loops, "an array of at most 8 axes"}},
                   {.name = "out", .access = core::role::out, .has_extents_of_first = true, .may_be_first = true}},
      .options = {{.name = "variable_axis", .by_default = option::unset}},
      .constants = "the operator",
      .from_call = from_call,
      .from_line = from_line,
      .solvers = solvers()};
  return op;
}
