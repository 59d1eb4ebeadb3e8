#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "host/core/plan_state.hpp"

namespace warpnest::core {

/// The bytes, up to the widest access, that all of these views are aligned to.
int common_alignment(std::span<const detail::any_view> views);

struct context_state {
  explicit context_state(std::shared_ptr<const runtime> shared) : where(std::move(shared)) {}

  [[nodiscard]] std::shared_ptr<const plan_state> plan(std::shared_ptr<const problem> task,
                                                       const plan_options& options = {}) const {
    return std::make_shared<const plan_state>(where, std::move(task), options);
  }

  /// The one-call form of every operation: runs the kept plan for these views, made from `make_problem(alignment)` at
  /// first use. `variant` tells apart the problems that the views alone do not, and any `planning`.
  template <class MakeProblem>
  void run_kept(std::string_view variant, std::span<const detail::any_view> views, const detail::run_options& options,
                const MakeProblem& make_problem, const plan_options& planning = {}) {
    const int alignment = common_alignment(views);
    const plan_state* kept = find(variant, views, alignment);
    if (kept == nullptr) kept = keep(variant, views, alignment, plan(make_problem(alignment), planning));
    kept->run(views, options);
  }

  const std::shared_ptr<const runtime> where;

 private:
  const plan_state* find(std::string_view variant, std::span<const detail::any_view> views, int alignment);
  const plan_state* keep(std::string_view variant, std::span<const detail::any_view> views, int alignment,
                         const std::shared_ptr<const plan_state>& made);

  std::shared_mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const plan_state>> kept_;
};

}  // namespace warpnest::core
