#include "tests/support/oracle.hpp"

#include <cmath>
#include <map>
#include <random>

#include "host/arrays/element_types.hpp"
#include "host/model/launch_model.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/parallel.hpp"
#include "tests/support/support.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

namespace core = wn::core;

constexpr index_t guard = 64;

/// One operand on the host, as a list of real numbers: two for each complex element. An input ends with its last
/// element, so that a sanitizer sees any overrun.
struct host_array {
  wn::dtype type;
  index_t origin;  ///< In whole elements.
  std::vector<std::byte> bytes;

  [[nodiscard]] int parts() const { return core::parts_in(type); }
  [[nodiscard]] index_t size() const { return std::ssize(bytes) / core::size_of(type) * parts(); }
  [[nodiscard]] double get(index_t i) const {
    return core::ordered_types::dispatch(core::part_of(type), [&]<class T>(T) {
      return wn::kernels::converted<double>(reinterpret_cast<const T*>(bytes.data())[i]);
    });
  }
  /// Integers take 77 for NaN, and a hundred times a fraction.
  void set(index_t i, double value) {
    if (!core::is_inexact(type)) value = std::isnan(value) ? 77 : value * (value == std::floor(value) ? 1 : 100);
    core::ordered_types::dispatch(core::part_of(type), [&]<class T>(T) {
      reinterpret_cast<T*>(bytes.data())[i] = wn::kernels::converted<T>(value);
    });
  }
};

using host_arrays = std::vector<host_array>;
using filler = std::function<double()>;

host_arrays make_arrays(const core::problem& task, const filler& input, const filler& output) {
  host_arrays arrays;
  for (const core::operand& operand : task.operands()) {
    const core::offset_range range = core::range_of(operand.shape);
    const int element = core::size_of(operand.type);
    const index_t margin = operand.is_output() ? guard : 0;
    const index_t origin = wn::kernels::round_up<index_t>(margin - range.begin, 8) + task.alignment() % 16 / element;
    const std::vector<index_t> indices = task.sample_indices(arrays.size());
    host_array& array = arrays.emplace_back(
        host_array{operand.type, origin, std::vector<std::byte>((origin + range.end + margin) * element)});
    for (index_t i = 0; i < array.size(); ++i) array.set(i, nan);
    std::size_t next = 0;
    for (const index_t offset : offsets_of(operand.shape)) {
      for (int part = 0; part < array.parts(); ++part) {
        array.set((origin + offset) * array.parts() + part, !indices.empty() ? static_cast<double>(indices[next++])
                                                            : operand.access == core::role::out ? output()
                                                                                                : input());
      }
    }
  }
  return arrays;
}

/// Each operand's pointers are in an order of their own, so that a kernel cannot get by with a stride.
std::vector<void*> shuffled_pointers(const core::problem& task, std::size_t operand, void* first) {
  std::vector<void*> pointers = wn::tuning::pointers_into(task.operands()[operand], first);
  std::ranges::shuffle(pointers, std::mt19937(operand));
  return pointers;
}

/// For complex arrays, a factor other than 0 and 1 gets an imaginary part too.
wn::detail::any_scalar host_scalar(const core::problem& task, double value) {
  return core::accumulator_types::dispatch(task.given().factor_type(), [&]<class T>(T) {
    if constexpr (wn::kernels::is_complex<T>) {
      if (value != 0 && value != 1) return wn::scalar<T>(value, 1 - value).erased();
    }
    return wn::scalar<T>(value).erased();
  });
}

host_arrays after_reference(const core::problem& task, host_arrays arrays, double alpha, double beta) {
  core::call args{{host_scalar(task, alpha), host_scalar(task, beta)}};
  const std::vector<core::constant_use> constants = task.sample_constants(wn::context::reference());
  args.constants = constants;
  std::vector<std::vector<void*>> pointers;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    args.data[i] = arrays[i].bytes.data() + arrays[i].origin * core::size_of(arrays[i].type);
    if (task.operands()[i].by_pointers)
      args.data[i] = static_cast<void*>(pointers.emplace_back(shuffled_pointers(task, i, args.data[i])).data());
  }
  task.run_reference(args);
  return arrays;
}

