#include "host/ops/update/fused/problem.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::ops::update {
namespace {

using kernels::fused_threads;

bool is_contiguous(const fused_problem& task, const core::device_info& /*device*/) {
  const fused_form& f = task.canonical();
  for (int array = 0; array < kernels::fused_arrays; ++array) {
    if (f.has(array) && f.places.stride[array][0] != 1) return false;
  }
  return f.places.loops == 1 && task.alignment() == widest_access;
}

core::block_counts fused_counts(const fused_form& f, int width, bool is_wide) {
  constexpr double warps = static_cast<double>(fused_threads) / warp_lanes;
  const double accesses = warps * f.transfers();
  return {.bytes = accesses * warp_lanes * width * core::size_of(f.type),
          .unit = core::unit_of(f.type),
          .products = 3.0 * fused_threads * width * (f.steps + (f.has(result_slot) ? 2 : 0)),
          .events = {{"update.fused.block", 1},
                     {is_wide ? "update.fused.access" : "update.fused.strided_access", accesses},
                     {"update.fused.element", warps * width * f.steps},
                     {"update.fused.division", accesses * (f.places.loops - 1)}}};
}

/// One block adds up the partial results of a grid.
template <class T>
void enqueue_finish(const core::launch& finish, unsigned blocks, void* result, const core::call& args) {
  const kernels::reduce_geometry geometry{.outer = {.count = 1},
                                          .inner = {.count = blocks, .slowest = {{0, 1}}},
                                          .lanes_log2 = kernels::reduce_threads_log2,
                                          .lanes_adjacent = 1,
                                          .tiles = 1,
                                          .splits = 1,
                                          .out = result};
  const kernels::sum_reducer<T> reducer{};
  finish.with_addresses({&geometry, static_cast<const void*>(&args.workspace), &reducer}, args.stream);
}

template <bool Wide>
core::recipe fused_recipe(const fused_problem& task, const core::device_info& device) {
  const fused_form& f = task.canonical();
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    using instances = kernels::fused_instances<T>;
    const int width = Wide ? widest_access / sizeof(T) : 1;
    const index_t pieces = std::max<index_t>(1, ceil_div<index_t>(f.count, index_t{fused_threads} * width));
    core::recipe made{.alignment = Wide ? widest_access : 1};
    made.launches.push_back({.source = Wide ? instances::wide(f.steps) : instances::plain(),
                             .threads = fused_threads,
                             .pieces = pieces,
                             .grid_stride = true,
                             .counts = fused_counts(f, width, Wide),
                             .memory_bytes = task.work().bytes,
                             .dependent_launch = true});
    if (f.has(result_slot)) {
      made.aligned_operands = (1U << f.operand[result_slot]) - 1;
      made.workspace_bytes =
          sizeof(T) * std::min<index_t>(pieces, device.sm_count * (device.threads_per_sm / fused_threads));
      made.launches.push_back({.source = instances::finish().code,
                               .threads = kernels::reduce_threads,
                               .pieces = 1,
                               .counts = {.events = {{"update.fused.finish", 1}}},
                               .memory_bytes = static_cast<double>(made.workspace_bytes),
                               .dependent_launch = true});
    }
    made.enqueue = [f](std::span<const core::launch> launches, const core::call& args) {
      const kernels::fused_args<T> bound = f.bind<T>(args);
      if constexpr (Wide) {
        launches[0](bound, args.stream);
      } else {
        launches[0].with_addresses({&bound, &f.places}, args.stream);
      }
      if (f.has(result_slot)) enqueue_finish<T>(launches[1], launches[0].grid, args.data[f.operand[result_slot]], args);
    };
    return made;
  });
}

}  // namespace

std::vector<core::solver> fused_solvers() {
  using solver = core::untuned_solver<fused_problem>;
  return {solver{.name = "wide", .sort = kernel_sort::general, .is_legal = is_contiguous, .recipe = fused_recipe<true>},
          solver{.name = "plain", .sort = kernel_sort::plain, .recipe = fused_recipe<false>}};
}

}  // namespace warpnest::ops::update
