#include "host/ops/contract/problem.hpp"

#include "host/ops/contract/subscripts.hpp"

namespace warpnest::ops::contract {
namespace {

form form_of(const core::specification& given, std::string_view subscripts) {
  contract_problem layouts{std::string(subscripts), {}, given.operands.back().shape};
  for (const core::operand& input : std::span(given.operands).first(given.counts[0]))
    layouts.inputs.push_back(input.shape);
  return {given.type, static_cast<int>(layouts.inputs.size()), given.alignment, loops_of(layouts), given.conjugated()};
}

}  // namespace

problem::problem(core::specification given, std::string_view subscripts)
    : problem_with(std::move(given), [&](const core::specification& s) { return form_of(s, subscripts); }) {
  // An input with the output's strides along every loop makes this element-wise, so it may be updated in place.
  for (int input = 1; input <= form_.inputs; ++input) {
    const auto moves_with_output = [input](const loop& one) {
      return one.is_kept() && one.stride[input] == one.stride[0];
    };
    if (std::ranges::all_of(form_.loops, moves_with_output))
      given_.operands.back().in_place_of |= 1U << form_.operand_of(input);
  }
}

problem::problem(const form& part)
    : problem_with({&detail::contract_operation(), part.type, part.alignment}, [&](auto& /*given*/) { return part; }) {}

core::least_work problem::work() const {
  // A single input is only added up.
  const int each = form_.inputs == 1 ? core::parts_in(form_.type) : core::products_in(form_.type);
  return {form_.bytes(), each * flops_of(form_, cheapest_), form_.type};
}

bool problem::reads_inputs(const core::call& args) const {
  return !form_.is_trivial() && !core::is_host_zero(form_.type, args.alpha);
}

}  // namespace warpnest::ops::contract
