/// Runs and plans any operation from Python. The arguments come in the order of the operation's descriptor.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/arguments.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/operations.hpp"
#include "host/support/capture.hpp"

namespace warpnest::python {
namespace {

using core::refuse;

struct named_operation {
  const core::operation* op;
};

/// By its name in a problem line, and its variant or its distinctive key.
named_operation find_operation(std::string_view name, std::string_view variant) {
  for (const core::operation* op : ops::operations()) {
    if (op->name == name && (op->variant.empty() ? op->distinctive_key : op->variant) == variant) return {op};
  }
  refuse("there is no operation {} {}", name, variant);
}

/// One call, from its arguments to its results.
class invocation {
 public:
  invocation(const core::operation& op, nb::handle given_context)
      : op_(op), request_{op, {}}, arrays_(op.title, read_context(given_context)) {}

  void read_inputs(const nb::tuple& operands) {
    for (std::size_t& slot = request_.operands.declared; op_.operands[slot].access == core::role::in; ++slot)
      read_operand(op_.operands[slot], operands[slot]);
    if (request_.operands.declared > 0 && request_.operands.size == 0) refuse("{}: no array came", op_.title);
  }

  void read_options(const nb::tuple& options, const nb::tuple& constants, std::string_view text) {
    request_.text = text;
    for (std::size_t i = 0; i < op_.options.size(); ++i)
      request_.options[i] = read_option(op_, op_.options[i], options[i]);
    for (const nb::handle each : constants) request_.constants.push_back(read_constant(op_, each));
  }

  /// An output of None is allocated, with `extents` or else those of the descriptor. An optional one is left out
  /// instead, and is never among the results.
  void read_outputs(const nb::tuple& operands, const std::optional<std::vector<index_t>>& extents) {
    for (std::size_t& slot = request_.operands.declared; slot < op_.operands.size(); ++slot) {
      const core::operand_spec& spec = op_.operands[slot];
      const nb::handle given = operands[slot];
      const bool is_optional = spec.least == 0 && spec.most == 1;
      if (given.is_none() && !is_optional && slot > 0 && spec.access == core::role::out) {
        allocate(spec, extents ? row_major(*extents) : core::result_layout(request_, spec));
        continue;
      }
      read_operand(spec, given);
      const bool is_wrapped = PyTuple_Check(given.ptr()) && nb::len(given) == 1;
      if (!is_optional) results_.push_back(is_wrapped ? nb::object(given[0]) : nb::borrow(given));
    }
  }

  void read_factors(const nb::tuple& factors) {
    const detail::operand_list& given = request_.operands;
    const dtype type = core::factor_type_of(given.views[0].type, given.views[given.size - 1].type);
    for (std::size_t i = 0; i < op_.factors.size(); ++i)
      (i == 0 ? run_.alpha : run_.beta) = read_factor(op_, op_.factors[i], factors[i], type, arrays_);
    if (op_.factors.size() > 1 && has_allocated_ && !core::is_host_zero(type, run_.beta))
      refuse("{}: beta scales the old values of out, but no out came", op_.title);
    for (std::size_t i = 0; i < op_.more_factors.size(); ++i) {
      const core::factor_spec& spec = op_.more_factors[i];
      const std::size_t at = op_.factors.size() + i;
      more_factors_.push_back(read_factor(
          op_, spec, at < factors.size() ? nb::object(factors[at]) : nb::int_(spec.by_default), type, arrays_));
    }
    run_.more_factors = more_factors_.data();
  }

  nb::object finish() {
    choose_context();
    if (only_plans()) return make_plan(), nb::none();
    run();
    arrays_.note_writes();
    if (const array& first = arrays_.first(); !first.from->has_streams) {
      if (first.device != host) wait_for_own_stream(first.device);
      for (nb::object& each : results_) each = first.from->self.attr("hand_over")(each);
    }
    return results_.size() == 1 ? results_.front() : nb::tuple(nb::cast(results_));
  }

