/// An interpolation as a chain of contractions within each block.
#include "host/ops/contract/solvers.hpp"
#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

std::optional<core::translation> as_contraction(const core::problem& task) {
  const form& f = static_cast<const problem&>(task).canonical();
  if (f.op != spectral_op::interpolate) return std::nullopt;
  const layout& matrix = task.operands()[0].shape;
  const contract_problem sum{
      "ai,bj,ck,ekji->ecba", {matrix, matrix, matrix, task.operands()[1].shape}, task.operands()[2].shape, f.alignment};
  return core::translation{std::make_shared<const contract::problem>(f.type, sum), {{0}, {0}, {0}, {1}, {2}}};
}

}  // namespace

core::solver chained_solver() { return chained_solver(as_contraction); }

core::solver chained_solver(std::optional<core::translation> (*translate)(const core::problem&)) {
  core::solver chained = core::borrowed("chained", contract::chained_solver(), translate);
  // A contraction applies a call's alpha and beta, but an interpolation has neither.
  chained.recipe_for = [scaled = chained.recipe_for](const core::problem& task, const core::device_info& device,
                                                     const core::parameters& values) {
    std::optional<core::recipe> made = scaled(task, device, values);
    return made ? std::optional(core::unscaled(std::move(*made), task.type())) : std::nullopt;
  };
  return chained;
}

}  // namespace warpnest::ops::spectral
