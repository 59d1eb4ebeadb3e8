#include "host/support/cuda_context.hpp"

#include "host/support/driver.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

struct driver_functions {
  decltype(&cuDeviceGet) device_of = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain_primary =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxGetCurrent) get_current = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUresult (*of_stream)(CUstream, CUcontext*) = driver_function<CUresult(CUstream, CUcontext*)>("cuStreamGetCtx");
  decltype(&cuCtxGetId) get_id = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(&cuCtxPushCurrent) push = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(&cuCtxPopCurrent) pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
};

const driver_functions& driver() {
  static const driver_functions functions;
  return functions;
}

bool has_id(CUcontext handle, unsigned long long id) {
  unsigned long long found = 0;
  return handle != nullptr && driver().get_id(handle, &found) == CUDA_SUCCESS && found == id;
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "asking for the current device");
  return device;
}

void pop_context() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace

cuda_context::cuda_context(int device) : device_(device) {
  constexpr std::string_view doing = "starting the GPU";
  if (current_device() == device) {
    const relaxed_capture_scope relaxed;
    check(cudaFree(nullptr), doing);  // The runtime makes its context at the first call that needs one.
    check_driver(driver().get_current(&handle_), doing);
  } else {
    CUdevice card = 0;
    check_driver(driver().device_of(&card, device), doing);
    check_driver(driver().retain_primary(&handle_, card), doing);  // For the life of the process, as the runtime does.
  }
  check_driver(driver().get_id(handle_, &id_), doing);
}

cuda_context cuda_context::current() { return cuda_context(current_device()); }

// NOLINTBEGIN(bugprone-exception-escape): `driver` can throw only at its first call, which the constructor made.
bool cuda_context::is_alive() const noexcept { return has_id(handle_, id_); }

void cuda_context::release(const std::function<void()>& free) const noexcept {
  if (!is_alive() || driver().push(handle_) != CUDA_SUCCESS) return;
  {
    const relaxed_capture_scope relaxed;
    free();
  }
  pop_context();
}
// NOLINTEND(bugprone-exception-escape)

bool holds_in_context_of(CUstream_st* stream, const std::function<bool()>& question) {
  CUcontext current = nullptr, own = nullptr;
  if (stream == nullptr || driver().of_stream(stream, &own) != CUDA_SUCCESS) return true;
  if (driver().get_current(&current) == CUDA_SUCCESS && current == own) return true;
  check_driver(driver().push(own), "selecting a stream's context");
  const std::shared_ptr<void> restore(nullptr, [](void* /*unused*/) { pop_context(); });
  return question();
}

device_scope::device_scope(const cuda_context& gpu) {
  // Asking for the id of a thread's missing context would show as an API error in compute-sanitizer.
  CUcontext current = nullptr;
  if (driver().get_current(&current) == CUDA_SUCCESS && has_id(current, gpu.id_)) return;
  if (!gpu.is_alive())
    throw_error(errc::no_device, "GPU {} was reset after this context was made; make a new context", gpu.device_);
  // The thread may have a context of the program's own on this GPU, such as a green context. A new thread has none, and
  // the runtime then misreports pointers and the driver refuses tensor maps.
  if (current != nullptr && current_device() == gpu.device_) return;
  check_driver(driver().push(gpu.handle_), "selecting the context's device");
  pushed_ = true;
}

device_scope::~device_scope() {  // NOLINT(bugprone-exception-escape): the constructor has loaded the driver.
  if (pushed_) pop_context();
}

}  // namespace warpnest::core
