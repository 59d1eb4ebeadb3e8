/// Convolutions.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_conv_filter : core::constant_use {};

wn_status wn_create_conv_filter(const wn_context* context, wn_view w, wn_conv_filter** made) {
  return created(
      made, [&] { return new wn_conv_filter{detail::make_conv_filter(context_of(context), view_reader().read(w))}; });
}

void wn_destroy_conv_filter(wn_conv_filter* filter) { delete filter; }

WN_OPERATION(conv, (wn_view x, wn_view w, wn_view y), detail::conv_operation(), {x, w, y})

WN_OPERATION(conv_with_filter, (wn_view x, const wn_conv_filter* w, wn_view y), detail::conv_operation(), {x, {}, y},
             {required(w, "conv: the filter")})
