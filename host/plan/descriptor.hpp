/// The descriptor of an operation. Argument checks, the plan cache's key, the common keys of a problem line, the
/// tuner's test data and the bindings are all derived from it.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "host/plan/solver.hpp"

namespace warpnest::core {

/// The ranks that an operand may have, and its axes in words for a message.
struct rank_range {
  int least = 0, most = max_rank;
  std::string_view axes;
};

/// Whether an operand's address counts towards a problem's alignment.
enum class alignment_rule { counts, ignored, if_last_axis_is_contiguous };

/// One argument of an operation: an array, an optional one, or a list of them.
struct operand_spec {
  std::string_view name;
  role access = role::in;
  rank_range rank;
  std::size_t least = 1, most = 1;        ///< How many arrays it is.
  std::vector<std::string_view> members;  ///< Their names, in place of `name` or `name[i]`.
  content holds = content::values;
  bool has_extents_of_first = false;
  bool may_be_first = false;     ///< For an output: whether it may alias the first operand exactly (in place).
  bool may_be_pointers = false;  ///< Whether its batch may be an array of pointers.
  alignment_rule alignment = alignment_rule::counts;
  /// For values that need not have the type of the first operand: the types that go with that, the usual one first.
  std::vector<dtype> (*types_with)(dtype first) = nullptr;
  /// For an output that a binding may allocate, unless it has the extents of the first operand: its packed layout,
  /// given inputs of valid counts and ranks. Where they disagree, any layout will do, since the call is then refused.
  layout (*packed_for)(const detail::request& inputs) = nullptr;

  /// The usual one first.
  [[nodiscard]] std::vector<dtype> allowed_types(dtype first) const;
  [[nodiscard]] std::string name_of(std::size_t member) const;
};

/// An integer that a plan depends on.
struct option_spec {
  std::string_view name;                  ///< The name of its member in `wn_options`, if it has one.
  std::string_view key;                   ///< Its key in a problem line. Empty if the operation parses it itself.
  std::vector<std::string_view> choices;  ///< The names of its values, if it is an enumeration.
  index_t by_default = 0;
  bool is_run_time_size = false;  ///< See `operation::run_time_size`.
};

/// A scalar argument of each run. The first is passed in a call's `alpha`, and the second in its `beta`.
struct factor_spec {
  std::string_view name;
  int by_default;
};

inline std::vector<factor_spec> alpha_and_beta() { return {{"alpha", 1}, {"beta", 0}}; }

struct operation {
  std::string_view name;     ///< The first word of its problem line.
  std::string_view variant;  ///< The line's `op`, where several operations share a name.
  std::string title{name};   ///< The prefix of its error messages.
  std::vector<dtype> types;
  std::vector<operand_spec> operands;
  std::vector<option_spec> options;
  std::vector<factor_spec> factors;
  std::vector<factor_spec> more_factors;  ///< Those beyond two, which a call passes in its own `more_factors`.
  std::string_view constants;             ///< What a message calls its constant data.

  /// These check what the declarations above cannot, and find the canonical form.
  std::shared_ptr<const problem> (*from_call)(specification, const detail::request&);
  std::shared_ptr<const problem> (*from_line)(const operation&, const problem_line&);
  std::vector<solver> solvers;
  /// Where operations share a name and have no `variant`: the key that only this one's lines have.
  std::string_view distinctive_key;
  /// Whether its kernels are compiled into the caller's program. A problem line then gives only a table key.
  bool is_callers_own = false;
  /// Given a valid request, the size behind an axis of one of its views if programs often change that from call to
  /// call, or else 0. One-calls that differ only in such sizes share a choice of kernel.
  index_t (*run_time_size)(const detail::request&, std::size_t view, int axis) = nullptr;

  /// Null if there is none of that name.
  [[nodiscard]] const solver* find_solver(std::string_view wanted) const;
};

/// The `from_call` of a problem that needs nothing but its specification.
template <class Problem>
std::shared_ptr<const problem> construct(specification given, const detail::request& /*call*/) {
  return std::make_shared<const Problem>(std::move(given));
}

/// The `run_time_size` of an operation whose kernels have no extent compiled in.
inline index_t every_extent(const detail::request& call, std::size_t view, int axis) {
  return call.operands.views[view].shape->extent(axis);
}

/// The `run_time_size` of an operation whose batches are the views of this rank.
template <int Rank>
index_t batch_count(const detail::request& call, std::size_t view, int axis) {
  return axis == 0 && call.operands.views[view].shape->rank() == Rank ? every_extent(call, view, axis) : 0;
}

/// Throws unless an operand may have that many arrays.
void check_count(const operation& op, const operand_spec& spec, std::size_t count);

/// A bit for each operand whose address counts towards a problem's alignment.
unsigned operands_of_known_alignment(const specification& given);

/// The common alignment in bytes, at most `widest_access`, of the operands that their `alignment_rule` includes.
int alignment_of(const operation& op, const detail::operand_list& given);

/// Checks a request against its descriptor. Without a promise, the types and the alignment are those of the views.
specification specify(const detail::request& call, std::optional<detail::element_promise> promise = {});

/// The packed layout of an output, for a request that has only its inputs.
layout result_layout(const detail::request& inputs, const operand_spec& output);

using operation_list = std::vector<const operation*>;

/// Throws if the line names none of the `known` operations.
const operation& find_operation(const problem_line& line, const operation_list& known);

std::shared_ptr<const problem> parse(const problem_line& line, const operation_list& known);

}  // namespace warpnest::core
