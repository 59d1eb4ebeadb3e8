#include "warpnest/context.hpp"

#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"
#include "host/tables/model_files.hpp"

namespace warpnest {
namespace {

int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  cudaGetLastError();
  core::throw_error(errc::no_device, "no GPU can be used ({})", cudaGetErrorString(status));
}

int current_device() {
  device_count();
  int device = 0;
  core::check(cudaGetDevice(&device), "asking for the current device");
  return device;
}

std::shared_ptr<core::context_state> make_state(context_kind kind, core::cuda_context cuda, core::device_info device,
                                                const context_options& options) {
  core::settings settings = core::read_settings(options);
  if (kind == context_kind::gpu && !settings.as_gpu.empty())
    device = core::emulated_on(device, core::read_device_file(settings.as_gpu));
  if (kind != context_kind::reference) device.model = core::model_for(device, settings.config_dir);
  return std::make_shared<core::context_state>(
      std::make_shared<const core::runtime>(kind, cuda, std::move(device), std::move(settings), ops::operations()));
}

}  // namespace

context::context(const context_options& options) : context(current_device(), options) {}

context::context(int device, const context_options& options) {
  if (const int count = device_count(); device < 0 || device >= count) {
    core::throw_error(errc::no_device, "there is no GPU {}; this process sees {}, from 0", device, count);
  }
  const core::cuda_context cuda(device);
  const core::device_scope current(cuda);
  const core::relaxed_capture_scope relaxed;
  state_ = make_state(context_kind::gpu, cuda, core::query_device(device), options);
}

context context::reference() {
  return context(make_state(context_kind::reference, {}, {.name = "reference"}, {.use_tables = false}));
}

context context::described(const std::string& path, const context_options& options) {
  return context(make_state(context_kind::described, {}, core::read_device_file(path), options));
}

bool context::gpu_available() noexcept {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count > 0;
  cudaGetLastError();
  return false;
}

context_kind context::kind() const noexcept { return state_->runtime->kind; }

const std::string& context::name() const noexcept { return state_->runtime->device.name; }

void context::wait() const {
  if (kind() != context_kind::gpu) return;
  const core::device_scope current(state_->runtime->cuda);
  core::check(cudaDeviceSynchronize(), "waiting for the device");
}

void context::trim() const {
  wait();
  state_->kept.drop_if([](const core::plan_state& /*any*/) { return true; });
  if (kind() != context_kind::gpu) return;
  const core::device_scope current(state_->runtime->cuda);
  state_->runtime->pool().trim();
}

}  // namespace warpnest