/// A complex element becomes the real sum of its parts' absolute values.
host_arrays absolute(host_arrays arrays) {
  for (host_array& array : arrays) {
    for (index_t i = 0; i < array.size(); i += array.parts()) {
      array.set(i, std::abs(array.get(i)) + (array.parts() == 2 ? std::abs(array.get(i + 1)) : 0));
      if (array.parts() == 2) array.set(i + 1, 0);
    }
  }
  return arrays;
}

/// Sets every element to the largest of any output.
host_arrays largest(const core::problem& task, host_arrays arrays) {
  double most = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (index_t j = 0; j < arrays[i].size() && task.operands()[i].is_output(); ++j)
      most = std::fmax(most, std::abs(arrays[i].get(j)));
  }
  for (host_array& array : arrays) {
    for (index_t j = 0; j < array.size(); ++j) array.set(j, most);
  }
  return arrays;
}

/// Puts a NaN in the middle of the largest input.
host_arrays with_one_nan(const core::problem& task, host_arrays arrays) {
  const std::vector<core::operand>& operands = task.operands();
  const auto spoilt = std::ranges::max_element(
      operands, {}, [](const core::operand& each) { return each.access == core::role::out ? -1 : each.shape.size(); });
  if (spoilt->access == core::role::out || spoilt->shape.size() == 0 || !core::is_inexact(spoilt->type)) return arrays;
  host_array& array = arrays[spoilt - operands.begin()];
  const index_t middle = array.origin + offsets_of(spoilt->shape)[spoilt->shape.size() / 2];
  for (int part = 0; part < array.parts(); ++part) array.set(middle * array.parts() + part, nan);
  return arrays;
}

host_arrays with_numbers_for_nan(const core::problem& task, host_arrays arrays) {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (index_t j = 0; j < arrays[i].size() && !task.operands()[i].is_output(); ++j) {
      if (std::isnan(arrays[i].get(j))) arrays[i].set(j, 8);
    }
  }
  return arrays;
}

struct run_style {
  double alpha, beta;
  bool scalars_on_device, captured;
  double error_factor;
  rounding measure;
};

class scenario {
 public:
  scenario(const wn::context& gpu, const core::problem& task, host_arrays before, run_style style)
      : task_(task),
        style_(style),
        before_(std::move(before)),
        expected_(after_reference(task, before_, style.alpha, style.beta)),
        if_finite_(style.measure.of_largest
                       ? after_reference(task, with_numbers_for_nan(task, before_), style.alpha, style.beta)
                       : expected_),
        magnitude_(style.error_factor == 0    ? expected_
                   : style.measure.of_largest ? largest(task, if_finite_)
                                              : after_reference(task, absolute(before_), 1, 0)),
        constants_(task.sample_constants(gpu)),
        scalars_(gpu, std::vector{host_scalar(task, style.alpha).bits, host_scalar(task, style.beta).bits}) {
    for (const host_array& array : before_) {
      const std::size_t i = device_.size();
      args_.data[i] = device_.emplace_back(gpu, array.bytes).data() + array.origin * core::size_of(array.type);
      if (task.operands()[i].by_pointers)
        args_.data[i] =
            static_cast<void*>(pointers_.emplace_back(gpu, shuffled_pointers(task, i, args_.data[i])).data());
    }
    args_.stream = stream_.get();
    args_.constants = constants_;
    args_.alpha = host_scalar(task, style.scalars_on_device ? 1 : style.alpha);
    args_.beta = host_scalar(task, style.scalars_on_device ? 1 : style.beta);
    if (style.scalars_on_device) {
      args_.alpha.pointer = scalars_.data();
      args_.beta.pointer = scalars_.data() + 1;
    }
  }

