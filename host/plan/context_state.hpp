#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/plan/plan_state.hpp"
#include "host/support/lru_cache.hpp"

namespace warpnest::core {

inline constexpr std::size_t most_kept_plans = 1024;

using shared_plan = std::shared_ptr<const plan_state>;

/// While in scope, lets the tuner intercept this thread's one-call functions and substitute its own plans.
class plan_override {
 public:
  /// Returns null to let a call use the plan cache as usual.
  using source = std::function<shared_plan(const runtime&, const std::shared_ptr<const problem>&)>;

  explicit plan_override(source plans);
  ~plan_override();
  plan_override(const plan_override&) = delete;
  plan_override& operator=(const plan_override&) = delete;

  /// Null outside any scope.
  static const source* current();

 private:
  source plans_;
  const source* previous_;
};

struct context_state {
  explicit context_state(std::shared_ptr<const core::runtime> shared) : runtime(std::move(shared)) {}

  [[nodiscard]] shared_plan plan(std::shared_ptr<const problem> task, const plan_options& options = {}) const {
    return std::make_shared<const plan_state>(runtime, std::move(task), options);
  }

  /// Makes a new, uncached plan for a request. The plan keeps the request's constant data alive.
  [[nodiscard]] shared_plan plan(const detail::request& call, std::optional<detail::element_promise> elements,
                                 const plan_options& options) const;

  /// Looks a request up in the plan cache. On a miss, it plans `make_problem()` and caches the result.
  shared_plan kept_plan(const detail::request& call,
                        const std::function<std::shared_ptr<const problem>()>& make_problem, std::string_view pin = {});

  const std::shared_ptr<const core::runtime> runtime;
  lru_cache<const plan_state> kept{most_kept_plans};
};

}  // namespace warpnest::core
