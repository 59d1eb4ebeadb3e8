/// The CUDA context that a GPU's memory, kernels and handles live in.
///
/// `cudaSetDevice` makes a CUDA context on any device that it is given, so it cannot put back a device that the program
/// never used. These classes push and pop the driver's contexts instead.
#pragma once

#include <functional>

struct CUctx_st;

namespace warpnest::core {

class cuda_context {
 public:
  /// None, for work that has no GPU.
  cuda_context() = default;
  /// The current one if it is on that device, and else the device's primary one. It touches no other device.
  explicit cuda_context(int device);
  static cuda_context current();

  [[nodiscard]] int device() const { return device_; }
  /// Never used again in this process, not even by the same device after `cudaDeviceReset`.
  [[nodiscard]] unsigned long long id() const { return id_; }
  /// False after `cudaDeviceReset`, and once CUDA has shut down.
  [[nodiscard]] bool is_alive() const noexcept;

  /// For destructors, on any thread. Calls `free` with this context current, without harm to a stream capture. A
  /// context that is gone took its objects with it, and their addresses may be in use again, so then it calls nothing.
  void release(const std::function<void()>& free) const noexcept;

 private:
  friend class device_scope;

  int device_ = -1;
  CUctx_st* handle_ = nullptr;
  unsigned long long id_ = 0;
};

/// Makes a GPU current for a scope. Throws `errc::no_device` if it has been reset.
class device_scope {
 public:
  explicit device_scope(const cuda_context& gpu);
  ~device_scope();
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

 private:
  bool pushed_ = false;
};

}  // namespace warpnest::core
