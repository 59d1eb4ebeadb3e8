#pragma once

#include "host/ops/gather_scatter/box.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::gather_scatter {

using detail::gather_stage;
using field_types = core::type_list<float, double, std::int32_t, std::int64_t>;

/// The keys of a problem line that give the slots, by stage.
inline constexpr std::array<std::string_view, 3> stage_keys{"", "pack", "unpack"};

struct form {
  dtype type;
  gather_stage stage;
  gather_op op;
  int fields;
  mesh_summary mesh;
  box_mesh box;
  kernels::strided_places<1> places;
  index_t slot_stride = 0, field_stride = 0;

  /// The position of the first field among the operands.
  [[nodiscard]] int first_field() const { return stage == gather_stage::unpack ? 1 : 0; }

  /// The lists come with the call, since numberings with the same summary share a plan.
  template <class T>
  [[nodiscard]] kernels::gather_args<T> bind(const core::call& args) const {
    kernels::gather_args<T> bound{
        args.constant<numbering_data>().lists, stage, op, fields, {}, nullptr, slot_stride, field_stride, places};
    for (int i = 0; i < fields; ++i) bound.u[i] = static_cast<T*>(args.data[first_field() + i]);
    bound.message = static_cast<T*>(args.data[stage == gather_stage::unpack ? 0 : fields]);
    return bound;
  }
};

class problem final : public core::problem_with<form> {
 public:
  /// Throws if the arrays do not suit the mesh.
  problem(core::specification given, const mesh_summary& mesh, const box_mesh& box);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] std::vector<core::constant_use> sample_constants(const context& ctx) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
};

gather_stage stage_of(const core::operation& op);

std::vector<core::solver> solvers(gather_stage stage);

}  // namespace warpnest::ops::gather_scatter
