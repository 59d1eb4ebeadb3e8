/// Runs and plans any operation from C, by matching the members of `wn_options` to the names in its descriptor.
#include "bindings/c/boundary.hpp"
#include "bindings/c/members.hpp"

namespace warpnest::c_api {
namespace {

#define WN_NAMED(name) std::pair(std::string_view(#name), &wn_options::name),
#define WN_NAMED_NUMBER(name) \
  std::pair(std::string_view(#name), +[](const wn_options& all) { return static_cast<index_t>(all.name); }),

/// The members of `wn_options` that only some operations take.
constexpr std::array factor_members{WN_FACTOR_MEMBERS(WN_NAMED)};
constexpr std::array view_members{WN_VIEW_MEMBERS(WN_NAMED)};
constexpr std::array number_members{WN_NUMBER_MEMBERS(WN_NAMED_NUMBER)};

/// Null if `wn_options` has no such member.
template <class Members>
const auto* find_member(const Members& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &Members::value_type::first);
  return found == members.end() ? nullptr : &found->second;
}

void refuse_foreign_members(const core::operation& op, const wn_options& options) {
  if (options.reserved != 0) core::refuse("the members of wn_options must be given by name, as in .alpha = wn_real(2)");
  const auto require = [&](std::string_view name, const auto& specs) {
    if (std::ranges::none_of(specs, [&](const auto& spec) { return spec.name == name; }))
      core::refuse("{} takes no {}", op.name, name);
  };
  for (const auto& [name, member] : factor_members) {
    const bool is_further = std::ranges::count(op.more_factors, name, &core::factor_spec::name) > 0;
    if (is_set(options.*member) && !is_further) require(name, op.factors);
  }
  for (const auto& [name, value] : number_members) {
    if (value(options) != 0 && (name != "by_pointers" || !op.operands.front().may_be_pointers))
      require(name, op.options);
  }
  for (const auto& [name, member] : view_members) {
    if (is_given(options.*member)) require(name, op.operands);
  }
}

/// `next(slot)` gives each operand that is not a member of the options.
detail::operand_list operands_of(const core::operation& op, const wn_options& options, view_reader& reader,
                                 const auto& next) {
  refuse_foreign_members(op, options);
  detail::operand_list all;
  for (const core::operand_spec& spec : op.operands) {
    const auto* member = find_member(view_members, spec.name);
    const std::span given =
        member != nullptr ? std::span(&(options.**member), is_given(options.**member) ? 1 : 0) : next(all.declared);
    std::array<detail::any_view, core::max_operands> views;
    for (std::size_t i = 0; i < given.size() && i < views.size(); ++i)
      views[i] = reader.read(given[i], options.by_pointers != 0);
    all.add(std::span(views).first(std::min(given.size(), views.size())));
    all.counts[all.declared - 1] = given.size();
  }
  return all;
}

/// The options of a run. It points into itself.
class erased_options {
 public:
  /// `as_arguments` has the operation's `more_factors`, unless they are members of `wn_options`.
  erased_options(const core::operation& op, dtype type, const wn_options& options,
                 std::span<const detail::any_scalar> as_arguments)
      : run{{}, {}, static_cast<cudaStream_t>(options.stream), options.workspace, as_arguments.data()} {
    const auto read = [&](const core::factor_spec& spec) {
      return erased(options.**find_member(factor_members, spec.name), type, spec.by_default);
    };
    for (const core::factor_spec& spec : op.factors) (&spec == op.factors.data() ? run.alpha : run.beta) = read(spec);
    if (!as_arguments.empty()) return;
    for (const core::factor_spec& spec : op.more_factors) members_.push_back(read(spec));
    run.more_factors = members_.data();
  }
  erased_options(const erased_options&) = delete;
  erased_options& operator=(const erased_options&) = delete;

  detail::any_options run;

 private:
  std::vector<detail::any_scalar> members_;
};

wn_options completed(const wn_context* context, const arguments& given, const wn_options* chosen) {
  wn_options options = chosen != nullptr ? *chosen : wn_options{};
  options.stream = stream_of(context, options.stream);
  if (given.first_factor == nullptr) return options;
  if (is_set(options.alpha)) core::refuse("{} takes no alpha", given.op.name);
  options.alpha = *given.first_factor;
  return options;
}

detail::request request_of(const arguments& given, const wn_options& options, view_reader& reader) {
  const auto* next = given.operands.begin();
  detail::request call{
      given.op,
      operands_of(given.op, options, reader, [&](auto /*slot*/) { return std::span<const wn_view>(*next++); }),
      {},
      given.constants,
      given.text};
  for (std::size_t i = 0; i < given.op.options.size(); ++i) {
    const auto* value = find_member(number_members, given.op.options[i].name);
    call.options[i] = value != nullptr && (*value)(options) != 0 ? (*value)(options) : given.op.options[i].by_default;
  }
  if (options.axis_mask < 0) call.options[0] = static_cast<unsigned>(options.axis_mask);  // Bit 31 is the last axis.
  std::ranges::copy(given.first_options, call.options.begin());
  return call;
}

/// Fills a run's unset options from those of its plan. Rejects a change to any option that is fixed at planning.
wn_options options_for_run(const wn_plan& plan, wn_options given) {
  const wn_options& planned = plan.planned;
  const auto too_late = [&](std::string_view name) {
    core::refuse("{}: {} is not what the plan was made with", plan.state->task().op().name, name);
  };
  for (const auto& [name, value] : number_members) {
    if (value(given) != 0 && value(given) != value(planned)) too_late(name);
  }
  if (given.pin != nullptr && given.pin != plan.pin) too_late("pin");
  if (given.no_vendor != 0 && planned.no_vendor == 0) too_late("no_vendor");
  // Any of these three gave the plan a mass term.
  if (is_set(given.h2) && !is_set(planned.h2) && !is_given(planned.mass) && !is_given(planned.h2_field)) too_late("h2");
  given.by_pointers = planned.by_pointers;
  if (given.stream == nullptr) given.stream = planned.stream;
  for (const auto& [name, member] : factor_members) {
    if (!is_set(given.*member)) given.*member = planned.*member;
  }
  return given;
}

void run(const wn_plan& plan, std::span<const wn_view> views, const wn_options& options) {
  const core::problem& task = plan.state->task();
  std::size_t taken = 0;
  view_reader reader;
  const detail::operand_list operands = operands_of(task.op(), options, reader, [&](std::size_t slot) {
    const std::size_t first = std::exchange(taken, taken + task.given().counts[slot]);
    return taken <= views.size() ? views.subspan(first, taken - first) : std::span<const wn_view>();
  });
  if (taken != views.size())
    core::refuse("{}: {} operands came, but the plan is for {}", task.op().title, views.size(), taken);
  const erased_options each(task.op(), task.given().factor_type(), options, plan.more_factors);
  plan.state->run(plan.state->bind(operands, each.run));
}

}  // namespace

void enqueue(const wn_context* context, const arguments& given, const wn_options* chosen) {
  const wn_options options = completed(context, given, chosen);
  if (options.pin != nullptr || options.no_vendor != 0)
    core::refuse("pin and no_vendor are for making a plan; for every call, make the context with no_vendor");
  view_reader reader;
  const detail::request call = request_of(given, options, reader);
  if (call.operands.size == 0) core::refuse("{}: no array came", given.op.title);
  const dtype factors =
      core::factor_type_of(call.operands.views[0].type, call.operands.views[call.operands.size - 1].type);
  detail::run(context_of(context), call, erased_options(given.op, factors, options, given.more_factors).run);
}

wn_plan* make_plan(const wn_context* context, const arguments& given, const wn_options* chosen) {
  if (chosen != nullptr && (chosen->stream != nullptr || chosen->workspace != nullptr))
    core::refuse("a plan keeps no stream and no workspace; give them to each wn_run");
  const wn_options options = completed(context, given, chosen);
  const plan_options planning{options.pin != nullptr ? options.pin : "", options.no_vendor == 0};
  view_reader reader;
  const core::shared_plan state = context_of(context).state().plan(request_of(given, options, reader), {}, planning);
  // This rejects an invalid scalar now, not at the first run.
  const erased_options checked(given.op, state->task().given().factor_type(), options, given.more_factors);
  return new wn_plan{state,
                     options,
                     planning.pin,
                     core::explain(state->report()),
                     {},
                     {},
                     {given.more_factors.begin(), given.more_factors.end()}};
}

}  // namespace warpnest::c_api

wn_status wn_run(const wn_plan* plan, const wn_view* views, int count, const wn_options* options) {
  using namespace warpnest::c_api;
  return guarded([&] {
    const wn_options given = options_for_run(required(plan, "the plan"), options != nullptr ? *options : wn_options{});
    run(*plan, list_of(views, count, "views"), given);
  });
}
