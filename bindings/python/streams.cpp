/// A stream on each GPU, for the arrays of libraries that do not say which stream is current, such as JAX.
#include <map>

#include "bindings/python/module.hpp"
#include "host/support/cuda.hpp"

namespace warpnest::python {
namespace {

/// Makes a GPU current, without disturbing another thread's capture.
struct gpu_scope {
  explicit gpu_scope(int device) : current(default_context(device).state().runtime->cuda) {}

  core::device_scope current;
  core::relaxed_capture_scope relaxed;
};

cudaStream_t own_stream(int device) {
  static std::map<int, cudaStream_t> streams;  // The GIL guards it.
  if (const auto known = streams.find(device); known != streams.end()) return known->second;
  const gpu_scope scope(device);
  return streams.try_emplace(device, core::make_stream().release()).first->second;
}

}  // namespace

void wait_for_own_stream(int device) {
  auto* const stream = own_stream(device);
  const gpu_scope scope(device);
  const nb::gil_scoped_release released;
  core::check(cudaStreamSynchronize(stream), "waiting for a stream");
}

void add_streams(nb::module_& module) {
  module.def("own_stream", [](int device) { return reinterpret_cast<std::uintptr_t>(own_stream(device)); });
}

}  // namespace warpnest::python
