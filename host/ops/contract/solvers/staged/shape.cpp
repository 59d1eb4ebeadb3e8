#include "host/ops/contract/solvers/staged/shape.hpp"

#include <algorithm>
#include <map>

#include "host/model/launch_model.hpp"

namespace warpnest::ops::contract {
namespace {

using kernels::contract_arrays;
using kernels::contract_step;
using kernels::deep_box;

/// The size of an array's elements in shared memory, where results are accumulators.
int held_bytes(const form& f, int array) {
  return array > 0 && array < contract_arrays ? f.element_bytes() : f.sum_bytes();
}

/// An operand or an intermediate result, in shared memory.
struct held_array {
  std::vector<int> loops;  ///< The loop that each axis stands for.
  core::deep_boxed_array source;
  deep_box box;

  [[nodiscard]] int pitch(int loop) const {
    const auto found = std::ranges::find(loops, loop);
    return found == loops.end() ? 0 : box.pitch[found - loops.begin()];
  }
  [[nodiscard]] int span() const {
    int last = 0;
    for (int axis = 0; axis < deep_box::axes; ++axis) last += (box.extent[axis] - 1) * box.pitch[axis];
    return last + 1;
  }
};

class shape_builder {
 public:
  shape_builder(const form& f, const order& steps, const blocking& chosen, int stages)
      : form_(f), steps_(steps), chosen_(chosen), width_(widest_access / f.element_bytes()) {
    made_.shape = {
        .threads = chosen.threads, .inputs = f.inputs, .steps = static_cast<int>(steps.size()), .stages = stages};
    made_.box = chosen.box;
    for (int input = 1; input <= f.inputs; ++input) hold(input);
    for (const order_step& step : steps) hold(step.result);
  }

  std::optional<staged_layout> finish() {
    if (!list_cuts()) return std::nullopt;
    for (std::size_t s = 0; s < steps_.size(); ++s) arrange_threads(s);
    for (auto& [array, held] : arrays_) pad(array, held);
    for (int array = 0; array <= form_.inputs; ++array) finish_operand(array);
    for (std::size_t s = 0; s < steps_.size(); ++s) made_.shape.step[s] = described(s);
    place_arrays();
    return made_;
  }

 private:
  void hold(int array) {
    held_array& held = arrays_[array];
    held.source = {.element_bytes = form_.element_bytes(), .alignment = form_.alignment};
    held.source.extent.fill(1);
    held.source.box_extent.fill(1);
    index_t packed = 1;
    for (const int i : form_.by_pace(axes_of(form_, steps_, array))) {
      const index_t stride =
          array < contract_arrays ? form_.loops[i].stride[array] : std::exchange(packed, packed * chosen_.box[i]);
      if (chosen_.box[i] == 1) {
        held.source.other_strides |= stride;
        continue;
      }
      held.source.extent[held.loops.size()] = form_.loops[i].extent;
      held.source.stride[held.loops.size()] = stride;
      held.source.box_extent[held.loops.size()] = chosen_.box[i];
      held.loops.push_back(i);
    }
    held.box = core::dense_box(held.source);
  }

  /// Lists the tiled loops, so that consecutive blocks reuse the largest operand's box or else take adjacent boxes.
  bool list_cuts() {
    int largest = 0;
    for (int array = 1; array <= form_.inputs; ++array)
      largest = form_.elements(array) >= form_.elements(largest) ? array : largest;
    std::vector<int>& cuts = made_.cut_loops;
    for (const int i : form_.by_pace(form_.all())) {
      if (chosen_.box[i] < form_.loops[i].extent) cuts.push_back(i);
    }
    std::ranges::stable_sort(
        cuts, {}, [&](int i) { return std::pair(!form_.loops[i].is_kept(), form_.loops[i].stride[largest] != 0); });
    finish_short_runs_early(cuts);
    if (std::ssize(cuts) > kernels::most_cuts) return false;
    for (const int i : cuts) {
      made_.shape.kept_cuts += form_.loops[i].is_kept() ? 1 : 0;
      made_.shape.piece[made_.shape.cuts++] = chosen_.box[i];
    }
    return true;
  }

  /// Memory takes writes in units of 64 bytes. If the L2 cache evicts part of one before another block writes the rest,
  /// the unit is read and written again. So the loop that continues a shorter run of the output is at least second.
  void finish_short_runs_early(std::vector<int>& cuts) const {
    const held_array& output = arrays_.at(0);
    const index_t run = core::contiguous_run(output.box, output.source);
    const auto next = std::ranges::find(cuts, run, [&](int i) { return chosen_.box[i] * form_.loops[i].stride[0]; });
    if (run * form_.element_bytes() < 64 && next != cuts.end() && next != cuts.begin())
      std::rotate(cuts.begin() + 1, next, next + 1);
  }

