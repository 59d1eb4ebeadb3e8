#pragma once

#include "host/core/runtime.hpp"
#include "warpnest/view.hpp"

namespace warpnest::ops::reduce {

/// Enqueues the step from argmax to Fortran's maxloc. If `whole` has no axes, it adds 1 to each of `places`. Otherwise
/// the first of them is an index into `whole`, and they get its subscripts from 1, the last axis first.
void make_subscripts(const core::runtime& where, const view<index_t>& places, const layout& whole, cudaStream_t stream);

}  // namespace warpnest::ops::reduce
