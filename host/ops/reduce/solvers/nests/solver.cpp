/// The solvers that launch `reduce_nests`: when each of its variants applies, and which lanes and grids to try.
#include <algorithm>
#include <bit>

#include "host/ops/reduce/solvers/nests/recipe.hpp"

namespace warpnest::ops::reduce {
namespace {

using kernels::reduce_threads;

using schedule = std::optional<nests_kernel> (*)(const form&);

std::optional<nests_kernel> narrow(const form& f, const kernels::reduce_kernel& kernel) {
  if (f.segments || kernel.code.function == nullptr) return std::nullopt;
  return nests_kernel{
      kernel,
      {.outer = core::collapse(f.outer), .inner = core::collapse(f.inner), .lanes_adjacent = f.along_fast() ? 1 : 0},
      1};
}

std::optional<nests_kernel> strided(const form& f) { return narrow(f, f.code().strided); }

std::optional<nests_kernel> brief(const form& f) { return f.results() > 1 ? narrow(f, f.code().brief) : std::nullopt; }

std::optional<nests_kernel> pairs(const form& f) {
  return f.results() > 1 && f.length() <= 4 ? narrow(f, f.code().pairs) : std::nullopt;
}

/// Whether each loop's stride, modulo the vector width, is the same in every input. With `whole` it must be 0.
bool move_alike(const form& f, const core::loops& nest, int width, bool whole) {
  return std::ranges::all_of(nest, [&](const core::loop& one) {
    const index_t first = whole ? 0 : one.stride[1] % width;
    return std::all_of(&one.stride[1], &one.stride[1] + f.inputs(),
                       [&](index_t stride) { return (stride % width - first) % width == 0; });
  });
}

/// One contiguous row may be misaligned if all inputs are so alike. Several rows must each be whole, aligned vectors.
std::optional<nests_kernel> along(const form& f) {
  const kernels::reduce_kernel kernel = f.code().along;
  const int width = kernel.schedule.width;
  if (f.segments || kernel.code.function == nullptr || !core::starts_on_packs(f.inner, 1, f.inputs(), width))
    return std::nullopt;
  const bool one_row = f.inner.size() == 1;
  const int alignment = one_row && f.inputs() == 1 ? 1 : widest_access;
  if (f.alignment < alignment || !move_alike(f, f.outer, width, !one_row) || f.inner.front().extent < width ||
      (!one_row && f.inner.front().extent % width != 0)) {
    return std::nullopt;
  }
  return nests_kernel{kernel,
                      {.outer = core::collapse(f.outer),
                       .inner = core::collapse(f.inner, width),
                       .pack_step = f.inner.front().stride[0],
                       .peeled_length = one_row ? f.length() : 0,
                       .lanes_adjacent = 1},
                      alignment};
}

std::optional<nests_kernel> across(const form& f) {
  const kernels::reduce_kernel kernel = f.code().across;
  const int width = kernel.schedule.width;
  if (f.segments || kernel.code.function == nullptr || f.alignment < widest_access ||
      !core::starts_on_packs(f.outer, 1, f.inputs(), width) || f.outer.front().extent % width != 0 ||
      !move_alike(f, f.inner, width, true)) {
    return std::nullopt;
  }
  return nests_kernel{kernel,
                      {.outer = core::collapse(f.outer, width),
                       .inner = core::collapse(f.inner),
                       .pack_step = f.outer.front().stride[0],
                       .lanes_adjacent = 0},
                      widest_access};
}

int most_waves(const form& f) { return f.reproducible ? 1 : gives_index(f.op) ? 4 : 8; }

template <schedule Schedule>
std::vector<reduce_parameters> propose(const form& f, const core::device_info& device) {
  std::vector<reduce_parameters> proposals;
  const std::optional<nests_kernel> k = Schedule(f);
  if (!k || f.results() == 0) return proposals;
  const int resident =
      core::resident_blocks(device, {reduce_threads, k->kernel.code.registers, k->kernel.code.static_shared_bytes, 0});
  const auto results = static_cast<index_t>(std::bit_ceil(static_cast<std::size_t>(k->geometry.outer.count)));
  const index_t terms = k->geometry.inner.count;

  for (int lanes = 1; lanes <= reduce_threads; lanes *= 2) {
    // Skips choices that leave threads without terms or blocks without results, or whose loads are uncoalesced.
    const int slots = reduce_threads / lanes;
    const bool adjacent = k->geometry.lanes_adjacent != 0;
    const bool idle_lanes =
        lanes > 1 && lanes >= 2 * terms && (!adjacent || lanes < reduce_threads || terms <= warp_lanes);
    const bool idle_slots = slots > results && terms > reduce_threads;
    const bool scattered = adjacent
                               ? lanes < warp_lanes && k->steps(lanes) > 8
                               : slots < std::min<index_t>(k->kernel.schedule.across != 0 ? 16 : warp_lanes, results);
    if (idle_lanes || idle_slots || scattered) continue;
    proposals.push_back({lanes, 0});
    index_t last_splits = 1;
    for (const int blocks_per_sm : {1, 2, resident, 2 * resident, 4 * resident, 8 * resident}) {
      const index_t splits = k->splits(lanes, index_t{blocks_per_sm} * device.sm_count);
      // More blocks balance the load across SMs, but cost too much where each block's final reduction is slow.
      if (splits > last_splits && blocks_per_sm <= most_waves(f) * resident)
        proposals.push_back({lanes, blocks_per_sm});
      last_splits = std::max(last_splits, splits);
    }
  }
  return proposals;
}

template <schedule Schedule>
std::optional<nests_grid> shape_of(const form& f, const core::device_info& device, const reduce_parameters& p) {
  const std::optional<nests_kernel> kernel = Schedule(f);
  return kernel ? grid_of(device, *kernel, p) : std::nullopt;
}

std::optional<core::recipe> plain_recipe(const form& f, const core::device_info& device) {
  if (f.segments) return plain_segments_recipe(f);
  const std::optional<nests_grid> grid = shape_of<strided>(f, device, {1, 0});
  return grid ? std::optional(nests_recipe(f, device, *grid)) : std::nullopt;
}

template <schedule Schedule>
core::solver solver(std::string_view name) {
  using P = reduce_parameters;
  return core::tuned_solver<problem, P, nests_grid>{
      .name = name,
      .sort = kernel_sort::general,
      .parameters = {{"lanes", &P::lanes, 1, reduce_threads}, {"blocks_per_sm", &P::blocks_per_sm, 0, 64}},
      .propose = propose<Schedule>,
      .is_legal = [](const form& f, auto& /*device*/,
                     auto& p) { return !f.segments && std::has_single_bit<unsigned>(p.lanes); },
      .shape = shape_of<Schedule>,
      .recipe = nests_recipe};
}

}  // namespace

core::solver along_solver() { return solver<along>("along"); }
core::solver across_solver() { return solver<across>("across"); }
core::solver brief_solver() { return solver<brief>("brief"); }
core::solver pairs_solver() { return solver<pairs>("pairs"); }
core::solver strided_solver() { return solver<strided>("strided"); }

core::solver plain_solver() {
  return core::untuned_solver<problem>{.name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe};
}

}  // namespace warpnest::ops::reduce