 private:
  /// Returns `only_plans()`.
  bool read_context(nb::handle given) {
    if (given.is_none()) return false;
    const nb::object native = nb::getattr(given, "_native", nb::none());
    if (native.is_none() || (!nb::try_cast(native, ctx_) && !nb::try_cast(native, plan_))) {
      raise("ArgumentTypeError", core::formatted("{}: context is of type {}, but must be a warpnest.Context", op_.title,
                                                 nb::inst_name(given).c_str()));
    }
    if (plan_ != nullptr && plan_->ctx) ctx_ = &*plan_->ctx;
    return only_plans();
  }

  [[nodiscard]] bool only_plans() const { return plan_ != nullptr && plan_->state == nullptr; }

  void append(const detail::any_view& view) {
    detail::operand_list& all = request_.operands;
    all.views[all.size++] = view;
    ++all.counts[all.declared];
  }

  /// An operand of several arrays is a sequence, or one array whose first axis counts them.
  void read_operand(const core::operand_spec& spec, nb::handle given) {
    const bool is_output = spec.access != core::role::in;
    const bool is_out = spec.access == core::role::out && (spec.least > 0 || spec.most > 1);
    const auto read = [&](nb::handle object, int member) -> const array& {
      if (is_output) return arrays_.read_output(object, {is_out ? "out" : spec.name, member});
      const bool has_own_name = !spec.members.empty() && (member >= 0 || spec.most == 1);
      return arrays_.read(
          object, has_own_name ? argument_name{spec.members[std::max(member, 0)]} : argument_name{spec.name, member});
    };
    if (spec.most == 1) {
      if (spec.least > 0 || !given.is_none()) append(read(given, -1).view());
    } else if (is_sequence(given)) {
      const nb::tuple members(given);
      core::check_count(op_, spec, members.size());
      for (std::size_t i = 0; i < members.size(); ++i) append(read(members[i], static_cast<int>(i)).view());
    } else {
      append_slices(spec, read(given, -1));
    }
  }

  void append_slices(const core::operand_spec& spec, const array& stacked) {
    const index_t count = stacked.shape.rank() > 0 ? stacked.shape.extent(0) : 0;
    if (std::cmp_less(count, spec.least) || std::cmp_greater(count, spec.most)) {
      refuse("{}: {} is {}, but its first axis must count the {} components", op_.title, stacked.name.text(),
             core::extents_text(stacked.shape), spec.most);
    }
    for (index_t i = 0; i < count; ++i) append(arrays_.slice(stacked, i).view());
  }

  void choose_context() {
    arrays_.require_one_place();
    const array& first = arrays_.first();
    if (first.device == host && (ctx_ == nullptr || ctx_->kind() == context_kind::gpu)) {
      refuse(
          "{}: {} is in host memory; move it to the GPU, or pass context=warpnest.Context.reference() to compute on "
          "the host",
          op_.title, first.name.text());
    }
    if (ctx_ == nullptr) ctx_ = &default_context(first.device);
    const int device = ctx_->kind() == context_kind::gpu ? ctx_->state().runtime->cuda.device() : host;
    if (device != first.device && ctx_->kind() != context_kind::described)
      refuse("{}: {} is on {}, but the context is for {}", op_.title, first.name.text(), place_name(first.device),
             place_name(device));
  }

  /// An output of several arrays is stacked in one allocation. Where their number may vary, it has as many as the first
  /// list among the inputs.
  void allocate(const core::operand_spec& spec, const layout& packed) {
    const dtype type = spec.allowed_types(request_.operands.views[0].type).front();
    const auto first_list =
        std::ranges::find_if(op_.operands, [](const core::operand_spec& each) { return each.most > 1; });
    const std::size_t count = spec.least == spec.most || spec.most == 1
                                  ? spec.most
                                  : request_.operands.counts[first_list - op_.operands.begin()];
    if (only_plans()) {
      for (std::size_t i = 0; i < count; ++i) append({nullptr, type, planned_.emplace_back(packed)});
      return;
    }
    core::checked_product(packed.size(), core::size_of(type));
    const array& made = arrays_.allocate(count == 1 ? packed : stacked(count, packed), type);
    results_.push_back(made.object);
    has_allocated_ = true;
    if (count == 1) return append(made.view());
    append_slices(spec, made);
  }

