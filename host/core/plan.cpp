#include "warpnest/plan.hpp"

#include "host/core/plan_state.hpp"
#include "host/core/text.hpp"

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
  std::string text = cat(report.problem, '\n');
  text += cat("  device     ", report.device, '\n');
  text += cat("  kernel     ", report.kernel.name, " (", to_string(report.kernel.sort), ")\n");
  text += cat("  chosen by  ", to_string(report.chosen_by), ": ", report.reason, '\n');
  if (!report.order.empty()) text += cat("  order      ", report.order, '\n');
  for (const launch_report& launch : report.launches) {
    text += cat("  launch     grid ", launch.grid, ", block ", launch.block, ", ", launch.registers, " registers, ",
                launch.shared_bytes, " bytes of shared memory\n");
    text += cat("  occupancy  ", fixed(100 * launch.occupancy, 0), "% with ", launch.blocks_per_sm,
                " blocks on an SM, in ", fixed(launch.waves, 2), " waves\n");
  }
  if (!report.fallback.empty()) text += cat("  fallback   ", report.fallback, '\n');
  if (report.constant_bytes > 0) text += cat("  constants  ", report.constant_bytes, " bytes\n");
  return text + cat("  workspace  ", report.workspace_bytes, " bytes\n");
}

std::string plan::explain() const { return core::explain(report()); }

const plan_report& plan::report() const noexcept { return state_->report(); }

std::vector<candidate> plan::candidates() const { return core::list_candidates(state_->where(), state_->task()); }

void plan::run(const detail::any_view* operands, std::size_t count, const detail::any_options& options) const {
  state_->run({operands, count}, options);
}

}  // namespace warpnest
