#pragma once

#include "host/plan/runtime.hpp"
#include "warpnest/view.hpp"

namespace warpnest::ops::reduce {

/// Converts argmax's result to that of Fortran's maxloc. If `whole` has rank 0, it adds 1 to each of `places`.
/// Otherwise the first place is a flat index into `whole`, and `places` gets its 1-based subscripts, last axis first.
void make_subscripts(const core::runtime& rt, const view<index_t>& places, const layout& whole, cudaStream_t stream);

}  // namespace warpnest::ops::reduce
