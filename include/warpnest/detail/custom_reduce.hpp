/// How `transform_reduce` hands its kernels to the library.
#pragma once

#include <cuda_runtime_api.h>

#include "warpnest/context.hpp"
#include "warpnest/detail/reduce_args.hpp"
#include "warpnest/layout.hpp"

namespace warpnest::detail {

/// The caller's objects for one run.
struct custom_closure {
  const void* source;
  const void* reducer;
  /// For the reference context. Null if the caller's code is for the device alone.
  void (*on_host)(const custom_closure& self, index_t count, void* out);
};

/// `code` must live as long as the context, which keeps a plan under its address.
void reduce_custom(const context& where, const kernels::custom_reduction& code, const custom_closure& closure,
                   index_t count, void* out, cudaStream_t stream);

}  // namespace warpnest::detail
