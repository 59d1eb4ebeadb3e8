/// The solver that calls cuBLAS, for the problems whose layouts BLAS can express.
#include "host/ops/gemm/solvers/cublas.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <mutex>

#include "host/model/launch_model.hpp"
#include "host/ops/gemm/solvers.hpp"
#include "host/support/cuda_context.hpp"
#include "host/support/text.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr index_t int_limit = std::numeric_limits<int>::max();

struct shared_handle {
  cublasHandle_t handle = nullptr;
  std::mutex mutex;
};

/// The cuBLAS handle of the current CUDA context. Creating one is slow, so it is kept for the life of the process.
shared_handle& current_handle() {
  static std::mutex mutex;
  static std::map<unsigned long long, shared_handle> handles;
  const unsigned long long id = core::cuda_context::current().id();
  const std::scoped_lock lock(mutex);
  shared_handle& shared = handles[id];
  if (shared.handle == nullptr) {
    cublasHandle_t made = nullptr;  // A failure must leave the next plan free to try again.
    check_cublas(cublasCreate(&made));
    shared.handle = made;
    // By default cuBLAS may round the partial sums of split-K to 16 bits.
    check_cublas(cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  }
  return shared;
}

/// cuBLAS pads a matrix to tiles of at least 32, and runs large ones close to the peak.
core::vendor_kernel count_cublas(const form& f, const core::device_info& device) {
  const auto padded = [](index_t extent, index_t tile) { return static_cast<double>(round_up(extent, tile)); };
  const index_t tile = std::min(f.m, f.n) > 32 ? 64 : 32;
  const double tiles =
      static_cast<double>(f.batch) * padded(f.m, tile) * padded(f.n, tile) / static_cast<double>(tile * tile);
  using enum core::arithmetic_unit;
  const bool single = core::unit_of(f.type) == fp32, narrow = core::is_narrow(f.type) && device.has(f16_tensor),
             lowered = single && f.precision == gemm_precision::tf32 && device.has(tf32_tensor);
  const double terms = padded(f.k, 8) + (narrow   ? 128
                                         : single ? 32
                                                  : 8);  // The epilogue takes as long as those extra terms.
  const double products =
      std::ceil(tiles / device.sm_count) * static_cast<double>(tile * tile) * terms * core::products_in(f.type);
  return {{.bytes = f.bytes() / device.sm_count,
           .unit = narrow                    ? f16_tensor
                   : lowered                 ? tf32_tensor
                   : single                  ? fp32
                   : device.has(fp64_tensor) ? fp64_tensor
                                             : fp64,
           .events = {{narrow    ? (std::min(f.m, f.n) > 64 ? "cublas.large_product_f16" : "cublas.product_f16")
                       : lowered ? "cublas.product_tf32"
                       : single  ? "cublas.product_f32"
                                 : "cublas.product_f64",
                       products},
                      {"cublas.traffic", 1}}},
          f.bytes()};
}

/// With alpha = 0, NaNs in the inputs must not reach c, which cuBLAS does not promise. Nor can it mix host and device
/// scalars, or work in place as an element-wise contraction may.
template <class T>
bool accepts(const core::call& args) {
  return args.alpha.pointer == nullptr && args.beta.pointer == nullptr &&
         !core::is_host_zero(dtype_of<T>, args.alpha) && args.data[2] != args.data[0] && args.data[2] != args.data[1];
}

/// Only the pedantic compute types ignore the environment variables that lower cuBLAS's precision, such as
/// NVIDIA_TF32_OVERRIDE. They also disable the tensor cores, so in FP64 they are used only if emulation is set. No
/// variable affects 16-bit products.
cublasComputeType_t guarded_arithmetic(const form& f) {
  const cublasComputeType_t usual = usual_arithmetic(f);
  if (usual == CUBLAS_COMPUTE_32F && !core::is_narrow(f.type)) return CUBLAS_COMPUTE_32F_PEDANTIC;
  const bool may_emulate = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") != nullptr;
  return usual == CUBLAS_COMPUTE_64F && may_emulate ? CUBLAS_COMPUTE_64F_PEDANTIC : usual;
}

/// cuBLAS needs a work area for split-K, which pays where the outputs alone cannot fill the GPU.
std::size_t work_area_bytes(const form& f, const core::device_info& device) {
  constexpr index_t tile = 128, shortest_split = 256;
  const index_t tiles = f.batch * ceil_div(f.m, tile) * ceil_div(f.n, tile);
  if (f.k < shortest_split || tiles >= index_t{4} * device.sm_count) return 0;
  return static_cast<std::size_t>(device.can().cublas_work_mib) << 20;
}

/// cuBLAS's pointer-array call may fault on poorly aligned matrices, and the host cannot see those pointers. It has
/// bfloat16 only where tensor cores do.
bool is_legal(const form& f, const core::device_info& device) {
  return !f.by_pointers && (f.type != dtype::bf16 || device.has(core::arithmetic_unit::f16_tensor));
}

std::optional<core::recipe> recipe_of(const form& f, const core::device_info& device) {
  const auto product = cublas_call::of(f);
  if (!product) return std::nullopt;
  const auto shared = std::make_shared<shared_handle*>();  // Planning fills it in.
  const std::size_t work_bytes = work_area_bytes(f, device);
  const auto enqueue = [product = *product, shared, work_bytes, arithmetic = guarded_arithmetic(f)](
                           std::span<const core::launch> /*none*/, const core::call& args) {
    auto& [handle, mutex] = **shared;
    const std::scoped_lock lock(mutex);
    check_cublas(cublasSetStream(handle, args.stream));
    // Streams and graphs must not share a work area, so cuBLAS never gets to use its own.
    check_cublas(cublasSetWorkspace(handle, work_bytes > 0 ? args.workspace : nullptr, work_bytes));
    product.enqueue(handle, args, arithmetic);
  };
  return core::recipe{.launches = {},
                      .enqueue = enqueue,
                      .workspace_bytes = work_bytes,
                      .accepts = core::inexact_types::dispatch(f.type, []<class T>(T) { return &accepts<T>; }),
                      .vendor_kernels = {count_cublas(f, device)},
                      .prepare = [shared] {
                        *shared = &current_handle();
                        return std::size_t{0};
                      }};
}

}  // namespace

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  core::throw_vendor_error(formatted("cuBLAS failed: {}", cublasGetStatusString(status)),
                           status == CUBLAS_STATUS_ALLOC_FAILED);
}