  /// The elements, of outputs, gaps and guards, that a plan leaves wrong.
  index_t wrong_elements(const core::plan_state& plan) {
    const auto& operands = task_.operands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].is_output()) device_[i].upload(before_[i].bytes);
    }
    if (style_.captured) {
      const auto graph = wn::tuning::capture(stream_.get(), [&] { plan.run(args_); });
      core::check(cudaGraphLaunch(graph.get(), stream_.get()), "launching a graph");
      core::check(cudaStreamSynchronize(stream_.get()), "running a graph");
    } else {
      plan.run(args_);
    }
    index_t wrong = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_output()) continue;
      const host_array result{operands[i].type, 0, device_[i].download()};
      for (index_t j = 0; j < result.size(); ++j) wrong += is_right(result.get(j), i, j) ? 0 : 1;
    }
    return wrong;
  }

 private:
  [[nodiscard]] bool is_right(double value, std::size_t operand, index_t element) const {
    if (std::isnan(value)) return std::isnan(expected_[operand].get(element));
    const double expected = if_finite_[operand].get(element);
    if (value == expected) return true;
    const wn::dtype type = expected_[operand].type;
    const double magnitude = std::abs(magnitude_[operand].get(element - element % core::parts_in(type)));
    const double of_sum = style_.error_factor * core::sum_epsilon(type) * magnitude;
    // Two sums that differ at all may round to adjacent 16-bit numbers. 2^-24 is the step between subnormal ones.
    const bool may_round_apart = core::is_narrow(type) && style_.error_factor > 0;
    return std::abs(value - expected) <=
           of_sum + (may_round_apart ? std::max(0x1p-24, core::traits_of(type).epsilon * std::abs(expected)) : 0);
  }

  const core::problem& task_;
  run_style style_;
  host_arrays before_, expected_;
  /// A transform may drop a NaN whose weight is zero by symmetry. The result must then hold for any number in its
  /// place.
  host_arrays if_finite_;
  host_arrays magnitude_;
  std::vector<core::constant_use> constants_;
  wn::buffer<std::array<std::uint64_t, 2>> scalars_;
  std::vector<wn::buffer<std::byte>> device_;
  std::vector<wn::buffer<void*>> pointers_;
  wn::tuning::cuda_owner<cudaStream_t> stream_ = wn::tuning::make_stream();
  core::call args_;
};

}  // namespace

std::vector<std::string> sample_of(std::vector<std::string> pins, const std::string& line) {
  const char* const every = std::getenv("WARPNEST_TEST_SAMPLE");
  if (every == nullptr) return pins;
  std::seed_seq seed(line.begin(), line.end());
  std::ranges::shuffle(pins, std::mt19937(seed));
  pins.resize(1 + (pins.size() - 1) / std::max(1UL, std::stoul(every)));
  return pins;
}

std::vector<index_t> offsets_of(const wn::layout& shape) {
  std::vector<index_t> offsets{0};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::vector<index_t> longer;
    for (const index_t offset : offsets) {
      for (index_t i = 0; i < shape.extent(axis); ++i) longer.push_back(offset + i * shape.stride(axis));
    }
    offsets = std::move(longer);
  }
  return offsets;
}

void check_candidates(const wn::context& gpu, const std::shared_ptr<const core::problem>& task,
                      const std::vector<std::string>& candidates, double error_factor, rounding measure) {
  INFO(task->key().line);
  REQUIRE(!candidates.empty());
  const std::vector<std::string> pins = sample_of(candidates, task->key().line);
  std::vector<std::shared_ptr<const core::plan_state>> plans(pins.size());
  wn::core::in_parallel(pins.size(), [&](std::size_t i) { plans[i] = gpu.state().plan(task, {.pin = pins[i]}); });
  check_plans(gpu, plans, error_factor, measure);
}

