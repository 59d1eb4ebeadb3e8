/// The solvers on `gemm_staged`: specialised with multiply-adds or with matrix instructions, and precompiled.
#include <algorithm>
#include <cstring>

#include "host/ops/gemm/solvers.hpp"
#include "host/ops/gemm/staged_proposals.hpp"
#include "host/ops/gemm/staged_recipe.hpp"

namespace warpnest::ops::gemm {
namespace {

template <bool MatrixUnit>
bool applies(const form& f, const core::device_info& device) {
  return !MatrixUnit || (f.type == dtype::f64 && device.fp64_matrix_lanes_per_sm() > 0);
}

template <bool MatrixUnit>
std::vector<core::parameters> propose_specialised(const problem& task, const core::device_info& device) {
  std::vector<core::parameters> proposals;
  if (!applies<MatrixUnit>(task.canonical(), device)) return proposals;
  for (const staged_parameters& p : staged_proposals(task.canonical(), device, MatrixUnit)) {
    proposals.push_back(core::members_of(p));
  }
  return proposals;
}

template <bool MatrixUnit>
std::optional<core::recipe> design_specialised(const problem& task, const core::device_info& device,
                                               const core::parameters& values) {
  const form& f = task.canonical();
  if (!applies<MatrixUnit>(f, device)) return std::nullopt;
  const auto p = core::from_members<staged_parameters>(values);
  const auto shape = staged_shape(p.blocks_per_sm > 0 ? partial_products(f) : f, device, p, MatrixUnit);
  if (!shape) return std::nullopt;
  return staged_recipe(f, device, *shape,
                       core::specialisation{"cuda/gemm/staged.cuh", "gemm_staged", f.type, "gemm_shape",
                                            core::members_of(*shape), registers_needed(*shape, f.element_bytes())},
                       p.blocks_per_sm);
}

std::vector<core::parameters> propose_tiled(const core::problem& /*task*/, const core::device_info& /*device*/) {
  std::vector<core::parameters> proposals;
  for (const int size : kernels::general_sizes) {
    for (const int blocks_per_sm : {0, 4}) proposals.push_back({size, blocks_per_sm});
  }
  return proposals;
}

std::optional<core::recipe> design_tiled(const problem& task, const core::device_info& device,
                                         const core::parameters& values) {
  const form& f = task.canonical();
  const int size = values[0];
  const int blocks_per_sm = values[1];
  if (f.is_trivial() || f.by_pointers || std::ranges::count(kernels::general_sizes, size) == 0 || blocks_per_sm > 32)
    return std::nullopt;
  const kernels::instance kernel = core::with_real_type(f.type, [&]<class T>(T) {
    return kernels::gemm_instances<T>::tiled(size, runs_along_k(f.a), runs_along_k(f.b));
  });
  return staged_recipe(f, device, kernels::general_shape(size, runs_along_k(f.a), runs_along_k(f.b)), kernel,
                       blocks_per_sm);
}

template <bool MatrixUnit>
core::solver specialised_solver(std::string_view name) {
  return {name,
          1,
          kernel_sort::specialised,
          staged_parameters::names(),
          core::downcasting(propose_specialised<MatrixUnit>),
          core::downcasting(design_specialised<MatrixUnit>)};
}

}  // namespace

core::solver staged_solver() { return specialised_solver<false>("staged"); }

core::solver mma_solver() { return specialised_solver<true>("mma"); }

core::solver tiled_solver() {
  return {"tiled", 1, kernel_sort::general, {"size", "blocks_per_sm"}, propose_tiled, core::downcasting(design_tiled)};
}

}  // namespace warpnest::ops::gemm
