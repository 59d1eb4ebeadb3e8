#include "host/plan/descriptor.hpp"

#include <bit>
#include <limits>
#include <numeric>

#include "host/arrays/geometry.hpp"
#include "host/arrays/overlap.hpp"
#include "host/plan/pointer_batches.hpp"

namespace warpnest::core {
namespace {

void check_type(const specification& made, const operand_spec& spec, const operand& each) {
  const operation& op = *made.op;
  const std::vector<dtype> allowed = &each == made.operands.data() ? op.types : spec.allowed_types(made.type);
  if (std::ranges::count(allowed, each.type) == 0)
    refuse_type(formatted("{}: {}", op.title, each.name), each.type, allowed);
  if (each.conjugated && each.is_output())
    refuse("{}: the output {} is conjugated, but only an input can be", op.title, each.name);
}

void check_rank(const operation& op, const operand_spec& spec, std::size_t member, const layout& shape) {
  if (shape.rank() < spec.rank.least || shape.rank() > spec.rank.most)
    refuse("{}: {} has rank {}, but must be {}", op.title, spec.name_of(member), shape.rank(), spec.rank.axes);
}

void check_layout(const operation& op, const operand_spec& spec, const operand& each, const operand& first) {
  const layout& shape = each.shape;
  if (spec.has_extents_of_first && !same_extents(shape, first.shape))
    refuse("{}: {} is {}, but {} is {}", op.title, each.name, extents_text(shape), first.name,
           extents_text(first.shape));
  if (each.by_pointers && !spec.may_be_pointers) refuse("{}: {} cannot be a batch by pointers", op.title, each.name);
  if (std::max(shape.size(), range_of(shape).size()) > std::numeric_limits<index_t>::max() / size_of(each.type)) {
    throw_error(errc::limit_exceeded, "{}: {} is {}, whose bytes do not fit in 63 bits", op.title, each.name,
                to_string(shape));
  }
  if (const std::string fault = each.is_output() ? self_overlap(shape) : ""; !fault.empty()) {
    refuse("{0}: the output {1} {2}, so several results would share an address ({1} is {3})", op.title, each.name,
           fault, to_string(shape));
  }
}

void check_options(const operation& op, const detail::option_list& given) {
  for (std::size_t i = 0; i < op.options.size(); ++i) {
    const option_spec& spec = op.options[i];
    if (const index_t value = given[i].value; !spec.choices.empty() && (value < 0 || value >= std::ssize(spec.choices)))
      refuse("{}: the {} is {}, but must be one of {}", op.title, spec.name, value, join(spec.choices, ", "));
  }
}

bool counts_towards_alignment(alignment_rule rule, const layout& shape, bool by_pointers) {
  if (rule == alignment_rule::ignored || by_pointers) return false;
  return rule == alignment_rule::counts || (shape.rank() > 0 && shape.stride(shape.rank() - 1) == 1);
}

}  // namespace

std::string operand_spec::name_of(std::size_t member) const {
  if (!members.empty()) return std::string(members[member]);
  return most == 1 ? std::string(name) : formatted("{}[{}]", name, member);
}

std::vector<dtype> operand_spec::allowed_types(dtype first) const {
  if (holds == content::positions) return {dtype::i64};
  if (holds == content::offsets) return {dtype::i64, dtype::i32};
  return types_with != nullptr ? types_with(first) : std::vector{first};
}

const solver* operation::find_solver(std::string_view wanted) const {
  const auto found = std::ranges::find(solvers, wanted, &solver::name);
  return found == solvers.end() ? nullptr : &*found;
}

void check_count(const operation& op, const operand_spec& spec, std::size_t count) {
  if (count > spec.most && spec.least < spec.most)
    throw_error(errc::limit_exceeded, "{}: {} {} came, and the limit is {}", op.title, count, spec.name, spec.most);
  if (count < spec.least || count > spec.most)
    refuse("{}: {} {} came, but it takes {}", op.title, count, spec.name, spec.least);
}

unsigned operands_of_known_alignment(const specification& given) {
  unsigned bits = 0;
  for (std::size_t slot = 0, next = 0; slot < given.op->operands.size(); ++slot) {
    for (const std::size_t end = next + given.counts[slot]; next < end; ++next) {
      const operand& each = given.operands[next];
      if (counts_towards_alignment(given.op->operands[slot].alignment, each.shape, each.by_pointers))
        bits |= 1U << next;
    }
  }
  return bits;
}

int alignment_of(const operation& op, const detail::operand_list& given) {
  std::uintptr_t bits = kernels::widest_access;
  for (std::size_t slot = 0, next = 0; slot < op.operands.size(); ++slot) {
    const alignment_rule rule = op.operands[slot].alignment;
    for (const std::size_t end = std::min(next + given.counts[slot], given.size); next < end; ++next) {
      const detail::any_view& view = given.views[next];
      if (counts_towards_alignment(rule, *view.shape, view.by_pointers))
        bits |= reinterpret_cast<std::uintptr_t>(view.data);
    }
  }
  return 1 << std::countr_zero(bits);
}

specification specify(const detail::request& call, std::optional<detail::element_promise> promise) {
  const operation& op = call.op;
  const detail::operand_list& given = call.operands;
  specification made{
      &op, promise ? promise->type : given.views[0].type, 0, {}, given.counts, call.options, op.more_factors.size()};
  for (std::size_t slot = 0; slot < op.operands.size(); ++slot) check_count(op, op.operands[slot], given.counts[slot]);
  // Optional operands that exclude each other can pass those checks together.
  if (const std::size_t came = std::reduce(given.counts.begin(), given.counts.end()); came > given.size)
    refuse("{}: {} arrays came, but no form of it takes more than {}", op.title, came, given.size);
  for (std::size_t slot = 0; slot < op.operands.size(); ++slot) {
    const operand_spec& spec = op.operands[slot];
    for (std::size_t member = 0; member < given.counts[slot]; ++member) {
      const detail::any_view& view = given.views[made.operands.size()];
      const dtype type = view.type == dtype::byte ? spec.allowed_types(made.type).front() : view.type;
      operand& each = made.operands.emplace_back(
          operand{spec.name_of(member), type, *view.shape, spec.access, spec.holds, view.by_pointers});
      each.conjugated = view.conjugated && is_complex(type);
      // A pointer array's batch stride is unused, so it becomes that of the `pointer_batch` of each run.
      if (const layout& s = *view.shape; view.by_pointers && s.rank() == 3)
        each.shape = detail::batch_of(s.extent(0), {{s.extent(1), s.extent(2)}, {s.stride(1), s.stride(2)}});
      check_type(made, spec, each);
      check_rank(op, spec, member, each.shape);
      check_layout(op, spec, each, made.operands.front());
      if (spec.may_be_first && type == made.type && each.shape == made.operands.front().shape) each.in_place_of = 1;
    }
  }
  check_options(op, call.options);
  const int alignment = promise ? promise->alignment : alignment_of(op, given);
  if (alignment < 1 || !std::has_single_bit(static_cast<unsigned>(alignment)))
    refuse("{}: the alignment is {}, but must be a power of two", op.title, alignment);
  int narrowest = size_of(made.type);
  for (unsigned known = operands_of_known_alignment(made); known != 0; known &= known - 1)
    narrowest = std::min(narrowest, size_of(made.operands[std::countr_zero(known)].type));
  made.alignment = std::clamp(alignment, narrowest, kernels::widest_access);
  return made;
}

layout result_layout(const detail::request& inputs, const operand_spec& output) {
  const operation& op = inputs.op;
  const detail::operand_list& given = inputs.operands;
  for (std::size_t slot = 0, next = 0; op.operands[slot].access == role::in; ++slot) {
    check_count(op, op.operands[slot], given.counts[slot]);
    for (std::size_t member = 0; member < given.counts[slot]; ++member)
      check_rank(op, op.operands[slot], member, *given.views[next++].shape);
  }
  if (output.packed_for != nullptr) return output.packed_for(inputs);
  if (!output.has_extents_of_first || given.size == 0) refuse("{}: the output {} must be given", op.title, output.name);
  return row_major(extents_of(*given.views[0].shape));
}

const operation& find_operation(const problem_line& line, const operation_list& known) {
  operation_list named;
  std::vector<std::string_view> names, variants;
  for (const operation* op : known) {
    if (names.empty() || names.back() != op->name) names.push_back(op->name);
    if (op->name == line.operation()) variants.push_back(named.emplace_back(op)->variant);
  }
  if (named.empty())
    refuse("there is no operation {}; the operations are {}", quote(line.operation()), join(names, ", "));
  if (!variants.front().empty()) return *named[line.choice("op", variants)];
  const auto marked = std::ranges::find_if(
      named, [&](const operation* op) { return !op->distinctive_key.empty() && line.has(op->distinctive_key); });
  return marked != named.end() ? **marked : *named.front();
}

std::shared_ptr<const problem> parse(const problem_line& line, const operation_list& known) {
  const operation& op = find_operation(line, known);
  return op.from_line(op, line);
}

}  // namespace warpnest::core
