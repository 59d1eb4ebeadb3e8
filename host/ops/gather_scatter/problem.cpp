#include "host/ops/gather_scatter/problem.hpp"

#include "host/arrays/geometry.hpp"
#include "host/arrays/places.hpp"

namespace warpnest::ops::gather_scatter {
namespace {

form form_of(const core::specification& given, const mesh_summary& mesh, const box_mesh& box) {
  const std::string& title = given.op->title;
  form f{given.type, stage_of(*given.op), static_cast<gather_op>(given.options[0].value), 0, mesh, box, {}};
  f.fields = static_cast<int>(given.counts[f.first_field()]);
  const core::operand& first = given.operands[f.first_field()];
  for (const core::operand& each : std::span(given.operands).subspan(f.first_field(), f.fields)) {
    if (each.shape.size() != mesh.points) {
      refuse("{}: {} has {} elements, but the numbering has {} points", title, each.name, each.shape.size(),
             mesh.points);
    }
    if (each.shape != first.shape) {
      refuse("{}: {} is {}, but must have the layout of {}, which is {}", title, each.name, to_string(each.shape),
             first.name, to_string(first.shape));
    }
  }
  f.places = core::places_of<1>(title, first.shape, {&first.shape}, true);
  if (f.stage == gather_stage::local) return f;

  const layout& message = (f.stage == gather_stage::pack ? given.operands.back() : given.operands.front()).shape;
  if (message.size() != mesh.slots * f.fields || (message.rank() == 2 && message.extent(1) != f.fields)) {
    refuse("{}: message is {}, but must be {}x{} (slot, field), or as many elements along one axis", title,
           core::extents_text(message), mesh.slots, f.fields);
  }
  f.field_stride = message.stride(message.rank() - 1);
  f.slot_stride = message.rank() == 2 ? message.stride(0) : core::checked_product(f.field_stride, f.fields);
  return f;
}

}  // namespace

problem::problem(core::specification given, const mesh_summary& mesh, const box_mesh& box)
    : problem_with(std::move(given), [&](const core::specification& mine) { return form_of(mine, mesh, box); }) {}

core::problem_key problem::key() const {
  const form& f = form_;
  const bool is_local = f.stage == gather_stage::local;
  const std::string_view stage = stage_keys[static_cast<std::size_t>(f.stage)];
  std::string rest = f.fields > 1 ? formatted(" components={}", f.fields) : "";
  rest += option_word(0) + (f.box.masked ? " mask=1" : "");
  if (const index_t stride = f.places.stride[0][0]; stride != 1) rest += formatted(" u_strides={}", stride);
  if (!is_local && f.field_stride != 1 && f.slot_stride == f.field_stride * f.fields)
    rest += formatted(" message_strides={}", f.field_stride);
  return {formatted("{} n={} box={}{}{}", head(), f.box.n, core::join(f.box.elements, "x"),
                    is_local ? "" : formatted(" {}={}", stage, f.mesh.slots), rest),
          formatted("{}{}{}{}", head(), is_local ? "" : " ", stage, rest),
          {core::octaves(f.box.n), core::octaves(is_local ? f.box.summary().points : f.mesh.slots) / 2}};
}

/// The local stage counts one read and one write of each whole field, since on most meshes it touches nearly every
/// sector.
core::least_work problem::work() const {
  const mesh_summary& mesh = form_.mesh;
  const index_t elements = form_.stage == gather_stage::local  ? 2 * mesh.points
                           : form_.stage == gather_stage::pack ? mesh.slots + mesh.shared_copies
                                                               : mesh.slots + mesh.shared + mesh.shared_copies;
  return {static_cast<double>(elements * form_.fields * core::size_of(type())), 0, type()};
}

std::vector<core::constant_use> problem::sample_constants(const context& ctx) const {
  return {form_.box.numbering(ctx).erased()};
}

void problem::run_reference(const core::call& args) const {
  field_types::dispatch(type(), [&]<class T>(T) {
    const kernels::gather_args<T> bound = form_.bind<T>(args);
    for (index_t item = 0; item < bound.items(); ++item) bound.do_item(item);
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  kernels::gather_expectation to{.points = form_.mesh.points};
  std::ranges::copy(outputs, to.of);
  field_types::dispatch(type(), [&]<class T>(T) {
    using instances = kernels::gather_instances<T>;
    const kernels::gather_args<T> bound = form_.bind<T>(args);
    const auto run = [&](const kernels::instance& kernel, index_t items) {
      core::launch_over(kernel, items, kernels::gather_threads).with_addresses({&bound, &to}, args.stream);
    };
    if (form_.stage != gather_stage::pack) run(instances::expected_unchanged(), to.points);
    run(instances::expected(), bound.items());
  });
}

}  // namespace warpnest::ops::gather_scatter
