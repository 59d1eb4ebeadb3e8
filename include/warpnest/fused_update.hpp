/// Several vector updates and a dot in one pass over memory, as CG and Chebyshev iterations need them.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The most steps that one `update` may have.
inline constexpr std::size_t max_update_steps = 4;

/// `y = alpha * factor * x + beta * y`, element by element.
template <class T>
struct update_step {
  view<const T> x;
  view<T> y;
  scalar<T> alpha = 1;                    ///< At 0, x and the factor are not read.
  scalar<T> beta = 1;                     ///< At 0, y is not read.
  std::optional<view<const T>> factor{};  ///< Such as the inverse of a diagonal.
};

/// The dot of an `update`, which is the sum of `weight * partner * y` for the y of the last step.
template <class T>
struct update_options {
  T* dot = nullptr;                        ///< Where it goes, in the context's memory. Null for no dot.
  std::optional<view<const T>> weight{};   ///< By default 1.
  std::optional<view<const T>> partner{};  ///< By default that y itself.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
const core::operation& update_operation();

/// Throws unless an update may have that many steps.
void check_update_steps(std::size_t count);

/// A call's arguments without their types. It points into them and into itself.
class erased_update {
 public:
  template <class T>
  erased_update(std::initializer_list<update_step<T>> steps, const update_options<T>& given) {
    static const layout one_element;
    check_update_steps(steps.size());
    std::size_t next = 0;
    for (const update_step<T>& step : steps) {
      call.operands.add(step.x);
      call.operands.add(step.factor);
      call.operands.add(step.y);
      factors_[next++] = step.alpha.erased();
      factors_[next++] = step.beta.erased();
    }
    call.operands.declared = 3 * max_update_steps;
    call.operands.add(given.weight);
    call.operands.add(given.partner);
    if (given.dot != nullptr) call.operands.add(any_view(given.dot, dtype_of<T>, one_element));
    options = {{}, {}, given.stream, given.workspace, factors_.data()};
  }
  erased_update(const erased_update&) = delete;
  erased_update& operator=(const erased_update&) = delete;

  request call{update_operation(), {}};
  any_options options;

 private:
  std::array<any_scalar, 2 * max_update_steps> factors_;
};
}  // namespace detail

/// An `update` planned once, to run many times.
template <class T>
class update_plan : public plan {
 public:
  /// Takes the arguments of a run, of which it uses the layouts, and which of the optional ones are there.
  update_plan(const context& ctx, std::initializer_list<update_step<T>> steps, const update_options<T>& like = {},
              const plan_options& options = {})
      : plan(ctx, detail::erased_update(steps, like).call, {dtype_of<T>}, options) {}

  /// Enqueues the update. The views must have the planned layouts.
  void operator()(std::initializer_list<update_step<T>> steps, const update_options<T>& options = {}) const {
    const detail::erased_update erased(steps, options);
    run(erased.call.operands, erased.options);
  }
};

/// These enqueue up to four steps and a dot, as one pass. Each sees the results of the steps before it. All arrays have
/// the same extents, and any two may be the same view.
inline void update(const context& ctx, std::initializer_list<update_step<float>> steps,
                   const update_options<float>& options = {}) {
  const detail::erased_update erased(steps, options);
  detail::run(ctx, erased.call, erased.options);
}
inline void update(const context& ctx, std::initializer_list<update_step<double>> steps,
                   const update_options<double>& options = {}) {
  const detail::erased_update erased(steps, options);
  detail::run(ctx, erased.call, erased.options);
}

}  // namespace warpnest
