/// Runs a call through the C API and through the C++ one.
#pragma once

#include <functional>

#include "tests/support/support.hpp"
#include "warpnest/warpnest.h"

namespace test {

template <class T>
constexpr int c_type = std::is_integral_v<T> ? (sizeof(T) == 4 ? WN_I32 : WN_I64) : (sizeof(T) == 4 ? WN_F32 : WN_F64);

template <class T>
wn_view c_view(const wn::view<T>& given) {
  wn_view made{given.data(), c_type<T>, given.layout().rank(), {}, {}, 1};
  for (int axis = 0; axis < made.rank; ++axis) {
    made.extents[axis] = given.layout().extent(axis);
    made.strides[axis] = given.layout().stride(axis);
  }
  return made;
}

template <class T>
std::vector<T> whole_numbers(std::size_t count) {
  std::vector<T> all(count);
  for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<T>(i * i * 7 % 11) - 4;
  return all;
}

/// A context of each API on one device, with inputs and room for outputs.
template <class T>
struct twins {
  explicit twins(const wn::context& cpp) : ctx(cpp), in(cpp, whole_numbers<T>(4000)), out(cpp, 2000) {
    REQUIRE((cpp.kind() == wn::context_kind::gpu ? wn_create_context(WN_CURRENT_DEVICE, nullptr, &c)
                                                 : wn_create_reference_context(&c)) == WN_SUCCESS);
  }
  ~twins() { wn_destroy_context(c); }
  twins(const twins&) = delete;
  twins& operator=(const twins&) = delete;

  /// Each `number` gives other values.
  wn::view<const T> input(int number, const wn::layout& shape) const { return {in.data() + 404 * number, shape}; }
  wn::view<T> output(int number, const wn::layout& shape) { return {out.data() + 500 * number, shape}; }

  std::vector<T> after(const std::function<void()>& action) {
    out.upload(std::vector<T>(out.size(), 3));
    action();
    return out.download();
  }

  /// The one-call and the plan of the C API must both write what C++ does.
  template <class Call, class Plan>
  void compare(const std::function<void()>& in_cpp, const Call& in_c, const Plan& planning,
               const std::vector<wn_view>& views, const wn_options& options) {
    const std::vector<T> expected = after(in_cpp);
    CHECK(expected != std::vector<T>(out.size(), 3));
    const auto succeeds = [](wn_status status) {
      CHECK((status == WN_SUCCESS ? "" : std::string(wn_last_error())).empty());
    };
    CHECK(after([&] { succeeds(in_c()); }) == expected);
    wn_plan* plan = nullptr;
    succeeds(planning(&plan));
    CHECK(after([&] { succeeds(wn_run(plan, views.data(), static_cast<int>(views.size()), &options)); }) == expected);
    wn_options only_the_views{.segments = options.segments, .mass = options.mass, .scale = options.scale};
    CHECK(after([&] { succeeds(wn_run(plan, views.data(), static_cast<int>(views.size()), &only_the_views)); }) ==
          expected);
    only_the_views.pin = "another";
    CHECK(wn_run(plan, views.data(), static_cast<int>(views.size()), &only_the_views) == WN_INVALID_ARGUMENT);
    wn_destroy_plan(plan);
  }

  /// For an operation whose two entries take these arguments.
  template <class Call, class Plan, class... Arguments>
  void check(const std::function<void()>& in_cpp, Call* call, Plan* plan, const std::vector<wn_view>& views,
             const wn_options& options, const Arguments&... arguments) {
    compare(
        in_cpp, [&] { return call(c, arguments..., &options); },
        [&](wn_plan** made) { return plan(c, arguments..., &options, made); }, views, options);
  }

  wn::context ctx;
  wn_context* c = nullptr;
  const wn::buffer<T> in;
  wn::buffer<T> out;
};

}  // namespace test
