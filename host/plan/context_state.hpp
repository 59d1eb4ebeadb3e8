#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/plan/plan_state.hpp"
#include "host/plan/run_time_sizes.hpp"
#include "host/support/lru_cache.hpp"

namespace warpnest::core {

inline constexpr std::size_t most_kept_plans = 1024;
/// The plans for a family's further sizes are cheap to make again, and are kept apart so that they displace no others.
inline constexpr std::size_t most_resized_plans = 256;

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

/// Makes the problem of a one-call, or of the same call with other run-time sizes.
using problem_maker = std::function<std::shared_ptr<const problem>(const detail::request&)>;

/// Either of these gives a one-call the kernel that a plan of its exact sizes has.
struct one_call_terms {
  std::string_view pin;
  bool has_own_workspace = false;  ///< The caller has its size from such a plan.
};

struct context_state {
  explicit context_state(std::shared_ptr<const core::runtime> shared) : runtime(std::move(shared)) {}

  [[nodiscard]] shared_plan plan(std::shared_ptr<const problem> task, const plan_options& options = {}) const {
    return std::make_shared<const plan_state>(runtime, std::move(task), options);
  }

  /// Makes a new, uncached plan for a request. The plan keeps the request's constant data alive.
  [[nodiscard]] shared_plan plan(const detail::request& call, std::optional<detail::element_promise> elements,
                                 const plan_options& options) const;

  /// Looks a request up in the plan cache. On a miss, it plans the problem and caches the result.
  shared_plan kept_plan(const detail::request& call, const problem_maker& make_problem, one_call_terms terms = {});
  /// The same for a request that is all there is to its problem.
  shared_plan kept_plan(const detail::request& call, one_call_terms terms = {});

  /// Drops what was chosen for an operation, once the tables have changed.
  void forget(const operation& op);

  const std::shared_ptr<const core::runtime> runtime;
  lru_cache<const plan_state> kept{most_kept_plans}, resized{most_resized_plans};

 private:
  /// The family of a call in its own octaves, or else in the given one, and whether it is new. Null past a limit.
  std::pair<std::shared_ptr<const size_family>, bool> family_of(const detail::request& call,
                                                                const run_time_sizes& sizes,
                                                                const problem_maker& make_problem, index_t octave = 0);

  lru_cache<const size_family> families_{most_kept_plans};
};

}  // namespace warpnest::core