  static layout stacked(std::size_t count, const layout& one) {
    std::vector<index_t> extents = core::extents_of(one);
    extents.insert(extents.begin(), static_cast<index_t>(count));
    return row_major(extents);
  }

  void make_plan() {
    const nb::gil_scoped_release released;
    *plan_ = {*ctx_, plan_->options, ctx_->state().plan(request_, {}, plan_->options), std::string(request_.text),
              request_.constants};
  }

  /// Binding checks the operands against the plan. This checks the rest.
  void require_planned() const {
    const core::problem& task = plan_->state->task();
    const auto same_data = [](const core::constant_use& x, const core::constant_use& y) {
      return x.data == y.data && x.axis == y.axis;
    };
    if (&task.op() != &op_ || plan_->text != request_.text ||
        !std::ranges::equal(plan_->constants, request_.constants, same_data))
      refuse("{}: the plan is for another problem: {}", op_.title, plan_->state->report().problem);
    for (std::size_t i = 0; i < op_.options.size(); ++i) {
      if (task.option(i) != request_.options[i].value)
        refuse("{}: {} is not what the plan was made with", op_.title, op_.options[i].name);
    }
  }

  void run() {
    const library& from = *arrays_.first().from;
    if (plan_ != nullptr) require_planned();
    if (const int device = arrays_.first().device; device != host) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has streams as integers.
      run_.stream = reinterpret_cast<cudaStream_t>(nb::cast<std::uintptr_t>(from.stream(device)));
    }
    const nb::gil_scoped_release released;
    const core::shared_plan plan = plan_ != nullptr ? plan_->state : ctx_->state().kept_plan(request_);
    core::call args = plan->bind(request_.operands, run_);
    args.constants = request_.constants;
    const std::size_t bytes = ctx_->kind() == context_kind::gpu ? plan->report().workspace_bytes : 0;
    if (bytes > 0 && (from.lends_in_capture || run_.stream == nullptr || !core::is_capturing(run_.stream))) {
      const nb::gil_scoped_acquire acquired;
      std::size_t room = bytes + core::workspace_alignment;
      args.workspace = arrays_.allocate(row_major(room), dtype::byte).data;
      std::align(core::workspace_alignment, bytes, args.workspace, room);
    }
    plan->run(args);
  }

  const core::operation& op_;
  const context* ctx_ = nullptr;
  bound_plan* plan_ = nullptr;
  detail::request request_;
  detail::any_options run_;
  std::vector<detail::any_scalar> more_factors_;
  array_reader arrays_;
  std::vector<nb::object> results_;
  bool has_allocated_ = false;
  std::list<layout> planned_;  ///< Of the outputs that a plan is made for, which are not allocated.
};

nb::object call(const named_operation& named, nb::handle given_context, const nb::tuple& operands,
                const nb::tuple& options, const nb::tuple& factors, const nb::tuple& constants, std::string_view text,
                const std::optional<std::vector<index_t>>& extents) {
  invocation one(*named.op, given_context);
  one.read_inputs(operands);
  one.read_options(options, constants, text);
  one.read_outputs(operands, extents);
  one.read_factors(factors);
  return one.finish();
}

}  // namespace

void add_calls(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<named_operation>(module, "Operation")
      .def(nb::new_(&find_operation), "name"_a, "variant"_a = "")
      .def("__call__", call, "context"_a.none(), "operands"_a, "options"_a = nb::tuple(), "factors"_a = nb::tuple(),
           "constants"_a = nb::tuple(), "text"_a = "", "extents"_a = nb::none());
  module.def(
      "shape_of",
      [](std::string_view title, std::string_view name, nb::handle object) {
        return core::extents_of(array_reader(title, true).read(object, {name}).shape);
      },
      "title"_a, "name"_a, "object"_a.none());
}

}  // namespace warpnest::python
