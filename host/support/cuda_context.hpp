/// The CUDA context that a GPU's memory, kernels and handles live in.
///
/// `cudaSetDevice` creates a context on any device that it is given, so using it to restore the previous device could
/// create one on a GPU that the program never used. These classes push and pop driver API contexts instead.
#pragma once

#include <functional>

struct CUctx_st;
struct CUstream_st;

namespace warpnest::core {

class cuda_context {
 public:
  /// None, for work that has no GPU.
  cuda_context() = default;
  /// The current context if it is on that device, or else the device's primary context. It touches no other device.
  explicit cuda_context(int device);
  static cuda_context current();

  [[nodiscard]] int device() const { return device_; }
  /// Unique within this process, even for the same device after `cudaDeviceReset`.
  [[nodiscard]] unsigned long long id() const { return id_; }
  /// False after `cudaDeviceReset`, and once CUDA has shut down.
  [[nodiscard]] bool is_alive() const noexcept;

  /// For destructors, on any thread. Calls `free` with this context current, without invalidating a stream capture. It
  /// does nothing if the context was destroyed, since its objects are gone and their addresses may have been reused.
  void release(const std::function<void()>& free) const noexcept;

 private:
  friend class device_scope;

  int device_ = -1;
  CUctx_st* handle_ = nullptr;
  unsigned long long id_ = 0;
};

/// For a stream of another context than the current one, such as a green context, asks with that context current.
/// For any other stream the answer is true.
bool holds_in_context_of(CUstream_st* stream, const std::function<bool()>& question);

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
