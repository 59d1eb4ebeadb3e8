#include "warpnest/plan.hpp"

#include <utility>

#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"

namespace warpnest {

const char* to_string(kernel_sort sort) noexcept {
  constexpr std::array names{"plain", "general", "specialised", "vendor"};
  return names[static_cast<std::size_t>(sort)];
}

const char* to_string(chooser who) noexcept {
  constexpr std::array names{"pinned", "table", "nearest", "model"};
  return names[static_cast<std::size_t>(who)];
}

std::string core::explain(const plan_report& report) {
  std::string text = formatted("{}\n", report.problem);
  text += formatted("  device     {}\n", report.device);
  text += formatted("  kernel     {} ({})\n", report.kernel.name, to_string(report.kernel.sort));
  text += formatted("  chosen by  {}: {}\n", to_string(report.chosen_by), report.reason);
  if (!report.model.empty()) text += formatted("  model      {}\n", report.model);
  if (!report.order.empty()) text += formatted("  order      {}\n", report.order);
  for (const launch_report& launch : report.launches) {
    text += formatted("  launch     grid {}, block {}, {} registers, {} bytes of shared memory\n", launch.grid,
                      launch.block, launch.registers, launch.shared_bytes);
    text += formatted("  occupancy  {:.0f}% with {} blocks on an SM, in {:.2f} waves\n", 100 * launch.occupancy,
                      launch.blocks_per_sm, launch.waves);
  }
  if (!report.fallback.empty()) text += formatted("  fallback   {}\n", report.fallback);
  if (report.constant_bytes > 0) text += formatted("  constants  {} bytes\n", report.constant_bytes);
  return text + formatted("  workspace  {} bytes\n", report.workspace_bytes);
}

std::string plan::explain() const { return core::explain(report()); }

const plan_report& plan::report() const noexcept { return state_->report(); }

std::vector<candidate> plan::candidates() const { return core::list_candidates(state_->rt(), state_->task()); }

plan::plan(const context& ctx, const detail::request& call, detail::element_promise elements,
           const plan_options& options)
    : state_(ctx.state().plan(call, elements, options)) {}

void plan::run(const detail::operand_list& operands, const detail::any_options& options) const {
  state_->run(state_->bind(operands, options));
}

detail::request detail::conjugating(request call, const std::vector<int>& inputs) {
  std::size_t count = 0;
  for (std::size_t slot = 0; slot < call.op.operands.size(); ++slot) {
    const core::operand_spec& spec = call.op.operands[slot];
    if (spec.access != core::role::in || spec.holds != core::content::values) break;
    count = std::min(count + call.operands.counts[slot], call.operands.size);
  }
  for (const int input : inputs) {
    if (input < 0 || std::cmp_greater_equal(input, count))
      core::refuse("{}: there is no input {} to conjugate; there are {}, and they count from 0", call.op.title, input,
                   count);
    call.operands.views[input].conjugated = true;
  }
  return call;
}

void detail::run(const context& ctx, const request& call, const any_options& options) {
  const core::shared_plan kept = ctx.state().kept_plan(call, {.has_own_workspace = options.workspace != nullptr});
  core::call args = kept->bind(call.operands, options);
  args.constants = call.constants;
  kept->run(args);
}

}  // namespace warpnest
