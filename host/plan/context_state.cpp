#include "host/plan/context_state.hpp"

#include <cstdint>
#include <utility>

namespace warpnest::core {
namespace {

thread_local const plan_override::source* current_source = nullptr;

/// Rejects constant data that was moved from, or that does not match the context or the arrays' element type.
void check_constants(const runtime& rt, const detail::request& call, dtype type) {
  for (const constant_use& each : call.constants) {
    const auto fault = [&](std::string_view what) {
      const std::string number = call.constants.size() > 1 ? formatted(" {}", &each - call.constants.data()) : "";
      refuse("{}: {}{} {}", call.op.title, call.op.constants, number, what);
    };
    if (each.data == nullptr) fault("is empty, since it was moved from");
    const runtime& owner = *each.data->owner.state().runtime;
    if (rt.kind == context_kind::gpu && (owner.kind != rt.kind || owner.cuda.device() != rt.cuda.device()))
      fault(formatted("was not made for GPU {}", rt.cuda.device()));
    if (rt.kind == context_kind::gpu && owner.cuda.id() != rt.cuda.id() && !owner.cuda.is_alive())
      fault(formatted("was made before GPU {} was reset; make it again", rt.cuda.device()));
    if (rt.kind == context_kind::reference && !each.data->has_host_copy)
      fault("is in GPU memory, but the reference context works on host memory");
    if (each.data->type != dtype::byte && each.data->type != type && call.operands.size > 0)
      fault(formatted("is {}, but the arrays are {}", name_of(each.data->type), name_of(type)));
  }
}

/// A request's key in the plan cache. The string is thread-local and reused, so that a cache hit allocates nothing.
const std::string& key_of(const detail::request& call, one_call_terms terms) {
  constexpr std::size_t most_numbers = 5 + std::tuple_size_v<detail::option_list> + max_operands * (2 + 2 * max_rank);
  std::array<index_t, most_numbers> numbers;  // NOLINT(*-member-init): only what is written is read.
  index_t* next = numbers.data();
  const auto add = [&next](auto... values) { ((*next++ = static_cast<index_t>(values)), ...); };
  const detail::operand_list& operands = call.operands;
  add(reinterpret_cast<std::intptr_t>(&call.op), alignment_of(call.op, operands), call.constants.size(),
      call.text.size(), terms.has_own_workspace);
  for (std::size_t i = 0; i < call.op.options.size(); ++i) add(call.options[i].value);
  for (std::size_t i = 0; i < call.op.operands.size(); ++i) add(operands.counts[i]);
  for (const detail::any_view& view : std::span(operands.views).first(operands.size)) {
    const layout& shape = *view.shape;
    add(static_cast<int>(view.type) << 8 | shape.rank() << 2 | static_cast<int>(view.conjugated) << 1 |
        static_cast<int>(view.by_pointers));
    for (int axis = 0; axis < shape.rank(); ++axis) add(shape.extent(axis), shape.stride(axis));
  }
  thread_local std::string key;
  key.assign(reinterpret_cast<const char*>(numbers.data()), (next - numbers.data()) * sizeof(index_t));
  for (const constant_use& each : call.constants) key.append(bytes_of(each.axis)).append(each.data->structure);
  return key.append(call.text).append(terms.pin);
}

}  // namespace

plan_override::plan_override(source plans)
    : plans_(std::move(plans)), previous_(std::exchange(current_source, &plans_)) {}

plan_override::~plan_override() { current_source = previous_; }

const plan_override::source* plan_override::current() { return current_source; }

shared_plan context_state::plan(const detail::request& call, std::optional<detail::element_promise> elements,
                                const plan_options& options) const {
  specification given = specify(call, elements);
  check_constants(*runtime, call, given.type);
  return std::make_shared<const plan_state>(runtime, call.op.from_call(std::move(given), call), options,
                                            call.constants);
}

shared_plan context_state::kept_plan(const detail::request& call, const problem_maker& make_problem,
                                     one_call_terms terms) {
  check_constants(*runtime, call, call.operands.views[0].type);
  if (const plan_override::source* tuner = plan_override::current(); tuner != nullptr && terms.pin.empty()) {
    if (shared_plan candidate = (*tuner)(*runtime, make_problem(call))) return candidate;
  }
  if (shared_plan found = kept.find(key_of(call, terms))) return found;
  const std::string key = key_of(call, terms);
  if (shared_plan found = resized.find(key)) return found;

  std::shared_ptr<const problem> task = make_problem(call);
  const run_time_sizes sizes(call);
  if (sizes.places().empty() || !terms.pin.empty() || task->is_empty() || runtime->kind == context_kind::reference)
    return kept.add(key, plan(std::move(task), {.pin = std::string(terms.pin)}));
  const auto [family, is_new] = family_of(call, sizes, make_problem);
  const size_family* const shared = terms.has_own_workspace ? nullptr : family.get();
  return (is_new ? kept : resized).add(key, std::make_shared<const plan_state>(runtime, std::move(task), shared));
}

shared_plan context_state::kept_plan(const detail::request& call, one_call_terms terms) {
  return kept_plan(call, [](const detail::request& sized) { return sized.op.from_call(specify(sized), sized); }, terms);
}

std::pair<std::shared_ptr<const size_family>, bool> context_state::family_of(const detail::request& call,
                                                                             const run_time_sizes& sizes,
                                                                             const problem_maker& make_problem,
                                                                             index_t octave) try {
  resized_request sample(call);
  sizes.move(sample, within_octave::middle, octave);
  const std::string key = key_of(sample.call, {.pin = sizes.places()});
  if (auto found = families_.find(key)) return {std::move(found), false};

  const auto problem_at = [&](within_octave position) {
    sizes.move(sample, position, octave);
    return make_problem(sample.call);
  };
  const auto large = [&]() -> std::shared_ptr<const size_family> {
    sizes.move(sample, within_octave::middle, sizes.large_octave());
    if (key_of(sample.call, {.pin = sizes.places()}) == key) return nullptr;
    return family_of(call, sizes, make_problem, sizes.large_octave()).first;
  };
  const size_family::samples samples{problem_at(within_octave::lowest), problem_at(within_octave::middle),
                                     problem_at(within_octave::highest)};
  return {families_.add(key, std::make_shared<const size_family>(*runtime, samples, large)), true};
} catch (const error&) {
  return {};  // The call itself is valid, and is planned on its own.
}

void context_state::forget(const operation& op) {
  const auto is_of_op = [&](const plan_state& each) { return &each.task().op() == &op; };
  kept.drop_if(is_of_op);
  resized.drop_if(is_of_op);
  families_.drop_if([](const size_family& /*any*/) { return true; });
}

}  // namespace warpnest::core
