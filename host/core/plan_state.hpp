#pragma once

#include <memory>
#include <optional>
#include <span>

#include "host/core/call_checker.hpp"
#include "host/core/program.hpp"
#include "host/core/selection.hpp"

namespace warpnest::core {

/// A plan of any operation: the pipeline from a problem to the programs that run it.
class plan_state : public std::enable_shared_from_this<plan_state> {
 public:
  plan_state(std::shared_ptr<const runtime> where, std::shared_ptr<const problem> task, const plan_options& options);

  /// Makes what the plan needs of this data now, so that its first run need not.
  void derive_from(const constant_data& data) const;

  void run(std::span<const detail::any_view> views, const detail::any_options& options) const;
  /// For callers whose operands have the problem's layouts by construction.
  void run(call args) const;

  [[nodiscard]] const plan_report& report() const { return built_.report; }
  [[nodiscard]] const runtime& where() const { return *where_; }
  [[nodiscard]] const problem& task() const { return *task_; }

 private:
  struct built {
    plan_report report;
    std::optional<program> first;  ///< The reference context has none.
    std::optional<program> fallback;
  };

  static built build(const runtime& where, const problem& task, const plan_options& options);
  [[nodiscard]] const program& program_for(const call& args) const;

  std::shared_ptr<const runtime> where_;
  std::shared_ptr<const problem> task_;
  built built_;
  call_checker checker_;
  bool is_empty_;
};

std::string explain(const plan_report& report);

/// The candidates that a context's settings allow.
std::vector<candidate> list_candidates(const runtime& where, const problem& task);

}  // namespace warpnest::core
