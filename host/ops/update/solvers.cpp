#include "cuda/update/args.hpp"
#include "host/ops/update/problem.hpp"

namespace warpnest::ops::update {
namespace {

using kernels::update_threads;

template <bool Wide>
int width_of(const problem& task) {
  return Wide ? widest_access / std::max(core::size_of(task.type()), core::size_of(task.y_type())) : 1;
}

index_t blocks_of(const kernels::loop_nest& packs, int width) {
  return std::max<index_t>(1, ceil_div<index_t>(packs.count, update_threads * kernels::update_unroll(width)));
}

/// Whether 16-byte vector accesses apply. Only a one-dimensional array may end in a partial vector.
bool has_whole_packs(const problem& task, const core::device_info& /*device*/) {
  const core::loops& nest = task.nest();
  const int width = width_of<true>(task);
  return width > 1 && task.alignment() == widest_access &&
         core::starts_on_packs(nest, 0, task.is_fill() ? 0 : 1, width) &&
         (nest.size() == 1 || nest.front().extent % width == 0);
}

template <bool Wide>
core::block_counts counts_of(const problem& task, const core::device_info& /*device*/) {
  const int width = width_of<Wide>(task);
  const kernels::loop_nest packs = core::collapse(task.nest(), width);
  const double warps = static_cast<double>(update_threads) / warp_lanes,
               accesses = warps * kernels::update_unroll(width);
  return {.bytes = task.work().bytes / static_cast<double>(blocks_of(packs, width)),
          .unit = core::unit_of(task.given().factor_type()),
          .products = task.is_fill() ? 0 : accesses * width * warp_lanes,
          .events = {{"update.block", 1},
                     {"update.warp", warps},
                     {"update.access", accesses},
                     {"update.element", accesses * width},
                     {"update.division", accesses * packs.divisions}}};
}

template <bool Wide>
core::recipe recipe_of(const problem& task, const core::device_info& /*device*/) {
  const int width = width_of<Wide>(task);
  const kernels::loop_nest packs = core::collapse(task.nest(), width);
  const int tail = task.nest().empty() ? 0 : static_cast<int>(task.nest().front().extent % width);
  core::recipe made{.alignment = Wide ? widest_access : 1};
  const kernels::instance kernel = core::number_types::dispatch(task.y_type(), [&]<class Y>(Y) {
    using instances = kernels::update_instances<Y>;
    return task.is_fill() ? instances::fill(Wide) : instances::axpby(task.type(), Wide);
  });
  made.launches.push_back({.source = kernel,
                           .threads = update_threads,
                           .pieces = blocks_of(packs, width),
                           .memory_bytes = task.work().bytes,
                           .dependent_launch = true});
  core::accumulator_types::dispatch(task.given().factor_type(), [&]<class Factor>(Factor) {
    made.enqueue = [packs, tail, conjugated = task.operands().front().conjugated, y = task.is_fill() ? 0 : 1](
                       std::span<const core::launch> launches, const core::call& args) {
      launches[0](kernels::update_args<Factor>{packs, tail, conjugated, args.data[0], args.data[y],
                                               core::typed<Factor>(args.alpha), core::typed<Factor>(args.beta)},
                  args.stream);
    };
  });
  return made;
}

}  // namespace

std::vector<core::solver> solvers() {
  using solver = core::untuned_solver<problem>;
  return {solver{.name = "wide",
                 .sort = kernel_sort::general,
                 .is_legal = has_whole_packs,
                 .recipe = recipe_of<true>,
                 .counts = counts_of<true>},
          solver{.name = "plain", .sort = kernel_sort::plain, .recipe = recipe_of<false>, .counts = counts_of<false>}};
}

}  // namespace warpnest::ops::update
