#include "host/ops/update/fused/problem.hpp"

#include "host/arrays/geometry.hpp"
#include "host/arrays/host_numbers.hpp"
#include "host/arrays/places.hpp"

namespace warpnest::ops::update {
namespace {

using kernels::factor_array, kernels::partner_array, kernels::weight_array, kernels::x_array, kernels::y_array;

fused_form fused_form_of(const core::specification& given) {
  fused_form f{given.type, given.operands.front().shape.size()};
  std::array<const layout*, kernels::fused_arrays> layouts{};
  for (int slot = 0, next = 0; slot <= result_slot; ++slot) {
    f.operand[slot] = given.counts[slot] > 0 ? next++ : fused_form::absent;
    if (slot < result_slot && f.has(slot)) layouts[slot] = &given.operands[f.operand[slot]].shape;
  }
  for (int step = 0; step < kernels::fused_steps; ++step) {
    if (f.has(x_array(step)) || f.has(factor_array(step)) || f.has(y_array(step))) f.steps = step + 1;
  }
  for (int step = 0; step < f.steps; ++step) {
    if (!f.has(x_array(step)) || !f.has(y_array(step))) refuse("update: step {} needs both an x and a y", step);
  }
  if (!f.has(result_slot) && (f.has(weight_array) || f.has(partner_array)))
    refuse("update: a {} came, but no place for the dot", f.has(weight_array) ? "weight" : "partner");
  if (const layout& last = given.operands.back().shape; f.has(result_slot) && last.size() != 1)
    refuse("update: result is {}, but must have one element", core::extents_text(last));
  f.places = core::places_of<kernels::fused_arrays>("update", *layouts[y_array(0)], layouts, false);
  return f;
}

/// Unlike the kernels, it passes results from step to step through memory.
template <class T>
void update_on_host(const fused_form& f, const core::call& args) {
  const kernels::fused_args<T> bound = f.bind<T>(args);
  std::vector<core::host_epilogue<T>> steps;
  steps.reserve(f.steps);
  for (int step = 0; step < f.steps; ++step) steps.emplace_back(bound.alpha[step], bound.beta[step]);
  long double dot = 0;
  for (index_t i = 0; i < f.count; ++i) {
    const auto at = [&](int array) { return bound.array[array] + f.places.offset(i, array); };
    const auto read = [&](int array) { return f.has(array) ? core::read_precisely(at(array)) : 1; };
    for (int step = 0; step < f.steps; ++step)
      steps[step].store(at(y_array(step)),
                        steps[step].reads_inputs() ? read(factor_array(step)) * read(x_array(step)) : 0);
    const int last = y_array(f.steps - 1);
    dot += read(weight_array) * read(f.has(partner_array) ? partner_array : last) * read(last);
  }
  if (f.has(result_slot)) core::store_at(args.data[f.operand[result_slot]], static_cast<T>(dot));
}

}  // namespace

fused_problem::fused_problem(core::specification given) : problem_with(std::move(given), fused_form_of) {
  given_.more_factors = 2 * static_cast<std::size_t>(form_.steps);
  const std::span vectors = std::span(given_.operands).first(operands().size() - (form_.has(result_slot) ? 1 : 0));
  for (core::operand& each : vectors) {
    for (std::size_t other = 0; other < vectors.size() && each.is_output(); ++other)
      each.in_place_of |= vectors[other].shape == each.shape ? 1U << other : 0;
  }
}

core::problem_key fused_problem::key() const {
  const fused_form& f = form_;
  std::vector<int> with_factor;
  for (int step = 0; step < f.steps; ++step) {
    if (f.has(factor_array(step))) with_factor.push_back(step);
  }
  std::string rest = f.steps > 1 ? formatted(" steps={}", f.steps) : "";
  if (!with_factor.empty()) rest += formatted(" factors={}", core::join(with_factor, ","));
  rest += formatted("{}{}{}", f.has(result_slot) ? " dot=1" : "", f.has(weight_array) ? " weight=1" : "",
                    f.has(partner_array) ? " partner=1" : "");

  std::vector<index_t> extents(f.places.loops), strides(f.places.loops);
  for (int level = 0; level < f.places.loops; ++level)
    extents.rbegin()[level] = std::min(f.places.extent[level].value, f.count);
  if (f.places.loops > 1) rest += formatted(" shape={}", core::join(extents, "x"));
  for (int array = 0; array < kernels::fused_arrays; ++array) {
    if (!f.has(array)) continue;
    for (int level = 0; level < f.places.loops; ++level) strides.rbegin()[level] = f.places.stride[array][level];
    rest += core::strides_word(formatted("{}_strides", op().operands[array].name), {extents, strides});
  }
  rest += core::alignment_word(alignment());
  return {formatted("{}{}{}", head(), f.places.loops > 1 ? "" : formatted(" n={}", f.count), rest),
          head() + rest,
          {core::octaves(f.count) / 2}};
}

/// Assumes that the arrays are all apart, as they are in the tuner and the benchmark.
core::least_work fused_problem::work() const {
  return {static_cast<double>(form_.count) * form_.transfers() * core::size_of(type()), 0, type()};
}

void fused_problem::run_reference(const core::call& args) const {
  core::real_types::dispatch(type(), [&]<class T>(T) { update_on_host<T>(form_, args); });
}

void fused_problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  kernels::fused_expectation to{.epsilon = core::sum_epsilon(type())};
  std::ranges::copy(outputs, to.of);
  core::real_types::dispatch(type(), [&]<class T>(T) {
    const kernels::fused_args<T> bound = form_.bind<T>(args);
    core::launch_over(kernels::fused_instances<T>::expected(), 1, kernels::fused_threads)
        .with_addresses({&bound, &form_.places, &to}, args.stream);
  });
}

}  // namespace warpnest::ops::update
