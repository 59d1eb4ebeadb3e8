#include "cuda/reduce/instances.cuh"

template struct warpnest::kernels::reduce_instances<std::int32_t>;
