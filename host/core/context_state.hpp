#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/core/plan_state.hpp"
#include "host/core/recent.hpp"

namespace warpnest::core {

inline constexpr std::size_t most_kept_plans = 1024;

using shared_plan = std::shared_ptr<const plan_state>;

/// The bytes, up to the widest access, that all of these views are aligned to.
int common_alignment(std::span<const detail::any_view> views);

/// Some values as the bytes of a kept plan's variant.
template <class... Values>
std::string variant_of(char tag, const Values&... values) {
  std::string bytes(1, tag);
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

/// For a scope, lets a tuner see the problems of this thread's one-calls, and run them with plans of its own.
class stand_in {
 public:
  /// Returns null to leave a call to its kept plan.
  using source = std::function<shared_plan(const runtime&, const std::shared_ptr<const problem>&)>;

  explicit stand_in(source plans);
  ~stand_in();
  stand_in(const stand_in&) = delete;
  stand_in& operator=(const stand_in&) = delete;

  /// Null outside any scope.
  static const source* current();

 private:
  source plans_;
  const source* previous_;
};

struct context_state {
  explicit context_state(std::shared_ptr<const runtime> shared) : where(std::move(shared)) {}

  [[nodiscard]] shared_plan plan(std::shared_ptr<const problem> task, const plan_options& options = {}) const {
    return std::make_shared<const plan_state>(where, std::move(task), options);
  }

  /// The plan for these views, made from `make_problem(alignment)` at first use. `variant` tells apart the problems
  /// that the views alone do not, and any `planning`.
  template <class MakeProblem>
  shared_plan kept_plan(std::string_view variant, std::span<const detail::any_view> views,
                        const MakeProblem& make_problem, const plan_options& planning = {}) {
    const int alignment = common_alignment(views);
    if (const stand_in::source* tuner = stand_in::current(); tuner != nullptr && planning.pin.empty()) {
      if (shared_plan candidate = (*tuner)(*where, make_problem(alignment))) return candidate;
    }
    if (shared_plan found = kept.find(key_of(variant, views, alignment))) return found;
    const shared_plan made = plan(make_problem(alignment), planning);
    return kept.add(key_of(variant, views, alignment), made);
  }

  /// The one-call form of every operation.
  template <class MakeProblem>
  void run_kept(std::string_view variant, std::span<const detail::any_view> views, const detail::any_options& options,
                const MakeProblem& make_problem, const plan_options& planning = {}) {
    kept_plan(variant, views, make_problem, planning)->run(views, options);
  }

  const std::shared_ptr<const runtime> where;
  recent<const plan_state> kept{most_kept_plans};

 private:
  /// Valid until this thread's next call. It reuses one string, so that a one-call allocates nothing.
  static const std::string& key_of(std::string_view variant, std::span<const detail::any_view> views, int alignment);
};

}  // namespace warpnest::core
