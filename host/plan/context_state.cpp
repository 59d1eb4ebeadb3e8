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
    if (each.data->type != type && call.operands.size > 0)
      fault(formatted("is {}, but the arrays are {}", name_of(each.data->type), name_of(type)));
  }
}

/// A request's key in the plan cache. The string is thread-local and reused, so that a cache hit allocates nothing.
const std::string& key_of(const detail::request& call, std::string_view pin) {
  constexpr std::size_t most_numbers = 4 + std::tuple_size_v<detail::option_list> + max_operands * (2 + 2 * max_rank);
  std::array<index_t, most_numbers> numbers;  // NOLINT(*-member-init): only what is written is read.
  index_t* next = numbers.data();
  const auto add = [&next](auto... values) { ((*next++ = static_cast<index_t>(values)), ...); };
  const detail::operand_list& operands = call.operands;
  add(reinterpret_cast<std::intptr_t>(&call.op), alignment_of(call.op, operands), call.constants.size(),
      call.text.size());
  for (std::size_t i = 0; i < call.op.options.size(); ++i) add(call.options[i].value);
  for (std::size_t i = 0; i < call.op.operands.size(); ++i) add(operands.counts[i]);
  for (const detail::any_view& view : std::span(operands.views).first(operands.size)) {
    const layout& shape = *view.shape;
    add(static_cast<int>(view.type) << 8 | shape.rank() << 1 | static_cast<int>(view.by_pointers));
    for (int axis = 0; axis < shape.rank(); ++axis) add(shape.extent(axis), shape.stride(axis));
  }
  thread_local std::string key;
  key.assign(reinterpret_cast<const char*>(numbers.data()), (next - numbers.data()) * sizeof(index_t));
  for (const constant_use& each : call.constants) key.append(bytes_of(each.axis)).append(each.data->structure);
  return key.append(call.text).append(pin);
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

shared_plan context_state::kept_plan(const detail::request& call,
                                     const std::function<std::shared_ptr<const problem>()>& make_problem,
                                     std::string_view pin) {
  check_constants(*runtime, call, call.operands.views[0].type);
  if (const plan_override::source* tuner = plan_override::current(); tuner != nullptr && pin.empty()) {
    if (shared_plan candidate = (*tuner)(*runtime, make_problem())) return candidate;
  }
  if (shared_plan found = kept.find(key_of(call, pin))) return found;
  const shared_plan made = plan(make_problem(), {.pin = std::string(pin)});
  return kept.add(key_of(call, pin), made);
}

}  // namespace warpnest::core
