/// How `transform_reduce` and `nest` hand their kernels to the library.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "warpnest/context.hpp"
#include "warpnest/detail/reduce_args.hpp"
#include "warpnest/detail/request.hpp"

namespace warpnest::detail {

/// The caller's objects for one run.
struct callers_objects {
  const void* source;
  const void* reducer;
  /// For the reference context. Null if the caller's code is for the device alone.
  void (*on_host)(const callers_objects& self, index_t results, index_t terms, void* out);
};

/// The sizes of a custom reduction. A source gets a term's index from `offsets::of[0]` of the inner nest, and a
/// result's index from `offsets::of[2]` of the outer nest.
struct custom_loops {
  index_t results;
  index_t terms;
  bool results_adjacent;  ///< Whether adjacent results read adjacent memory. If not, adjacent terms do.
};

struct custom_options {
  cudaStream_t stream;
  std::string_view name;
  std::string_view pin;
};

const core::operation& nest_operation();
const core::operation& transform_reduce_operation();

/// `code` must live as long as the context, which caches a plan with its address as the key.
void reduce_custom(const context& ctx, const kernels::custom_reduction& code, const callers_objects& objects,
                   const custom_loops& loops, void* out, const custom_options& options);

/// The product of a nest's extents. Refuses a negative one, and a product past 63 bits.
index_t count_iterations(const char* which, const index_t* extents, int rank);

}  // namespace warpnest::detail
