#include "host/ops/field/transform.hpp"

#include <cufftXt.h>

#include <array>

#include "host/support/cuda.hpp"
#include "host/support/text.hpp"

namespace warpnest::ops::field {
namespace {

void check_cufft(cufftResult status) {
  if (status == CUFFT_SUCCESS) return;
  core::throw_vendor_error(core::formatted("cuFFT failed with status {}", static_cast<int>(status)),
                           status == CUFFT_ALLOC_FAILED);
}

/// cuFFT plans on the legacy default stream, which would invalidate the graph capture of any blocking stream.
void refuse_during_capture() {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(cudaStreamLegacy, &status) != cudaErrorStreamCaptureImplicit) return;
  cudaGetLastError();
  core::refuse(
      "field: cuFFT cannot make a plan while a blocking stream is being captured; plan before the capture, or capture "
      "a stream made with cudaStreamNonBlocking");
}

}  // namespace

transform::transform(dtype type, kind what, const std::vector<index_t>& lengths, index_t batch, side in, side out) {
  constexpr std::array<std::array<cufftType, 3>, 2> types{
      {{CUFFT_R2C, CUFFT_C2R, CUFFT_C2C}, {CUFFT_D2Z, CUFFT_Z2D, CUFFT_Z2Z}}};
  std::vector<long long> sizes(lengths.begin(), lengths.end());
  // cuFFT takes an axis of one point only if it is the last.
  while (sizes.size() > 1 && sizes.front() == 1) sizes.erase(sizes.begin());
  std::vector<long long> in_sizes = sizes, out_sizes = sizes;
  in_sizes.back() = in.pitch;
  out_sizes.back() = out.pitch;
  refuse_during_capture();
  check_cufft(cufftCreate(&handle_));
  try {
    check_cufft(cufftSetAutoAllocation(handle_, 0));
    check_cufft(cufftMakePlanMany64(handle_, static_cast<int>(sizes.size()), sizes.data(), in_sizes.data(), in.stride,
                                    in.distance, out_sizes.data(), out.stride, out.distance,
                                    types[type == dtype::f32 ? 0 : 1][static_cast<std::size_t>(what)], batch,
                                    &work_bytes_));
  } catch (const error&) {
    cufftDestroy(handle_);
    throw;
  }
}

transform::~transform() {
  gpu_.release([this] { cufftDestroy(handle_); });
}

void transform::enqueue(void* in, void* out, void* work, cudaStream_t stream, int direction) const {
  check_cufft(cufftSetStream(handle_, stream));
  if (work_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_, work));
  check_cufft(cufftXtExec(handle_, in, out, direction));
}

}  // namespace warpnest::ops::field
