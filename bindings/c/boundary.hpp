/// What stands between the C API and the C++ one: the handles, and the checks that C++ leaves to its types.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/context_state.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "warpnest/warpnest.h"
#include "warpnest/warpnest.hpp"

namespace warpnest::c_api {

/// The factors that an operation takes.
enum class scaling { none, mass_factor, alpha, alpha_and_beta, accumulating };

/// How a plan's operation takes a run's arguments.
struct signature {
  std::string_view op;
  dtype type;
  scaling factors = scaling::none;
  wn_view wn_options::* optional_input = nullptr;  ///< It goes before the outputs.
  std::size_t outputs = 1;
  bool by_pointers = false;
};

}  // namespace warpnest::c_api

/// What `wn_create_context` stands for in a file whose default stream is the thread's.
extern "C" wn_status wn_create_context_per_thread(int device, const wn_context_options* options, wn_context** made);

/// For the Fortran module's own checks: makes this the last error, and returns `WN_INVALID_ARGUMENT`.
extern "C" wn_status wn_detail_refuse(const char* message);

struct wn_context {
  warpnest::context where;
  cudaStream_t default_stream = nullptr;
};

struct wn_plan {
  warpnest::core::shared_plan state;
  warpnest::c_api::signature takes;
  std::shared_ptr<const void> constants;
  wn_options planned;
  std::string pin;
  std::string explanation;
  mutable std::once_flag listed;
  mutable std::vector<warpnest::candidate> candidates;
};

namespace warpnest::c_api {

/// Makes the exception in flight the last error, and returns its status.
wn_status caught() noexcept;

template <class Action>
wn_status guarded(const Action& action) noexcept {
  try {
    action();
    return WN_SUCCESS;
  } catch (...) {
    return caught();
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) core::refuse(name, " is a null pointer");
  return *pointer;
}

/// `make` returns the new handle.
template <class Handle, class Make>
wn_status created(Handle** made, const Make& make) noexcept {
  return guarded([&] {
    required(made, "made") = nullptr;
    *made = make();
  });
}

template <class T>
std::span<const T> list_of(const T* first, int count, std::string_view name) {
  if (count < 0) core::refuse("the count of ", name, " is ", count, ", but cannot be negative");
  return {count > 0 ? &required(first, name) : first, static_cast<std::size_t>(count)};
}

inline const context& context_of(const wn_context* handle) { return required(handle, "the context").where; }

inline cudaStream_t stream_of(const wn_context* handle, void* given) {
  return given != nullptr ? static_cast<cudaStream_t>(given) : required(handle, "the context").default_stream;
}

/// Refuses a number that is none of the first `count` enumerators.
template <class Enum>
Enum enumerator(int value, int count, std::string_view name) {
  if (value < 0 || value >= count) core::refuse(name, " is ", value, ", but must be from 0 to ", count - 1);
  return static_cast<Enum>(value);
}

dtype type_of(int type);
inline int c_type_of(dtype type) { return WN_F32 + static_cast<int>(type); }
layout layout_of(const wn_view& given);
inline bool is_given(const wn_view& optional) { return optional.data != nullptr || optional.rank != 0; }
/// For a batch whose data is an array of pointers: the layout of one matrix, and of them all.
layout member_layout(const wn_view& given);
layout layout_by_pointers(const wn_view& given);

/// Refuses integers.
dtype real_type(std::string_view op, int type);

/// Refuses another type.
void require_type(std::string_view op, const wn_view& given, dtype expected);

template <class T>
view<T> typed(std::string_view op, const wn_view& given) {
  require_type(op, given, dtype_of<T>);
  return {static_cast<T*>(const_cast<void*>(given.data)), layout_of(given)};
}

template <class T>
std::vector<view<T>> typed(std::string_view op, std::span<const wn_view> given) {
  std::vector<view<T>> all;
  for (const wn_view& each : given) all.push_back(typed<T>(op, each));
  return all;
}

/// Views without their C++ type, and the layouts that they point to.
class erased_views {
 public:
  explicit erased_views(std::span<const wn_view> given, layout (*read)(const wn_view&) = layout_of);
  erased_views(const erased_views&) = delete;
  erased_views& operator=(const erased_views&) = delete;

  [[nodiscard]] int alignment() const { return core::common_alignment(views); }

  std::vector<layout> layouts;
  std::vector<detail::any_view> views;
};

int alignment_of(std::initializer_list<wn_view> views);

/// Refuses a factor that was written as a bare number, unless that is 0.
bool is_set(const wn_scalar& given);
detail::any_scalar erased(const wn_scalar& given, dtype type, int by_default);
/// Refuses an option that the operation does not take.
detail::any_options run_options_of(const signature& takes, const wn_options& options);

/// The options of a plan's run, completed from those it was made with. Refuses any that only planning could heed.
wn_options options_for_run(const wn_plan& plan, wn_options given);

/// One call of an operation's entry, which either runs it or makes a plan.
class request {
 public:
  request(const wn_context* handle, const wn_options* given, wn_plan** made);

  /// The options of a one-call, whose factors are of type `T`.
  template <class T>
  [[nodiscard]] scaled_options<T> scaled(const signature& takes) const {
    const detail::any_options all = run_options_of(takes, options);
    return {scalar<T>(all.alpha), scalar<T>(all.beta), all.stream, all.workspace};
  }

  [[nodiscard]] bool plans() const { return made_ != nullptr; }
  [[nodiscard]] plan_options planning() const;
  void deliver(core::shared_plan state, const signature& takes, std::shared_ptr<const void> constants = {}) const;

  const context& where;
  wn_options options;

 private:
  wn_plan** made_;
};

/// These two make an entry from the function of its operation, which takes a request and the other arguments.
template <class Operation, class... Arguments>
wn_status enqueue(const Operation& operation, const wn_context* handle, const wn_options* options,
                  const Arguments&... arguments) noexcept {
  return guarded([&] { operation(request(handle, options, nullptr), arguments...); });
}

template <class Operation, class... Arguments>
wn_status make_plan(const Operation& operation, const wn_context* handle, const wn_options* options, wn_plan** made,
                    const Arguments&... arguments) noexcept {
  return guarded([&] {
    required(made, "made") = nullptr;
    operation(request(handle, options, made), arguments...);
  });
}

}  // namespace warpnest::c_api
