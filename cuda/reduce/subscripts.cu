#include "cuda/reduce/subscripts.hpp"

namespace warpnest::kernels {
namespace {

__global__ void make_subscripts(const __grid_constant__ subscript_args args) {
  for (index_t number = global_thread(); number < args.count; number += grid_threads()) args.convert(number);
}

}  // namespace

instance subscript_kernel() { return instance_of(make_subscripts); }

}  // namespace warpnest::kernels