void check_plans(const wn::context& gpu, const std::vector<core::shared_plan>& plans, double error_factor,
                 rounding measure) {
  const core::problem& task = plans.at(0)->task();
  std::mt19937 generator(7);
  const auto real = [&] { return std::uniform_real_distribution<double>(-1, 1)(generator); };
  const auto integer = [&] { return std::uniform_int_distribution<int>(-4, 4)(generator); };
  const auto poison = [] { return nan; };
  scenario on_reals(gpu, task, make_arrays(task, real, poison), {1, 0, false, false, error_factor, measure});
  scenario on_one_nan(gpu, task, with_one_nan(task, make_arrays(task, real, real)),
                      {1, 0, false, false, error_factor, measure});
  scenario on_integers_in_a_graph(gpu, task, make_arrays(task, integer, integer),
                                  {2, -3, false, true, measure.on_integers ? error_factor : 0, measure});
  scenario with_zero_alpha(gpu, task, make_arrays(task, poison, integer), {0, 5, true, false, 0, measure});
  for (const core::shared_plan& plan : plans) {
    INFO(plan->report().kernel.name);
    CHECK(on_reals.wrong_elements(*plan) == 0);
    CHECK(on_one_nan.wrong_elements(*plan) == 0);
    CHECK(on_integers_in_a_graph.wrong_elements(*plan) == 0);
    CHECK(with_zero_alpha.wrong_elements(*plan) == 0);
  }
}

void check_with_those_of(const std::string& line, const std::string& larger, double error_factor) {
  const wn::context ctx = gpu();
  const core::device_info& device = ctx.state().runtime->device;
  const auto task = wn::ops::parse_problem(line);
  std::set<std::string> names = listed(ctx, line);
  for (const core::solution& each : core::ranked_solutions(*wn::ops::parse_problem(larger), device)) {
    if (core::assess(*task, device, *each.solver, each.values)) names.insert(each.name());
  }
  check_candidates(ctx, task, {names.begin(), names.end()}, error_factor);
}

void check_precompiled_and_favourites(const std::string& line, int of_each_kernel) {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(line);
  wn::tuning::trial data(ctx, *task);
  std::map<const wn::core::solver*, int> seen;
  for (const auto& each : wn::core::ranked_solutions(*task, ctx.state().runtime->device)) {
    if (++seen[each.solver] > of_each_kernel && each.solver->sort == wn::kernel_sort::specialised) continue;
    if (each.microseconds > 1e6) continue;  // Such as one thread for 2^31 terms.
    INFO(line << " with " << each.name());
    CHECK(data.check(data.runner(ctx.state().plan(task, {.pin = each.name()}))).empty());
  }
}

std::vector<core::shared_plan> plan_each_kernel(const wn::context& ctx, const std::string& line) {
  const auto task = wn::ops::parse_problem(line);
  std::set<const core::solver*> seen;
  std::vector<std::string> pins;
  for (const core::solution& each : core::ranked_solutions(*task, ctx.state().runtime->device)) {
    if (seen.insert(each.solver).second) pins.push_back(each.name());
  }
  std::vector<core::shared_plan> plans(pins.size());
  wn::core::in_parallel(pins.size(), [&](std::size_t i) { plans[i] = ctx.state().plan(task, {.pin = pins[i]}); });
  return plans;
}

void check_launch(const wn::context& ctx, const std::string& line, bool has_work_for_all) {
  const core::device_info& device = ctx.state().runtime->device;
  const wn::plan plan(ctx, line, {.allow_vendor = false});
  INFO(plan.explain());
  const wn::launch_report& launch = plan.report().launches.at(0);
  CHECK((launch.grid >= 1 && launch.grid <= core::max_grid));
  CHECK((launch.block % 32 == 0 && launch.block <= 1024));
  CHECK(launch.shared_bytes <= device.shared_bytes_per_block);
  CHECK(launch.blocks_per_sm >= 1);
  CHECK(launch.blocks_per_sm * launch.block <= device.threads_per_sm);
  CHECK(launch.blocks_per_sm * launch.block * launch.registers <= device.registers_per_sm);
  if (has_work_for_all) {
    CHECK(launch.grid >= device.sm_count);
    CHECK(launch.blocks_per_sm * launch.block >= 128);
  }
}

std::set<std::string> listed(const wn::context& ctx, const std::string& line) {
  std::set<std::string> names;
  for (const wn::candidate& each : wn::candidates(ctx, line)) names.insert(each.name);
  return names;
}

}  // namespace test
