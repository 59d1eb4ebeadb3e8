/// cuBLAS as a candidate, for the problems whose layouts BLAS can express.
#include "host/ops/gemm/cublas.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <mutex>

#include "host/core/launch_model.hpp"
#include "host/core/text.hpp"
#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr index_t int_limit = std::numeric_limits<int>::max();

struct shared_handle {
  cublasHandle_t handle = nullptr;
  std::mutex mutex;
};

/// The current device's handle. It takes long to make, so the process keeps it.
shared_handle& current_handle() {
  static std::mutex mutex;
  static std::map<int, shared_handle> handles;
  int device = 0;
  core::check(cudaGetDevice(&device), "asking for the current device");
  const std::scoped_lock lock(mutex);
  shared_handle& shared = handles[device];
  if (shared.handle == nullptr) {
    cublasHandle_t made = nullptr;  // A failure must leave the next plan free to try again.
    check_cublas(cublasCreate(&made));
    shared.handle = made;
  }
  return shared;
}

/// cuBLAS pads a matrix to tiles of at least 32, and runs large ones close to the peak.
double estimate(const form& f, const core::device_info& device) {
  const auto padded = [](index_t extent, index_t tile) { return static_cast<double>(kernels::round_up(extent, tile)); };
  const index_t tile = std::min(f.m, f.n) > 32 ? 64 : 32;
  const double tiles =
      static_cast<double>(f.batch) * padded(f.m, tile) * padded(f.n, tile) / static_cast<double>(tile * tile);
  const bool single = f.type == dtype::f32;
  const double lanes = f.precision == gemm_precision::tf32 && device.architecture >= 80 ? 4.0 * device.fp32_lanes_per_sm
                       : single ? 0.75 * device.fp32_lanes_per_sm
                                : 0.86 * std::max(device.fp64_lanes_per_sm, device.fp64_matrix_lanes_per_sm());
  const double terms = padded(f.k, 8) + (single ? 32 : 8);
  const double cycles = std::ceil(tiles / device.sm_count) * static_cast<double>(tile * tile) * terms / lanes;
  constexpr double most_bytes_per_sm_cycle = 24;  // Even from the L2 cache.
  const double moving = std::max(core::transfer_microseconds(device, f.bytes()),
                                 f.bytes() / (most_bytes_per_sm_cycle * device.sm_count * device.clock_mhz));
  return 3 + std::hypot(cycles / device.clock_mhz, 1.08 * moving);
}

/// A zero alpha must keep NaNs out, which cuBLAS does not promise, and it cannot mix host and device scalars.
template <class T>
bool accepts(const core::call& args) {
  return args.alpha.pointer == nullptr && args.beta.pointer == nullptr && core::typed<T>(args.alpha).value != 0;
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const auto product = cublas_call::of(f);
  if (!product || f.by_pointers) return std::nullopt;  // Its batched call may fault on pointers that are less aligned.
  const auto enqueue = [product = *product](std::span<const core::launch> /*none*/, const core::call& args) {
    shared_handle& shared = current_handle();
    const std::scoped_lock lock(shared.mutex);
    check_cublas(cublasSetStream(shared.handle, args.stream));
    check_cublas(cublasSetWorkspace(shared.handle, nullptr, 0));  // Streams and graphs must not share a work area.
    product.enqueue(shared.handle, args);
  };
  return core::recipe{.launches = {},
                      .enqueue = enqueue,
                      .accepts = f.type == dtype::f32 ? accepts<float> : accepts<double>,
                      .vendor_microseconds = estimate(f, device),
                      .prepare = [] {
                        current_handle();
                        return std::size_t{0};
                      }};
}

}  // namespace

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  core::throw_vendor_error(core::cat("cuBLAS failed: ", cublasGetStatusString(status)),
                           status == CUBLAS_STATUS_ALLOC_FAILED);
}

std::optional<cublas_call::matrix> cublas_call::as_matrix(index_t rows, index_t columns, index_t row_stride,
                                                          index_t column_stride) {
  for (const cublasOperation_t trans : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    const index_t leading = columns == 1 ? rows : column_stride;
    if ((rows == 1 || row_stride == 1) && leading >= rows && leading <= int_limit)
      return matrix{trans, static_cast<int>(leading)};
    std::swap(rows, columns);
    std::swap(row_stride, column_stride);
  }
  return std::nullopt;
}

std::optional<cublas_call> cublas_call::of(const form& f) {
  const auto a = as_matrix(f.m, f.k, f.a[1], f.a[2]);
  const auto b = as_matrix(f.k, f.n, f.b[2], f.b[1]);
  const auto c = as_matrix(f.m, f.n, f.c[1], f.c[2]);
  if (f.is_trivial() || !a || !b || !c || c->trans != CUBLAS_OP_N || std::max({f.batch, f.m, f.n, f.k}) > int_limit ||
      std::min({f.a[0], f.b[0], f.c[0]}) < 0) {
    return std::nullopt;
  }
  return cublas_call(f, *a, *b, *c);
}

void cublas_call::enqueue(cublasHandle_t handle, const core::call& args) const {
  core::with_real_type(form_.type, [&]<class T>(T) {
    const kernels::gemm_args<T> g = form_.bind<T>(args);
    constexpr cudaDataType type = std::is_same_v<T, float> ? CUDA_R_32F : CUDA_R_64F;
    const cublasComputeType_t arithmetic = type == CUDA_R_64F                        ? CUBLAS_COMPUTE_64F
                                           : form_.precision == gemm_precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                                     : CUBLAS_COMPUTE_32F;
    const int m = static_cast<int>(g.m), n = static_cast<int>(g.n), k = static_cast<int>(g.k),
              batch = static_cast<int>(g.batch);
    if (g.by_pointers) {
      check_cublas(cublasGemmBatchedEx(
          handle, a_.trans, b_.trans, m, n, k, &g.alpha.value, reinterpret_cast<const void* const*>(g.a.data), type,
          a_.leading, reinterpret_cast<const void* const*>(g.b.data), type, b_.leading, &g.beta.value,
          reinterpret_cast<void* const*>(g.c.data), type, c_.leading, batch, arithmetic, CUBLAS_GEMM_DEFAULT));
      return;
    }
    check_cublas(cublasGemmStridedBatchedEx(handle, a_.trans, b_.trans, m, n, k, &g.alpha.value, g.a.data, type,
                                            a_.leading, g.a.stride[0], g.b.data, type, b_.leading, g.b.stride[0],
                                            &g.beta.value, g.c.data, type, c_.leading, g.c.stride[0], batch, arithmetic,
                                            CUBLAS_GEMM_DEFAULT));
  });
}

core::solver cublas_solver() {
  return {"cublas", 1, kernel_sort::vendor, {}, core::no_parameters, core::downcasting(design)};
}

}  // namespace warpnest::ops::gemm