cudaDataType cuda_type_of(dtype type) {
  constexpr std::array in_order{CUDA_R_32F, CUDA_R_64F, CUDA_R_32I, CUDA_R_64I,
                                CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
  return in_order.at(static_cast<std::size_t>(type));
}

cublasComputeType_t usual_arithmetic(const form& f) {
  if (core::part_of(f.type) == dtype::f64) return CUBLAS_COMPUTE_64F;
  return f.precision == gemm_precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

std::optional<cublas_call::matrix> cublas_call::as_matrix(index_t rows, index_t columns, index_t row_stride,
                                                          index_t column_stride, bool conjugated) {
  // BLAS conjugates only a matrix that it also transposes.
  for (const cublasOperation_t trans : {CUBLAS_OP_N, conjugated ? CUBLAS_OP_C : CUBLAS_OP_T}) {
    const index_t leading = columns == 1 ? rows : column_stride;
    if ((rows == 1 || row_stride == 1) && leading >= rows && leading <= int_limit &&
        conjugated == (trans == CUBLAS_OP_C))
      return matrix{trans, static_cast<int>(leading)};
    std::swap(rows, columns);
    std::swap(row_stride, column_stride);
  }
  return std::nullopt;
}

std::optional<cublas_call> cublas_call::of(const form& f) {
  const auto a = as_matrix(f.m, f.k, f.a[1], f.a[2], f.conjugate_a);
  const auto b = as_matrix(f.k, f.n, f.b[2], f.b[1], f.conjugate_b);
  const auto c = as_matrix(f.m, f.n, f.c[1], f.c[2], false);
  if (f.is_trivial() || !a || !b || !c || c->trans != CUBLAS_OP_N || std::max({f.batch, f.m, f.n, f.k}) > int_limit ||
      std::min({f.a[0], f.b[0], f.c[0]}) < 0) {
    return std::nullopt;
  }
  return cublas_call(f, *a, *b, *c);
}

void cublas_call::enqueue(cublasHandle_t handle, const core::call& args, cublasComputeType_t arithmetic) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) {
    const kernels::gemm_args<T> g = form_.bind<T>(args);
    const cudaDataType type = cuda_type_of(form_.type);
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
  return core::untuned_solver<problem>{
      .name = "cublas", .sort = kernel_sort::vendor, .is_legal = is_legal, .recipe = recipe_of};
}

}  // namespace warpnest::ops::gemm
