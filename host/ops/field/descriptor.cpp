/// The descriptor of field sums, and their problem line, which lists axes and strides from the fastest on.
#include <algorithm>

#include "host/arrays/geometry.hpp"
#include "host/ops/field/solvers.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::field {
namespace {

using core::quote;

constexpr std::string_view axis_letters = "kji";

std::string odd_key(int axis) { return formatted("odd_{}", axis_letters[axis]); }

kernels::table_symmetry symmetry_of(const core::problem_line& line) {
  kernels::table_symmetry symmetry{std::array{9, 6, 1}[line.choice_or_first("tables", {"9", "6", "1"})],
                                   line.choice_or_first("by", {"pair", "offset"}) == 0 ? 1 : 0,
                                   {},
                                   {}};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = odd_key(axis);
    for (const index_t table : line.has(key) ? line.integers(key) : std::vector<index_t>{}) {
      if (table < 0 || table >= symmetry.tables)
        refuse("field: {} is {}, but the tables count from 0 to {}", key, quote(line.text(key)), symmetry.tables - 1);
      symmetry.odd[axis] |= 1 << table;
    }
  }
  for (const char letter : line.has("periodic") ? core::lower(line.text("periodic")) : "") {
    if (letter == ',') continue;
    const std::size_t axis = axis_letters.find(letter);
    if (axis == std::string_view::npos)
      refuse("field: periodic is {}, but the axes are i, j and k", quote(line.text("periodic")));
    symmetry.periodic[axis] = 1;
  }
  return symmetry;
}

std::vector<layout> layouts_of(const core::problem_line& line, std::string_view key,
                               const std::vector<index_t>& extents, int arrays) {
  if (!line.has(key)) return std::vector(arrays, row_major(extents));
  std::vector<layout> all;
  for (const std::vector<index_t>& strides : line.strides_of_each(key, extents.size(), arrays))
    all.emplace_back(extents, std::vector(strides.rbegin(), strides.rend()));
  return all;
}

/// For `count` operands from the `first` on.
std::string strides_word(std::string_view key, const form& f, std::size_t first, std::size_t count) {
  if (f.count() == 0) return "";
  const auto with_samples = [&](index_t of_samples, const triple& of_grid) {
    std::vector<index_t> all(of_grid.begin(), of_grid.end());
    if (f.is_batch()) all.insert(all.begin(), of_samples);
    return all;
  };
  std::vector<std::vector<index_t>> arrays;
  for (std::size_t i = first; i < first + count; ++i) arrays.push_back(with_samples(f.sample_stride[i], f.strides[i]));
  if (std::ranges::count(arrays, arrays.front()) == std::ssize(arrays)) arrays.resize(1);
  if (arrays.size() == 1 && arrays.front() == core::strides_of(row_major(with_samples(f.samples, f.cells)))) return "";
  std::vector<index_t> numbers;
  for (const std::vector<index_t>& stride : arrays) numbers.insert(numbers.end(), stride.rbegin(), stride.rend());
  return formatted(" {}={}", key, core::join(numbers, ","));
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line,
                           {"grid", "layers", "samples", "tables", "by", "odd_i", "odd_j", "odd_k", "periodic", "scale",
                            "m_strides", "h_strides"});
  const std::vector<index_t> grid = line.extents("grid");
  if (grid.size() != 2)
    refuse("field: grid is {}, but must be columns x rows, such as 40x40; layers has the third",
           quote(line.text("grid")));
  const index_t layers = line.count("layers", 1);
  std::vector extents{layers, grid[1], grid[0]};
  if (line.has("samples")) extents.insert(extents.begin(), line.count("samples"));
  kernels::table_symmetry symmetry = symmetry_of(line);
  if (layers == 1) symmetry.by_pair = 0;
  if (symmetry.by_pair != 0 && symmetry.periodic[layer_axis] != 0) refuse("field: periodic layers need by=offset");
  const bool scaled = line.flag("scale", true);
  if (!scaled && line.has("scale_strides")) refuse("field: there are scale_strides, but scale is no");
  reader.add_as_given(layouts_of(line, "m_strides", extents, symmetry.components()));
  reader.add_as_given(layouts_of(line, "scale_strides", extents, scaled ? 1 : 0));
  reader.add_as_given(layouts_of(line, "h_strides", extents, symmetry.components()));
  return std::make_shared<const problem>(reader.specify(), symmetry);
}

std::shared_ptr<const core::problem> from_call(core::specification given, const detail::request& call) {
  const auto& tables = static_cast<const table_set&>(*call.constants.front().data);
  const auto task = std::make_shared<const problem>(std::move(given), tables.symmetry);
  task->check_reach(tables);
  return task;
}

}  // namespace

core::problem_key problem::key() const {
  const form& f = form_;
  std::string words, periodic;
  if (f.samples != 1) words += formatted(" samples={}", f.samples);
  if (f.symmetry.tables != 9) words += formatted(" tables={}", f.symmetry.tables);
  if (f.symmetry.by_pair == 0 && f.cells[layer_axis] != 1) words += " by=offset";
  for (int axis = column_axis; axis >= 0; --axis) {
    std::vector<int> odd;
    for (int table = 0; table < f.symmetry.tables; ++table) {
      if ((f.symmetry.odd[axis] >> table & 1) != 0) odd.push_back(table);
    }
    if (!odd.empty()) words += formatted(" {}={}", odd_key(axis), core::join(odd, ","));
    if (f.symmetry.periodic[axis] != 0) periodic += axis_letters[axis];
  }
  if (!periodic.empty()) words += formatted(" periodic={}", periodic);
  words += strides_word("m_strides", f, 0, f.components());
  words += f.scaled ? strides_word("scale_strides", f, f.components(), 1) : " scale=no";
  words += strides_word("h_strides", f, f.strides.size() - f.components(), f.components());

  std::vector<double> position;
  for (const index_t cells : f.cells) position.push_back(8 * core::octaves(cells));
  // Tuned parameters carry over to counts of samples within two octaves, but never between a batch and one sample.
  if (f.is_batch()) position.push_back(core::octaves(f.samples) / 2);
  return {formatted("{} grid={}x{} layers={}{}", head(), f.cells[column_axis], f.cells[row_axis], f.cells[layer_axis],
                    words),
          formatted("{} components={} by_pair={}", head(), f.components(), f.symmetry.by_pair), position};
}

}  // namespace warpnest::ops::field

const warpnest::core::operation& warpnest::detail::field_operation() {
  using namespace ops::field;
  const auto grids = [](std::string_view name, core::role access, std::size_t most) {
    return core::operand_spec{.name = name,
                              .access = access,
                              .rank = {2, 4, "(sample, layer, row, column), (layer, row, column) or (row, column)"},
                              .least = 0,
                              .most = most,
                              .has_extents_of_first = name != "scale",  // Samples may share a scale.
                              .alignment = core::alignment_rule::ignored};
  };
  static const core::operation op{
      .name = "field",
      .types = core::real_types::all(),
      .operands = {grids("m", core::role::in, 3), grids("scale", core::role::in, 1), grids("h", core::role::out, 3)},
      .factors = core::alpha_and_beta(),
      .constants = "the set of tables",
      .from_call = from_call,
      .from_line = from_line,
      .solvers = {tiled_solver(), fused_solver(), cufft_solver(), block_solver(), plain_solver()}};
  return op;
}
