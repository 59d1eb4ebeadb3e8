/// The solver that launches `gemm_thin`, for large outputs with a small k.
#include "host/tiles/thin.hpp"
#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

std::optional<core::thin_problem> as_thin(const form& f) {
  if (f.is_trivial()) return std::nullopt;
  // The host cannot see whether the matrices of a pointer array are aligned, so they get scalar stores.
  const int widest = f.by_pointers ? 1 : access_width(f, matrix::c, 1, f.m);
  return core::thin_problem{f.batch, f.m, f.n, f.k, f.type, widest, std::abs(f.c[1]) == 1, f.bytes(), f.a[1], f.b[2]};
}

std::vector<core::thin_parameters> propose(const form& f, const core::device_info& /*device*/) {
  const std::optional<core::thin_problem> thin = as_thin(f);
  if (!thin || f.k > 16 || std::max(f.m, f.n) <= 64 || std::min(f.m, f.n) < 2 * f.k) return {};
  return core::propose_thin(*thin);
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const core::thin_tiling& thin) {
  const kernels::gemm_cuts cuts{thin.tiles_m, thin.tiles_n, 1, f.k, 0};
  return core::inexact_types::dispatch(f.type, [&]<class T>(T) {
    return core::recipe{
        .launches = {thin.launch(core::specialisation{"cuda/gemm/thin.cuh", "gemm_thin", f.type, "thin_shape",
                                                      core::members_of(thin.shape), thin.registers, f.conjugated()})},
        .enqueue =
            [f, cuts](std::span<const core::launch> launches, const core::call& args) {
              launches[0](kernels::gemm_staged_args<T>{f.bind<T>(args), cuts}, args.stream);
            },
        .alignment = thin.shape.width > 1 ? thin.shape.width * f.element_bytes() : 1,
        .aligned_operands = 1U << 2U};
  });
}

}  // namespace

core::solver thin_solver() {
  auto solver = core::thin_solver<problem>("thin", as_thin);
  solver.propose = propose;
  solver.recipe = recipe_of;
  return solver;
}

}  // namespace warpnest::ops::gemm
