#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>

namespace warpnest {

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define WARPNEST_PER_THREAD true
#else
#define WARPNEST_PER_THREAD false
#endif

/// Converts to and from `cudaStream_t`. As in CUDA's own calls, a null stream means the default stream of the calling
/// translation unit, which under `--default-stream per-thread` is `cudaStreamPerThread`.
class stream_ref {
 public:
  // The template argument gives the two settings different symbols, so one program can have files of both.
  template <bool PerThread = WARPNEST_PER_THREAD>
  stream_ref(cudaStream_t stream = nullptr) noexcept
      : stream_(PerThread && stream == nullptr ? cudaStreamPerThread : stream) {}

  /// From another library's class for a stream.
  template <class Stream, bool PerThread = WARPNEST_PER_THREAD,
            std::enable_if_t<std::is_class_v<Stream> && std::is_convertible_v<const Stream&, cudaStream_t>, int> = 0>
  stream_ref(const Stream& stream) : stream_(stream) {
    if (PerThread && stream_ == nullptr) stream_ = cudaStreamPerThread;
  }

  /// The stream, as CUDA takes it.
  operator cudaStream_t() const noexcept { return stream_; }

 private:
  cudaStream_t stream_;
};

#undef WARPNEST_PER_THREAD

}  // namespace warpnest
