/// The solvers that launch `gemm_staged`: compiled at run time for scalar FMAs or tensor cores, and precompiled.
#include <algorithm>
#include <cstring>

#include "host/ops/gemm/solvers.hpp"
#include "host/ops/gemm/solvers/staged/proposals.hpp"
#include "host/ops/gemm/solvers/staged/recipe.hpp"

namespace warpnest::ops::gemm {
namespace {

template <bool TensorCores>
bool applies(const form& f, const core::device_info& device) {
  const std::optional<core::arithmetic_unit> unit = tensor_unit(f.type);
  return !TensorCores || (unit && device.has(*unit) && (f.type != dtype::f32 || gains_by_widening(device)));
}

template <bool TensorCores>
std::optional<staged_grid> specialised_grid(const form& f, const core::device_info& device,
                                            const staged_parameters& p) {
  const auto shape = staged_shape(p.blocks_per_sm > 0 ? partial_products(f) : f, device, p, TensorCores);
  if (!shape) return std::nullopt;
  return grid_of(f, device, *shape,
                 core::specialisation{"cuda/gemm/staged.cuh", "gemm_staged", f.type, "gemm_shape",
                                      core::members_of(*shape), registers_needed(*shape, f.type), f.conjugated()},
                 p.blocks_per_sm);
}

template <bool TensorCores>
core::solver specialised_solver(std::string_view name) {
  using P = staged_parameters;
  constexpr int longest_tile = TensorCores ? 8 : 16;
  return core::tuned_solver<problem, P, staged_grid>{
      .name = name,
      .parameters = {{"group", &P::group, 1, 4096},
                     {"tile_m", &P::tile_m, 1, longest_tile},
                     {"tile_n", &P::tile_n, 1, longest_tile},
                     {"slices", &P::slices, 1, 512},
                     {"pad", &P::pad, 0, 1},
                     {"block_m", &P::block_m},
                     {"block_n", &P::block_n},
                     {"chunk", &P::chunk},
                     {"stages", &P::stages, 1, 8},
                     {"blocks_per_sm", &P::blocks_per_sm, 0, 32}},
      .propose =
          [](auto& f, auto& device) {
            return applies<TensorCores>(f, device) ? staged_proposals(f, device, TensorCores) : std::vector<P>{};
          },
      .is_legal = [](auto& f, auto& device,
                     auto& p) { return applies<TensorCores>(f, device) && is_legal_staged(f, p); },
      .shape = specialised_grid<TensorCores>,
      .recipe = staged_recipe,
      .counts = count_staged};
}

struct tiled_parameters {
  int size, blocks_per_sm;
};

std::vector<tiled_parameters> propose_tiled(const form& /*f*/, const core::device_info& /*device*/) {
  std::vector<tiled_parameters> proposals;
  for (const int size : kernels::general_sizes) {
    for (const int blocks_per_sm : {0, 4}) proposals.push_back({size, blocks_per_sm});
  }
  return proposals;
}

bool is_legal_tiled(const form& f, const core::device_info& /*device*/, const tiled_parameters& p) {
  return core::real_types::has(f.type) && !f.is_trivial() && !f.by_pointers &&
         std::ranges::count(kernels::general_sizes, p.size) > 0;
}

std::optional<staged_grid> tiled_grid(const form& f, const core::device_info& device, const tiled_parameters& p) {
  const kernels::instance kernel = core::real_types::dispatch(f.type, [&]<class T>(T) {
    return kernels::real_gemm_instances<T>::tiled(p.size, runs_along_k(f.a), runs_along_k(f.b));
  });
  return grid_of(f, device, kernels::general_shape(p.size, runs_along_k(f.a), runs_along_k(f.b)), kernel,
                 p.blocks_per_sm);
}

}  // namespace

core::solver staged_solver() { return specialised_solver<false>("staged"); }

core::solver mma_solver() { return specialised_solver<true>("mma"); }

core::solver tiled_solver() {
  using P = tiled_parameters;
  return core::tuned_solver<problem, P, staged_grid>{
      .name = "tiled",
      .sort = kernel_sort::general,
      .parameters = {{"size", &P::size}, {"blocks_per_sm", &P::blocks_per_sm, 0, 32}},
      .propose = propose_tiled,
      .is_legal = is_legal_tiled,
      .shape = tiled_grid,
      .recipe = staged_recipe,
      .counts = count_staged};
}

}  // namespace warpnest::ops::gemm
