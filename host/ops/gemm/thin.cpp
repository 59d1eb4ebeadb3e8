/// The solver on `gemm_thin`.
#include "host/core/thin.hpp"

#include "host/ops/gemm/problem.hpp"
#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

core::thin_problem thin_problem_of(const form& f) {
  // Only the kernel could see whether matrices by pointers are aligned.
  const int widest = f.by_pointers ? 1 : access_width(f, f.c, 1, f.m);
  return {f.batch, f.m, f.n, f.k, f.element_bytes(), widest, std::abs(f.c[1]) == 1, f.bytes()};
}

std::vector<core::parameters> propose(const problem& task, const core::device_info& /*device*/) {
  const form& f = task.canonical();
  if (f.is_trivial() || f.k > 16 || std::max(f.m, f.n) <= 64 || std::min(f.m, f.n) < 2 * f.k) return {};
  return core::propose_thin(thin_problem_of(f));
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const form& f = task.canonical();
  std::optional<core::thin_design> thin =
      f.is_trivial() ? std::nullopt : core::design_thin(thin_problem_of(f), device, values);
  if (!thin) return std::nullopt;
  thin->spec.source = core::specialisation{"cuda/gemm/thin.cuh",          "gemm_thin",    f.type, "thin_shape",
                                           core::members_of(thin->shape), thin->registers};
  const kernels::gemm_cuts cuts{static_cast<unsigned>(thin->tiles_m), static_cast<unsigned>(thin->tiles_n), 1, f.k, 0};
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::recipe{.launches = {thin->spec},
                        .enqueue =
                            [f, cuts](std::span<const core::launch> launches, const core::call& args) {
                              launches[0](kernels::gemm_staged_args<T>{f.bind<T>(args), cuts}, args.stream);
                            },
                        .alignment = thin->shape.width > 1 ? thin->shape.width * f.element_bytes() : 1,
                        .aligned_operands = 1U << 2U};
  });
}

}  // namespace

core::solver thin_solver() {
  return {"thin",
          1,
          kernel_sort::specialised,
          core::thin_parameter_names(),
          core::downcasting(propose),
          core::downcasting(design)};
}

}  // namespace warpnest::ops::gemm
