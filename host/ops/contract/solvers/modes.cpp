/// The solver that launches `contract_modes`, where the cheapest order is a chain of mode products.
#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "cuda/contract/modes_shape.hpp"
#include "host/model/launch_model.hpp"
#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::contract {
namespace {

using kernels::mode_axes;
using kernels::mode_step;
using kernels::modes_shape;
using kernels::per_mode;

/// `chained` does as well on shorter chains.
constexpr int least_steps = 4, most_extent = 32, most_pencils = 8;

struct modes_parameters {
  int warps;
};

struct chain {
  modes_shape shape;
  int batch;  ///< The loop that blocks divide.
};

/// Whether the loops other than the batch are short, and their offsets fit an int.
bool is_small(const form& f, int batch) {
  constexpr index_t most_stride = std::numeric_limits<int>::max() / (mode_axes * most_extent);
  const auto fits = [](index_t stride) { return std::abs(stride) <= most_stride; };
  return std::ranges::all_of(f.loops, [&](const loop& one) {
    return &one == &f.loops[batch] || (one.extent <= most_extent && std::ranges::all_of(one.stride, fits));
  });
}

/// Follows the largest factor of the first step through the order. Each step must replace one of its axes by way of a
/// matrix, or scale the result of such a step.
std::optional<chain> chain_of(const problem& task) {
  const form& f = task;
  const order& steps = task.cheapest();
  if (std::ssize(steps) < least_steps || f.is_trivial() || (f.type != dtype::f32 && f.type != dtype::f64))
    return std::nullopt;
  int tensor = std::ranges::max(steps[0].factors, {}, [&](int array) { return std::popcount(f.loops_of(array)); });
  std::vector<int> axes = f.by_pace(f.loops_of(tensor));
  if (axes.size() < 3 || axes.size() > 1 + mode_axes) return std::nullopt;
  const auto longest = std::ranges::max_element(axes, {}, [&](int i) { return f.loops[i].extent; });
  chain made{{.input = tensor}, *longest};
  axes.erase(longest);
  if (!f.loops[made.batch].is_kept() || !is_small(f, made.batch)) return std::nullopt;
  std::ranges::stable_sort(axes, {}, [&](int i) { return std::abs(f.loops[i].stride[tensor]); });

  const auto stride = [&](int i, int array) { return static_cast<int>(f.loops[i].stride[array]); };
  const auto along_axes = [&](int missing, const auto& of_loop) {
    per_mode all{missing, missing, missing};
    std::ranges::transform(axes, all.of, of_loop);
    return all;
  };
  const auto extents = [&] { return along_axes(1, [&](int i) { return static_cast<int>(f.loops[i].extent); }); };
  const auto strides = [&](int array) { return along_axes(0, [&](int i) { return stride(i, array); }); };
  modes_shape& s = made.shape;
  s.extent = extents();
  s.in_stride = strides(tensor);
  loop_set held = f.loops_of(tensor);
  for (const order_step& step : steps) {
    if (step.factors.size() != 2 || std::ranges::count(step.factors, tensor) == 0) return std::nullopt;
    const int other = step.factors[step.factors[0] == tensor ? 1 : 0];
    if (other >= kernels::contract_arrays) return std::nullopt;
    const loop_set summed = step.loops & ~step.kept, added = step.kept & ~held;
    if (summed == 0 && added == 0 && s.steps > 0 && s.step[s.steps - 1].scale == 0) {
      s.step[s.steps - 1].scale = other;
      s.step[s.steps - 1].scale_stride = strides(other);
    } else if (std::has_single_bit(summed) && (summed & held) != 0 && std::has_single_bit(added) &&
               (f.loops_of(other) & ~(summed | added | 1U << made.batch)) == 0) {
      const int from = std::countr_zero(summed), to = std::countr_zero(added);
      const auto axis = std::ranges::find(axes, from);
      *axis = to;
      s.step[s.steps++] = {static_cast<int>(axis - axes.begin()),
                           static_cast<int>(f.loops[from].extent),
                           extents(),
                           other,
                           stride(to, other),
                           stride(from, other)};
    } else {
      return std::nullopt;
    }
    tensor = step.result;
    held = step.kept;
  }
  s.out_stride = strides(0);
  return made;
}

std::span<const mode_step> steps_of(const modes_shape& s) { return std::span(s.step).first(s.steps); }

/// The shared-memory cycles of the first warp's accesses to one point of its pencils, in each step.
int access_cycles(const modes_shape& s, const mode_step& step, int element_bytes) {
  const int inner = per_mode::inner(step.axis), outer = per_mode::outer(step.axis), across = step.extent.of[inner];
  std::array<int, warp_lanes> offsets{};
  for (int lane = 0; lane < std::min(warp_lanes, step.extent.pencils(step.axis)); ++lane)
    offsets[lane] = (lane % across * s.pitch.of[inner] + lane / across * s.pitch.of[outer]) * element_bytes;
  return core::shared_access_cycles(offsets, element_bytes);
}

/// Makes room for the tensor at its largest, padded against bank conflicts, and then for the matrices.
void lay_out(modes_shape& s, int element_bytes) {
  per_mode most = s.extent, best{};
  for (const mode_step& step : steps_of(s))
    most.of[step.axis] = std::max(most.of[step.axis], step.extent.of[step.axis]);
  int fewest = std::numeric_limits<int>::max();
  for (const int line : {most.of[0], most.of[0] + 1}) {
    for (int gap = 0; gap < kernels::line_bytes / element_bytes; ++gap) {
      s.pitch = {1, line, line * most.of[1] + gap};
      int cycles = 0;
      for (const mode_step& step : steps_of(s)) cycles += access_cycles(s, step, element_bytes);
      if (cycles < fewest) std::tie(fewest, best) = std::pair(cycles, s.pitch);
    }
  }
  s.pitch = best;
  const int width = widest_access / element_bytes;
  s.shared_elements = round_up(best.of[2] * most.of[2], width);
  for (mode_step& step : std::span(s.step).first(s.steps)) {
    step.row_pitch = round_up(step.terms, width);
    step.matrix_at = std::exchange(s.shared_elements, s.shared_elements + step.row_pitch * step.extent.of[step.axis]);
  }
}

int pencils_of(const modes_shape& s, const mode_step& step) {
  return ceil_div(step.extent.pencils(step.axis), s.threads);
}

/// A thread holds its pencils, their sums, and two rows of the matrix.
int registers_needed(const modes_shape& s, dtype type) {
  int values = 0;
  for (const mode_step& step : steps_of(s)) values = std::max(values, (pencils_of(s, step) + 2) * (step.terms + 2));
  return round_up(values * core::registers_of(type) + 24, 8);
}

std::optional<chain> shape_of(const problem& task, const core::device_info& device, const modes_parameters& p) {
  const form& f = task;
  std::optional<chain> made = chain_of(task);
  if (!made) return std::nullopt;
  modes_shape& s = made->shape;
  s.threads = p.warps * warp_lanes;
  const int registers = registers_needed(s, f.type);
  const int pencils = std::ranges::max(
      steps_of(s) | std::views::transform([](const mode_step& step) { return step.extent.pencils(step.axis); }));
  if (registers > core::max_registers || pencils > most_pencils * s.threads || pencils <= s.threads - warp_lanes)
    return std::nullopt;
  lay_out(s, f.element_bytes());
  s.min_blocks = core::resident_blocks(device, {s.threads, registers, 0, s.shared_elements * f.element_bytes()});
  return s.min_blocks > 0 ? made : std::nullopt;
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const chain& found) {
  const modes_shape& s = found.shape;
  const double warps = 1.0 * s.threads / warp_lanes;
  core::block_counts all{.bytes = f.bytes() / static_cast<double>(f.loops[found.batch].extent),
                         .unit = core::unit_of(f.type),
                         .events = {{"contract.modes.block", 1}, {"contract.modes.step", warps * s.steps}}};
  for (const mode_step& step : steps_of(s)) {
    const int rows = step.extent.of[step.axis], pencils = pencils_of(s, step);
    all.products += 1.0 * s.threads * pencils * rows * step.terms;
    all.add("contract.modes.access", warps * pencils * (rows + step.terms));
    all.add("contract.modes.cycle", warps * (pencils * (rows + step.terms) * access_cycles(s, step, f.element_bytes()) +
                                             rows * step.terms * f.element_bytes() / 8.0));
  }
  all.add("contract.modes.fma", all.products / warp_lanes);
  // The cache lines that a warp's access touches, as it reads planes of the input and writes the last step's pencils.
  const mode_step& last = s.step[s.steps - 1];
  const auto lines = [&](int stride) { return std::clamp(std::abs(stride) * f.element_bytes() / 4.0, 1.0, 32.0); };
  all.add("contract.modes.cycle", 1.0 * s.extent.pencils(2) * s.extent.of[2] / warp_lanes * lines(s.in_stride.of[0]) +
                                      4.0 * last.extent.pencils(2) * last.extent.of[2] / warp_lanes *
                                          lines(s.out_stride.of[per_mode::inner(last.axis)]));
  return all;
}

core::recipe recipe_of(const problem& task, const core::device_info& /*device*/, const chain& found) {
  const form& f = task;
  const modes_shape& s = found.shape;
  core::recipe made{
      .launches = {{.source = core::specialisation{"cuda/contract/modes.cuh", "contract_modes", f.type, "modes_shape",
                                                   core::members_of(s), registers_needed(s, f.type)},
                    .threads = s.threads,
                    .shared_bytes = s.shared_elements * f.element_bytes(),
                    .pieces = f.loops[found.batch].extent,
                    .memory_bytes = f.bytes(),
                    .dependent_launch = true}}};
  made.order = spelt(f, task.cheapest());
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    made.enqueue = [f, batch = found.batch](std::span<const core::launch> launches, const core::call& args) {
      kernels::contract_modes_args<T> g{.alpha = core::typed<T>(args.alpha), .beta = core::typed<T>(args.beta)};
      for (int array = 0; array <= f.inputs; ++array) {
        g.data[array] = static_cast<T*>(args.data[f.operand_of(array)]);
        g.batch_stride[array] = f.loops[batch].stride[array];
      }
      launches[0](g, args.stream);
    };
  });
  return made;
}

}  // namespace

core::solver modes_solver() {
  using P = modes_parameters;
  return core::tuned_solver<problem, P, chain>{
      .name = "modes",
      .parameters = {{"warps", &P::warps, 1, 32}},
      .propose = [](auto& /*task*/, auto& /*device*/) { return std::vector<P>{{1}, {2}, {3}, {4}, {8}}; },
      .shape = shape_of,
      .recipe = recipe_of,
      .counts = counts_of};
}

}  // namespace warpnest::ops::contract