  /// A loop's position in `cut_loops` plus 1 if its last piece may be partial, or else 0. A long loop is always treated
  /// as partial, so that one compiled kernel serves every batch count.
  [[nodiscard]] int short_cut(int i) const {
    const index_t extent = form_.loops[i].extent;
    if (chosen_.box[i] == 1 || chosen_.box[i] == extent || (extent % chosen_.box[i] == 0 && extent <= 1024)) return 0;
    return 1 + static_cast<int>(std::ranges::find(made_.cut_loops, i) - made_.cut_loops.begin());
  }

  /// An odd number of 16-byte vectors, so that the layers of partial sums start in different banks.
  [[nodiscard]] int layer_pitch() const { return round_up(arrays_.at(0).span(), width_) | width_; }

  [[nodiscard]] contract_step described(std::size_t s) const {
    const order_step& step = steps_[s];
    contract_step out{.factors = static_cast<int>(step.factors.size()), .array = {step.result}};
    std::ranges::copy(factor_order_[s], out.array + 1);
    int layers = 1;
    for (const int i : thread_order_[s]) {
      kernels::step_loop& loop = out.loop[out.loops++];
      loop = {chosen_.box[i], contains(step.kept, i) ? 0 : 1, chosen_.lanes[s][i]};
      for (int k = 0; k <= out.factors; ++k) loop.pitch[k] = arrays_.at(out.array[k]).pitch(i);
      if (loop.summed == 0) continue;
      if (std::count(loop.pitch + 1, loop.pitch + 1 + out.factors, 0) > 0) loop.guard = short_cut(i);
      if (loop.lanes > 1) loop.pitch[0] = std::exchange(layers, layers * loop.lanes) * layer_pitch();
    }
    out.rounds = ceil_div(out.places(), chosen_.threads);
    return out;
  }

  /// Orders the threads like whichever array gives the fewest bank conflicts. Padding later removes the worst.
  void arrange_threads(std::size_t s) {
    const order_step& step = steps_[s];
    std::vector<int> loops = form_.by_pace(step.loops);
    std::erase_if(loops, [&](int i) { return chosen_.box[i] == 1; });
    // The factors that vary least across a register tile go first, so that its accumulators reuse their product.
    std::ranges::stable_sort(factor_order_.emplace_back(step.factors), {}, [&](int array) {
      int loads = 1;
      for (const int i : arrays_[array].loops)
        loads *= contains(step.kept, i) ? ceil_div(chosen_.box[i], chosen_.lanes[s][i]) : 1;
      return loads;
    });
    std::vector<int> best;
    int fewest = 0;
    thread_order_.emplace_back();
    for (std::size_t k = 0; k <= step.factors.size(); ++k) {
      const held_array& leader = arrays_[k < step.factors.size() ? step.factors[k] : step.result];
      thread_order_[s] = loops;
      std::ranges::stable_sort(thread_order_[s], {},
                               [&](int i) { return std::pair(leader.pitch(i) == 0, leader.pitch(i)); });
      const contract_step tried = described(s);
      int cycles = 0;
      for (int position = 0; position <= tried.factors; ++position) {
        const int each = bank_cycles(form_, tried, position);
        cycles += accesses_of(tried, position) * (each + 7 * std::min(each, core::registers_of(form_.type)));
      }
      if (k == 0 || cycles < fewest) {
        fewest = cycles;
        best = thread_order_[s];
      }
    }
    thread_order_[s] = best;
  }

  /// The cycles of shared memory that the steps lose to an array's bank conflicts.
  [[nodiscard]] int conflict_cycles(int array) const {
    int cycles = 0;
    for (std::size_t s = 0; s < steps_.size(); ++s) {
      if (steps_[s].result != array && std::ranges::count(steps_[s].factors, array) == 0) continue;
      const contract_step step = described(s);
      const int position = static_cast<int>(std::ranges::find(step.array, array) - step.array);
      cycles += ceil_div(step.places(), warp_lanes) * accesses_of(step, position) *
                std::max(0, bank_cycles(form_, step, position) - core::registers_of(form_.type));
    }
    return cycles;
  }

  void pad(int array, held_array& held) {
    const auto conflicts = [&] { return conflict_cycles(array); };
    if (array >= contract_arrays) {
      if (conflicts() == 0) return;
      core::pad_against_conflicts(held.box, core::padding_unit(held.box, form_.sum_bytes()), form_.sum_bytes(),
                                  conflicts);
      const std::pair wide(conflicts(), held.box);
      core::pad_against_conflicts(held.box, 1, form_.sum_bytes(), conflicts);
      if (wide.first <= conflicts()) held.box = wide.second;
      return;
    }
    const bool may_shift = array == 0 ? described(steps_.size() - 1).layers() == 1 : made_.shape.stages == 1;
    core::pad_and_widen(held.box, held.source, chosen_.threads, array != 0, may_shift, conflicts);
  }

  void finish_operand(int array) {
    held_array& held = arrays_[array];
    held.box.footprint = array == 0 ? layer_pitch() : held.span();
    kernels::staged_array& staged = made_.shape.array[array];
    for (std::size_t axis = 0; axis < held.loops.size(); ++axis) staged.cut[axis] = short_cut(held.loops[axis]);
    if (std::ranges::count(staged.cut, 0) == deep_box::axes) held.box.edge_width = 0;
    staged.staged = held.box;
    made_.operands.push_back(held.source);
    made_.axis_loops.push_back(held.loops);
  }

