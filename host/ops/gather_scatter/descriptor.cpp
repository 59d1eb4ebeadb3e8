/// The descriptors of gather_scatter, pack_shared and unpack_shared, and their problem lines.
#include "host/ops/gather_scatter/problem.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

const mesh_summary& mesh_of(const detail::request& call) {
  return static_cast<const numbering_data&>(*call.constants.front().data).summary;
}

std::shared_ptr<const core::problem> from_call(core::specification given, const detail::request& call) {
  return std::make_shared<const problem>(std::move(given), mesh_of(call), box_mesh::like(mesh_of(call)));
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  const gather_stage stage = stage_of(op);
  std::vector<std::string_view> keys{"n", "box", "components", "mask", "u_strides"};
  if (stage != gather_stage::local) keys.push_back(op.distinctive_key);
  core::line_reader reader(op, line, keys);

  const std::vector<index_t> elements = line.extents("box");
  if (elements.size() != 3 || std::ranges::min(elements) < 0)
    refuse("gather_scatter: box is {}, but must be three counts of elements, such as 4x4x8",
           core::quote(line.text("box")));
  const box_mesh box{line.count("n"),
                     {elements[0], elements[1], elements[2]},
                     line.flag("mask"),
                     stage == gather_stage::local ? 0 : line.small_count(op.distinctive_key, 0)};
  if (box.n < 2) refuse("gather_scatter: n is {}, but an element has at least 2 points on a side", box.n);
  const int fields = line.small_count("components", 1);
  if (fields < 1 || std::cmp_greater(fields, max_gathered_fields))
    refuse("gather_scatter: components is {}, but must be from 1 to {}", fields, max_gathered_fields);

  const mesh_summary mesh = box.summary();
  const layout message = row_major(mesh.slots * fields);
  if (stage == gather_stage::unpack) reader.add({message});
  reader.add_as_given(std::vector(fields, line.strided("u_strides", {mesh.points})));
  if (stage == gather_stage::pack) reader.add({message});
  return std::make_shared<const problem>(reader.specify(), mesh, box);
}

layout packed_message(const detail::request& inputs) {
  return row_major(mesh_of(inputs).slots, static_cast<index_t>(inputs.operands.counts[0]));
}

core::operation describe(gather_stage stage) {
  const bool packs = stage == gather_stage::pack;
  const core::operand_spec u{.name = "u",
                             .access = packs ? core::role::in : core::role::in_out,
                             .most = max_gathered_fields,
                             .alignment = core::alignment_rule::ignored};
  const core::operand_spec message{.name = "message",
                                   .access = packs ? core::role::out : core::role::in,
                                   .rank = {1, 2, "(slot, field) or one axis"},
                                   .alignment = core::alignment_rule::ignored,
                                   .packed_for = packed_message};
  const auto number = static_cast<std::size_t>(stage);
  return {.name = "gather_scatter",
          .title = std::array{"gather_scatter", "pack_shared", "unpack_shared"}[number],
          .types = field_types::all(),
          .operands = stage == gather_stage::local ? std::vector{u}
                      : packs                      ? std::vector{u, message}
                                                   : std::vector{message, u},
          .options = {{"combine", "combine", {"sum", "min", "max"}}},
          .constants = "the numbering",
          .from_call = from_call,
          .from_line = from_line,
          .solvers = solvers(stage),
          .distinctive_key = stage_keys[number]};
}

}  // namespace

gather_stage stage_of(const core::operation& op) {
  return static_cast<gather_stage>(std::ranges::find(stage_keys, op.distinctive_key) - stage_keys.begin());
}

}  // namespace warpnest::ops::gather_scatter

const warpnest::core::operation& warpnest::detail::gather_scatter_operation(gather_stage stage) {
  using ops::gather_scatter::describe;
  static const std::array all{describe(gather_stage::local), describe(gather_stage::pack),
                              describe(gather_stage::unpack)};
  return all[static_cast<std::size_t>(stage)];
}
