#include "cuda/reduce/instances.cuh"

template struct warpnest::kernels::reduce_instances<float>;
