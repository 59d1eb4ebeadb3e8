#include "host/ops/contract/solvers/staged/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "host/ops/contract/problem.hpp"

namespace warpnest::ops::contract {
namespace {

using kernels::contract_shape;
using kernels::contract_step;

/// The operand values that a thread loads for one term of its register tile.
int fragments_of(const contract_step& step) {
  int all = 0;
  for (int position = 1; position <= step.factors; ++position) {
    int values = 1;
    for (const kernels::step_loop& loop : std::span(step.loop, step.loops))
      values *= loop.summed == 0 && loop.pitch[position] != 0 ? loop.turns() : 1;
    all += values;
  }
  return all;
}

/// The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
int registers_needed(const contract_shape& s, dtype type) {
  int values = 0;
  for (const contract_step& step : std::span(s.step, s.steps))
    values = std::max(values, step.turns(false) + std::min(fragments_of(step), 16));
  const int addresses = s.stages > 1 ? 48 + 8 * s.inputs : 28 + 2 * s.inputs;
  return round_up(std::max(48, values * core::registers_of(type) + addresses), 8);
}

/// One warp's work in a step.
core::block_counts count_step(const form& f, const contract_step& step, double chunks) {
  const double sums = step.turns(false), terms = step.turns(true) * chunks;
  const int each = step.factors == 1 ? core::parts_in(f.type) : core::products_in(f.type);
  const double products = each * terms * (step.factors > 2 ? sums + (step.factors - 2) * std::sqrt(sums) : sums);
  core::block_counts all{
      .unit = core::unit_of(f.type),
      .products = products * warp_lanes,
      .events = {
          {core::part_of(f.type) == dtype::f64 ? "contract.staged.fma_f64" : "contract.staged.fma_f32", products},
          {"contract.staged.loop", 1.0 * step.loops},
          {"contract.staged.sum", sums},
          {"contract.staged.write_cycle", sums * bank_cycles(f, step, 0)}}};
  for (int position = 1; position <= step.factors; ++position) {
    const double reads = chunks * accesses_of(step, position);
    all.add("contract.staged.read", reads);
    all.add("contract.staged.read_cycle", reads * bank_cycles(f, step, position));
    all.add("contract.staged.conversion", core::is_narrow(f.type) ? reads : 0);
  }
  return all;
}

/// Short contiguous runs and large boxes lower the effective memory bandwidth, and pipelined reads raise it.
core::block_counts count_traffic(const form& f, const staged_layout& laid) {
  core::block_counts all;
  for (int array = 0; array <= f.inputs; ++array) {
    const double run = static_cast<double>(core::contiguous_run(laid.shape.array[array].staged, laid.operands[array])) *
                       f.element_bytes();
    const double shortest_run = array == 0 ? 70 : 40;  // The L2 cache merges shorter ones from neighbouring blocks.
    all.add(array == 0 ? "contract.staged.output_run" : "contract.staged.input_run",
            f.elements(array) * f.element_bytes() / std::max(run, shortest_run));
    if (array == 0 && run < core::sector_bytes)
      all.add("contract.staged.stored_part_of_sector", f.elements(array) * f.element_bytes() / run);
  }
  all.add(laid.shape.stages > 1 ? "contract.staged.pipelined_traffic" : "contract.staged.traffic");
  if (laid.shape.stages == 1)
    all.add("contract.staged.traffic_per_16_kib", laid.shared_elements * f.element_bytes() / 16384.0);
  return all;
}

/// The form whose output is one partial result of split-K: packed, with the axes in the output's order.
form partial_sums(form f) {
  index_t stride = 1;
  for (loop& one : f.loops) {
    if (one.is_kept()) one.stride[0] = std::exchange(stride, stride * one.extent);
  }
  return f;
}

std::optional<core::recipe> with_final_sum(core::recipe first, const form& f, const core::step_planner& plan_sum,
                                           index_t splits, index_t split_stride) {
  const form partial = partial_sums(f);
  std::vector<loop> loops{{splits, {0, split_stride}, "", 1}};
  core::step partials{std::move(first), {}};
  for (std::size_t i = 0; i < f.loops.size(); ++i) {
    if (f.loops[i].is_kept())
      loops.push_back({f.loops[i].extent, {f.loops[i].stride[0], partial.loops[i].stride[0]}, "", 1});
  }
  for (int input = 0; input < f.inputs; ++input) partials.operands.push_back({input});
  partials.operands.emplace_back();
  std::optional<core::recipe> last = plan_sum(problem(form(f.type, 1, f.alignment, loops)));
  if (!last) return std::nullopt;
  return core::in_sequence({partials, {std::move(*last), {{}, {f.inputs}}}}, f.type,
                           splits * split_stride * f.element_bytes());
}

/// The kernel's arguments that are the same for every call.
template <class T>
kernels::contract_staged_args<T> fixed_arguments(const form& f, const staged_layout& laid) {
  kernels::contract_staged_args<T> args{};
  for (int c = 0; c < laid.shape.cuts; ++c) {
    const loop& one = f.loops[laid.cut_loops[c]];
    const int piece = laid.shape.piece[c];
    args.cut[c] = {static_cast<unsigned>(ceil_div<index_t>(one.extent, piece)),
                   static_cast<int>((one.extent - 1) % piece + 1)};
    for (int array = 0; array <= f.inputs; ++array) args.cut[c].step[array] = piece * one.stride[array];
  }
  for (int array = 0; array <= f.inputs; ++array) std::ranges::copy(laid.operands[array].stride, args.stride[array]);
  return args;
}

form written(const form& f, const staged_parameters& p) { return p.waves > 0 ? partial_sums(f) : f; }

std::optional<staged_layout> layout_for(const form& f, const order& steps, const staged_parameters& p) {
  const std::optional<per_loop> box = choose_box(f, steps, p);
  const std::optional<blocking> chosen = box ? choose_lanes(f, steps, p, *box) : std::nullopt;
  return chosen ? lay_out(written(f, p), steps, *chosen, p.stages) : std::nullopt;
}

std::optional<staged_grid> grid_over(const form& f, std::optional<staged_layout> laid, const core::device_info& device,
                                     const staged_parameters& p) {
  if (!laid) return std::nullopt;

  contract_shape& shape = laid->shape;
  const int registers = registers_needed(shape, f.type);
  const int shared_bytes = laid->shared_elements * f.element_bytes();
  shape.min_blocks = core::resident_blocks(device, {shape.threads, registers, 0, shared_bytes});
  double tiles = 1, chunks = 1;
  for (int c = 0; c < shape.cuts; ++c)
    (c < shape.kept_cuts ? tiles : chunks) *=
        static_cast<double>(ceil_div<index_t>(f.loops[laid->cut_loops[c]].extent, shape.piece[c]));
  const double wanted_splits = std::max(1.0, std::floor(p.waves * shape.min_blocks * device.sm_count / tiles));
  const double chunks_each = std::ceil(chunks / wanted_splits);
  if (registers > core::max_registers || shape.min_blocks == 0 || std::max(tiles, chunks) > core::max_grid ||
      (p.stages > 1 && chunks == 1) || (p.waves > 0 && chunks_each == chunks)) {
    return std::nullopt;
  }
  return staged_grid{std::move(*laid), registers, static_cast<index_t>(tiles), static_cast<index_t>(chunks),
                     static_cast<index_t>(chunks_each)};
}

}  // namespace

std::optional<staged_grid> grid_of(const form& f, const order& steps, const core::device_info& device,
                                   const staged_parameters& p) {
  return grid_over(f, layout_for(f, steps, p), device, p);
}

core::block_counts count_staged(const form& f, const core::device_info& device, const staged_grid& grid) {
  const staged_layout& laid = grid.laid;
  const auto chunks = static_cast<double>(grid.chunks_each);
  const contract_shape& s = laid.shape;
  const double warps = static_cast<double>(s.threads) / warp_lanes;
  const int layers = s.step[s.steps - 1].layers();
  core::block_counts all{.events = {{"contract.staged.warp", warps},
                                    {"contract.staged.array_or_cut", warps * (s.inputs + s.cuts)},
                                    {"contract.staged.step", 1.0 * s.steps},
                                    {"contract.staged.layer_merge", std::log2(layers)}}};
  if (s.stages > 1) {
    all.add("contract.staged.pipeline_start");
    all.add("contract.staged.pipelined_chunk", warps * chunks);
    all.add("contract.staged.pipeline_wait", chunks / device.stages_in_flight(s.stages));
  } else {
    all.add("contract.staged.block");
    all.add("contract.staged.wait_per_16_kib", laid.shared_elements * f.element_bytes() / 16384.0);
  }
  for (int array = 0; array <= f.inputs; ++array)
    all.add(core::copy_cost(s.array[array].staged, laid.operands[array], s.threads, array > 0).counts(),
            array > 0 ? chunks : 1);
  const kernels::deep_box& output = s.array[0].staged;
  all.add("contract.staged.serial_store", ceil_div(output.volume(), output.width * s.threads));
  all.add("contract.staged.cached_sector", all.cached_bytes / core::sector_bytes);
  for (const contract_step& step : std::span(s.step, s.steps)) {
    all.add(count_step(f, step, chunks), ceil_div(step.places(), warp_lanes));
    // A thread computes its register tiles one after another, and waits for shared memory at each.
    all.add({.events = {{"contract.staged.serial_tile", 1}, {"contract.staged.serial_term", 1.0 * step.turns(true)}}},
            ceil_div(step.places(), s.threads));
  }
  all.add({.events = {{"contract.staged.layer_sum", 1}, {"contract.staged.layer_word", f.sum_bytes() / 4.0}}},
          (layers - 1.0) * s.array[0].staged.footprint / warp_lanes);
  return all;
}

std::optional<core::recipe> staged_recipe(const form& f, const staged_grid& grid, const core::step_planner& plan_sum) {
  const contract_shape& shape = grid.laid.shape;
  const index_t splits = ceil_div(grid.chunks, grid.chunks_each);
  const index_t split_stride = splits > 1 ? round_up<index_t>(static_cast<index_t>(f.outputs()), 4) : 0;
  core::recipe made{.aligned_operands = 0};
  for (int array = 0; array <= f.inputs; ++array) {
    const int needed = core::alignment_needed(shape.array[array].staged, 1, f.element_bytes());
    if (needed == f.element_bytes()) continue;
    made.alignment = std::max(made.alignment, needed);
    made.aligned_operands |= 1U << f.operand_of(array);
  }
  made.launches.push_back(
      {.source = core::specialisation{"cuda/contract/staged.cuh", "contract_staged", f.type, "contract_shape",
                                      core::members_of(shape), grid.registers, f.conjugated},
       .threads = shape.threads,
       .shared_bytes = grid.laid.shared_elements * f.element_bytes(),
       .pieces = grid.tiles * splits,
       .counts = count_traffic(f, grid.laid),
       .memory_bytes = f.bytes(),
       .dependent_launch = true});
  core::inexact_types::dispatch(f.type, [&]<class T>(T) {
    kernels::contract_staged_args<T> fixed = fixed_arguments<T>(splits > 1 ? partial_sums(f) : f, grid.laid);
    fixed.chunks = static_cast<unsigned>(grid.chunks);
    fixed.chunks_per_split = static_cast<unsigned>(grid.chunks_each);
    fixed.split_stride = split_stride;
    made.enqueue = [fixed, inputs = f.inputs](std::span<const core::launch> launches, const core::call& args) {
      kernels::contract_staged_args<T> g = fixed;
      for (int i = 0; i <= inputs; ++i) g.data[(i + 1) % (inputs + 1)] = static_cast<T*>(args.data[i]);
      g.alpha = core::typed<T>(args.alpha);
      g.beta = core::typed<T>(args.beta);
      launches[0](g, args.stream);
    };
  });
  return splits > 1 ? with_final_sum(std::move(made), f, plan_sum, splits, split_stride) : std::move(made);
}

core::resizer staged_resizer(const problem& task, const order& steps, const core::device_info& device,
                             const staged_parameters& p) {
  const auto compose = [laid = layout_for(task, steps, p), original = written(task, p), p](
                           const core::problem& other, const core::device_info& same,
                           const core::step_planner& plan_sum) {
    const form& f = static_cast<const problem&>(other);
    const std::optional<staged_grid> grid =
        laid && !f.is_trivial() ? grid_over(f, laid_over(*laid, original, written(f, p)), same, p) : std::nullopt;
    std::optional<core::recipe> made = grid ? staged_recipe(f, *grid, plan_sum) : std::nullopt;
    if (grid && made) made->launches.front().counts.add(count_staged(f, same, *grid));
    return made;
  };
  return core::with_same_steps(task, device, false, compose);
}

}  // namespace warpnest::ops::contract
