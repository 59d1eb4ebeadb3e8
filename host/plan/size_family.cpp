#include "host/plan/size_family.hpp"

#include <algorithm>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// How much slower than the best kernel of the middle size a shared one may seem: that of the large sizes, and any
/// other.
constexpr double excess_of_large = 1.1, excess_of_other = 1.2;
/// Less than a one-call costs the host.
constexpr double negligible_microseconds = 4;

std::vector<specialisation> compiled_kernels(const recipe& steps) {
  std::vector<specialisation> all;
  for (const launch_spec& spec : steps.launches) {
    if (const auto* source = std::get_if<specialisation>(&spec.source)) all.push_back(*source);
  }
  return all;
}

}  // namespace

size_family::size_family(const runtime& rt, const samples& sizes,
                         const std::function<std::shared_ptr<const size_family>()>& large) {
  const problem& middle = *sizes[1];
  const solver_filter allowed = allowed_by(rt.options);
  const choice best = choose(middle, rt.device, *rt.tables(), allowed);
  const auto limit = [&](double excess) { return excess * best.chosen.microseconds + negligible_microseconds; };
  const auto offer = [&](const solution& each, chooser by, const std::string& reason) {
    return adopt({each.solver, each.values, resizer_of(each, middle, rt.device), each.steps.order, by,
                  formatted("one-calls of these sizes share the kernel of {}: {}", quote(middle.key().line), reason)},
                 sizes, rt.device, limit(excess_of_other));
  };

  if (best.chosen.solver->sort == kernel_sort::specialised) {
    const std::shared_ptr<const size_family> other = large();
    if (other && other->shared_ && adopt(*other->shared_, sizes, rt.device, limit(excess_of_large))) return;
  }
  if (offer(best.chosen, best.by == chooser::table ? chooser::nearest : best.by, best.reason)) return;
  for (const solution& each : ranked_solutions(middle, rt.device, allowed)) {
    if (each.microseconds > limit(excess_of_other)) return;
    if (offer(each, chooser::model, "the first candidate that suits them all")) return;
  }
}

bool size_family::adopt(shared_choice offered, const samples& sizes, const device_info& device,
                        double most_microseconds) {
  shared_ = std::move(offered);
  const std::optional<choice> middle = choice_for(*sizes[1], device);
  const auto needs_no_other_kernel = [&](const problem& end) {
    const std::optional<choice> other = choice_for(end, device);
    return other && compiled_kernels(other->chosen.steps) == compiled_kernels(middle->chosen.steps);
  };
  if (!middle || middle->chosen.microseconds > most_microseconds || !needs_no_other_kernel(*sizes.front()) ||
      !needs_no_other_kernel(*sizes.back())) {
    shared_.reset();
  }
  return shared_.has_value();
}

std::optional<choice> size_family::choice_for(const problem& member, const device_info& device) const {
  if (!shared_) return std::nullopt;
  std::optional<solution> made =
      priced(member, device, *shared_->method, shared_->values, shared_->resize(member, device));
  if (!made) return std::nullopt;
  if (made->steps.order.empty()) made->steps.order = shared_->order;
  return choice{std::move(*made), shared_->by, shared_->reason};
}

}  // namespace warpnest::core
