#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "host/plan/call_checker.hpp"
#include "host/plan/program.hpp"
#include "host/plan/size_family.hpp"

namespace warpnest::core {

/// A plan of any operation. It chooses a solution for a problem, loads its kernels, and checks and enqueues each run.
class plan_state : public std::enable_shared_from_this<plan_state> {
 public:
  /// A plan keeps its constant data for all runs. It builds the derived arrays now, so that the first run need not.
  plan_state(std::shared_ptr<const runtime> rt, std::shared_ptr<const problem> task, const plan_options& options,
             std::vector<constant_use> constants = {})
      : plan_state(std::move(rt), std::move(task), options, std::move(constants), nullptr) {}
  /// For a one-call. It takes the family's choice, if there is one and no table has the problem itself.
  plan_state(std::shared_ptr<const runtime> rt, std::shared_ptr<const problem> task, const size_family* family)
      : plan_state(std::move(rt), std::move(task), {}, {}, family) {}

  [[nodiscard]] call bind(const detail::operand_list& operands, const detail::any_options& options) const {
    return checker_.bind(operands, options);
  }
  /// The call's operands must have the problem's layouts, as `bind` checks.
  void run(call args) const;
  /// The first choice, or the fallback if that cannot take the call. The reference context has neither.
  [[nodiscard]] const program& program_for(const call& args) const { return built_.program_for(args); }

  [[nodiscard]] const plan_report& report() const { return built_.report; }
  [[nodiscard]] const runtime& rt() const { return *rt_; }
  [[nodiscard]] const problem& task() const { return *task_; }

 private:
  struct built {
    plan_report report;
    std::optional<program> first;  ///< The reference context has none.
    std::optional<program> fallback;

    [[nodiscard]] const program& program_for(const call& args) const;
  };

  plan_state(std::shared_ptr<const runtime> rt, std::shared_ptr<const problem> task, const plan_options& options,
             std::vector<constant_use> constants, const size_family* family);

  static built build(const runtime& rt, const problem& task, const plan_options& options, const size_family* family,
                     bool may_cluster = true);
  /// Planned at the first run on a stream whose partition of the GPU has no room for the chosen clusters.
  [[nodiscard]] const built& without_clusters() const;
  void derive_from_constants() const;

  std::shared_ptr<const runtime> rt_;
  std::shared_ptr<const problem> task_;
  built built_;
  call_checker checker_;
  bool is_empty_, allows_vendor_;
  std::vector<constant_use> constants_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const built> without_clusters_;
};

std::string explain(const plan_report& report);

/// The candidates that a context's settings allow.
std::vector<candidate> list_candidates(const runtime& rt, const problem& task);

}  // namespace warpnest::core