  void place_arrays() {
    kernels::contract_shape& shape = made_.shape;
    arena room;
    const auto place = [&](int array, int layers) {
      // Copies are slower when a box does not start on a 128-byte boundary of shared memory.
      const int row = kernels::line_bytes / form_.element_bytes();
      const held_array& held = arrays_[array];
      const int elements = (layers - 1) * layer_pitch() + held.span() + (held.box.shifted != 0 ? row : width_ * 2);
      const int widening = held_bytes(form_, array) / form_.element_bytes();
      shape.base[array] = static_cast<int>(room.place(array, index_t{widening} * round_up(elements, row)) / widening);
    };
    for (int input = 1; input <= form_.inputs; ++input) place(input, 1);
    shape.stage_elements = static_cast<int>(room.size());
    for (std::size_t s = 0; s < steps_.size(); ++s) {
      if (shape.step[s].rounds == 1) room.release(steps_[s].factors);
      place(steps_[s].result, shape.step[s].layers());
      room.release(steps_[s].factors);
    }
    made_.shared_elements = std::max(static_cast<int>(room.size()), shape.stages * shape.stage_elements);
  }

  const form& form_;
  const order& steps_;
  const blocking& chosen_;
  int width_;
  std::map<int, held_array> arrays_;
  std::vector<std::vector<int>> thread_order_, factor_order_;  ///< For each step.
  staged_layout made_{};
};

/// Whether the kernel's tiling of a loop holds for another extent.
bool covers(const staged_layout& laid, int loop_number, index_t extent) {
  const int piece = laid.box[loop_number];
  const auto cut = std::ranges::find(laid.cut_loops, loop_number);
  if (cut == laid.cut_loops.end()) return extent == piece;
  const auto checks_bounds = [number = 1 + (cut - laid.cut_loops.begin())](const kernels::staged_array& each) {
    return std::ranges::count(each.cut, number) > 0;
  };
  return extent % piece == 0 || std::ranges::any_of(laid.shape.array, checks_bounds);
}

/// Whether a box's copies may be as wide as they are, and may take it for contiguous if they do.
bool copies_suit(const deep_box& box, const core::deep_boxed_array& array) {
  deep_box allowed = box;
  core::set_widths(allowed, array);
  return (box.packed == 0 || core::contiguous_run(box, array) == box.volume()) &&
         (box.shifted != 0 || box.width <= allowed.width) && box.edge_width <= allowed.edge_width;
}

}  // namespace

std::optional<staged_layout> laid_over(staged_layout laid, const form& original, const form& other) {
  if (other.type != original.type || other.inputs != original.inputs || other.loops.size() != original.loops.size())
    return std::nullopt;
  for (int i = 0; i < std::ssize(other.loops); ++i) {
    if (!covers(laid, i, other.loops[i].extent)) return std::nullopt;
  }
  for (int array = 0; array <= other.inputs; ++array) {
    core::deep_boxed_array& source = laid.operands[array];
    source.alignment = other.alignment;
    source.other_strides = 0;
    for (std::size_t i = 0; i < other.loops.size(); ++i) {
      const index_t stride = other.loops[i].stride[array];
      if ((stride == 0) != (original.loops[i].stride[array] == 0)) return std::nullopt;
      if (laid.box[i] == 1) source.other_strides |= stride;
    }
    for (std::size_t axis = 0; axis < laid.axis_loops[array].size(); ++axis) {
      const loop& one = other.loops[laid.axis_loops[array][axis]];
      source.extent[axis] = one.extent;
      source.stride[axis] = one.stride[array];
    }
    if (!copies_suit(laid.shape.array[array].staged, source)) return std::nullopt;
  }
  return laid;
}

std::optional<staged_layout> lay_out(const form& f, const order& steps, const blocking& chosen, int stages) {
  if (std::ssize(steps) > kernels::most_steps) return std::nullopt;
  return shape_builder(f, steps, chosen, stages).finish();
}

int accesses_of(const contract_step& step, int position) {
  int product = 1;
  for (const kernels::step_loop& loop : std::span(step.loop, step.loops))
    product *= loop.pitch[position] != 0 && (position > 0 || loop.summed == 0) ? loop.turns() : 1;
  return product;
}

int bank_cycles(const form& f, const contract_step& step, int position) {
  const int element_bytes = held_bytes(f, step.array[position]);
  std::array<int, warp_lanes> offsets{};
  int known = 1;  // The threads whose offsets are set so far.
  for (const kernels::step_loop& loop : std::span(step.loop, step.loops)) {
    const int more = std::min(warp_lanes, known * loop.lanes);
    for (int thread = known; thread < more; ++thread)
      offsets[thread] = offsets[thread - known] + loop.pitch[position] * element_bytes;
    known = more;
  }
  return core::shared_access_cycles(offsets, element_bytes);
}

}  // namespace warpnest::ops::contract
