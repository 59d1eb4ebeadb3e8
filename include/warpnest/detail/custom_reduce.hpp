/// How `transform_reduce` and `nest` hand their kernels to the library.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "warpnest/context.hpp"
#include "warpnest/detail/reduce_args.hpp"
#include "warpnest/layout.hpp"

namespace warpnest::detail {

/// The caller's objects for one run.
struct custom_closure {
  const void* source;
  const void* reducer;
  /// For the reference context. Null if the caller's code is for the device alone.
  void (*on_host)(const custom_closure& self, index_t results, index_t terms, void* out);
};

/// A source finds the number of a term in array 0 of the inner nest, and that of a result in array 2 of the outer one.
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

/// `code` must live as long as the context, which keeps a plan under its address.
void reduce_custom(const context& where, const kernels::custom_reduction& code, const custom_closure& closure,
                   const custom_loops& loops, void* out, const custom_options& options);

/// The product of a nest's extents. Refuses a negative one, and a product past 63 bits.
index_t count_iterations(const char* which, const index_t* extents, int rank);

}  // namespace warpnest::detail
