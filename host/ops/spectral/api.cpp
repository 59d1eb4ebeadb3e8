/// The entries behind spectral.hpp.
#include "host/core/context_state.hpp"
#include "host/ops/spectral/problem.hpp"

namespace warpnest {

int ops::spectral::alignment_of(std::span<const detail::any_view> operands) {
  int alignment = kernels::widest_access;
  for (const detail::any_view& each : operands) {
    if (each.shape->rank() == 4 && each.shape->stride(3) == 1)
      alignment = std::min(alignment, core::common_alignment({&each, 1}));
  }
  return alignment;
}

std::shared_ptr<const core::plan_state> detail::plan_spectral(const context& where, dtype type, spectral_op op,
                                                              const std::vector<layout>& operands, int alignment,
                                                              const plan_options& options) {
  return where.state().plan(std::make_shared<const ops::spectral::problem>(type, op, operands, alignment), options);
}

void detail::run_spectral(const context& where, spectral_op op, const any_view* first, std::size_t count,
                          const any_options& options) {
  const std::span operands(first, count);
  const int alignment = ops::spectral::alignment_of(operands);
  where.state().run_kept(core::variant_of('s', op, alignment), operands, options,
                         [&](int /*alignment of all operands*/) {
                           std::vector<layout> layouts;
                           for (const any_view& each : operands) layouts.push_back(*each.shape);
                           return std::make_shared<const ops::spectral::problem>(first->type, op, layouts, alignment);
                         });
}

}  // namespace warpnest
