/// The core of the C API: opaque handles, exceptions as status codes, and C's views and options as a `request`.
#pragma once

#include <forward_list>
#include <memory_resource>
#include <mutex>
#include <span>

#include "host/plan/context_state.hpp"
#include "warpnest/warpnest.h"
#include "warpnest/warpnest.hpp"

/// `wn_create_context` resolves to this in a file that is compiled with the per-thread default stream.
extern "C" wn_status wn_create_context_per_thread(int device, const wn_context_options* options, wn_context** made);

/// For the Fortran module's own checks: makes this the last error, and returns `WN_INVALID_ARGUMENT`.
extern "C" wn_status wn_detail_refuse(const char* message);

/// Fortran's maxloc or minloc. With axes to reduce, `out` is as for argmax. Without, it has an element for each axis.
extern "C" wn_status wn_detail_locate(const wn_context* context, int op, wn_view x, wn_view out,
                                      const wn_options* options);

struct wn_context {
  warpnest::context ctx;
  cudaStream_t default_stream = nullptr;
};

struct wn_plan {
  warpnest::core::shared_plan state;
  wn_options planned;
  std::string pin;
  std::string explanation;
  mutable std::once_flag listed;
  mutable std::vector<warpnest::candidate> candidates;
  std::vector<warpnest::detail::any_scalar> more_factors;
};

namespace warpnest::c_api {

/// Call it in a catch block. It stores the exception's message for `wn_last_error`, and returns its status code.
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
  if (pointer == nullptr) core::refuse("{} is a null pointer", name);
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
  if (count < 0) core::refuse("the count of {} is {}, but cannot be negative", name, count);
  return {count > 0 ? &required(first, name) : first, static_cast<std::size_t>(count)};
}

inline const context& context_of(const wn_context* handle) { return required(handle, "the context").ctx; }

inline cudaStream_t stream_of(const wn_context* handle, void* given) {
  return given != nullptr ? static_cast<cudaStream_t>(given) : required(handle, "the context").default_stream;
}

dtype type_of(int type);
inline int c_type_of(dtype type) { return WN_F32 + static_cast<int>(type); }
inline bool is_given(const wn_view& optional) { return optional.data != nullptr || optional.rank != 0; }

/// Turns C's views into the library's, and keeps the layouts that those point to.
class view_reader {
 public:
  view_reader() {}  // NOLINT(*-member-init, *-use-equals-default): `room_` needs no zeros.

  detail::any_view read(const wn_view& given, bool by_pointers = false);
  std::vector<detail::any_view> read(std::span<const wn_view> given, bool by_pointers = false);

 private:
  /// The layouts of a usual call fit here, and cost no allocation.
  std::array<std::byte, 8 * sizeof(layout)> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::forward_list<layout> layouts_{&memory_};
};

/// Throws if a scalar such as alpha was written as a bare number other than 0.
bool is_set(const wn_scalar& given);
detail::any_scalar erased(const wn_scalar& given, dtype type, int by_default);

/// The arguments of an operation's function in C.
struct arguments {
  /// One argument that is a view, or a list of them.
  struct views : std::span<const wn_view> {
    views(std::span<const wn_view> list = {}) : span(list) {}
    views(const wn_view& one) : span(&one, 1) {}
  };

  const core::operation& op;
  std::initializer_list<views> operands;  ///< Without those that come in `wn_options`.
  std::vector<core::constant_use> constants{};
  std::string_view text{};
  std::initializer_list<index_t> first_options{};  ///< Those that are function arguments, not members of `wn_options`.
  const wn_scalar* first_factor = nullptr;         ///< Likewise.
  std::span<const detail::any_scalar> more_factors{};
};

void enqueue(const wn_context* context, const arguments& given, const wn_options* options);
wn_plan* make_plan(const wn_context* context, const arguments& given, const wn_options* options);

}  // namespace warpnest::c_api

/// Defines `wn_NAME` and `wn_plan_NAME`, given their own parameters in parentheses and then the members of `arguments`.
#define WN_OPERATION(name, parameters, ...)                                                                 \
  wn_status wn_##name(const wn_context* context, WN_UNBRACKETED parameters, const wn_options* options) {    \
    return guarded([&] { enqueue(context, {__VA_ARGS__}, options); });                                      \
  }                                                                                                         \
  wn_status wn_plan_##name(const wn_context* context, WN_UNBRACKETED parameters, const wn_options* options, \
                           wn_plan** made) {                                                                \
    return created(made, [&] { return make_plan(context, {__VA_ARGS__}, options); });                       \
  }
#define WN_UNBRACKETED(...) __VA_ARGS__
