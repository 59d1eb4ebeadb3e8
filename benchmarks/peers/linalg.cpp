/// The batched calls of cuBLAS and cuSOLVER as the peer "nvidia", where the build has found cuSOLVER.
#ifdef WARPNEST_HAS_CUSOLVER
#include <cusolverDn.h>

#include "benchmarks/peers/cublas_handle.hpp"
#include "benchmarks/peers/peers.hpp"
#include "benchmarks/peers/vendor_types.hpp"
#include "host/ops/linalg/problem.hpp"
#include "tuning/timer.hpp"

namespace warpnest::bench {
namespace {

using namespace ops::linalg;
using ops::gemm::check_cublas;

void check_cusolver(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    core::throw_vendor_error(core::formatted("cuSOLVER failed with status {}", static_cast<int>(status)), false);
}

/// NVIDIA's calls overwrite their input, so they get a copy that is not timed.
template <class T>
class vendor_calls {
 public:
  vendor_calls(const context& gpu, const form& f, const core::call& args)
      : g_(f.bind<T>(args)),
        n_(f.n),
        sides_(static_cast<int>(f.sides)),
        count_(static_cast<int>(f.batch.count)),
        stream_(args.stream),
        blas_(gpu, args.stream),
        own_(gpu, is_kept_apart() ? f.batch.count * n_ * n_ : 0),
        factors_(is_kept_apart() ? own_.data() : g_.out.first.data),
        matrices_(gpu, pointers_to(factors_, n_)),
        outputs_(gpu, pointers_to(g_.out.first.data, has_sides(g_.op) ? sides_ : n_)),
        pivots_(gpu, f.batch.count * n_),
        info_(gpu, count_),
        work_(gpu, 0) {
    cusolverDnHandle_t handle = nullptr;
    syevjInfo_t settings = nullptr;
    check_cusolver(cusolverDnCreate(&handle));
    solver_.reset(handle);
    check_cusolver(cusolverDnSetStream(handle, stream_));
    check_cusolver(cusolverDnCreateSyevjInfo(&settings));
    jacobi_.reset(settings);
    if (g_.op != linalg_op::eigh) return;
    int size = 0;
    check_cusolver(for_type<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                               cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize)(
        handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n_, as_vendor(factors_), n_, g_.reals.first.data,
        &size, settings, std::min(count_, most_eigenproblems)));
    work_ = buffer<T>(gpu, size);
  }

  void prepare() const {
    const auto copy = [&](T* to, const T* from, index_t columns) {
      core::check(cudaMemcpyAsync(to, from, columns * n_ * count_ * sizeof(T), cudaMemcpyDefault, stream_),
                  "copying an input");
    };
    copy(factors_, g_.a.first.data, n_);
    if (has_sides(g_.op)) copy(g_.out.first.data, g_.b.first.data, sides_);
  }

  /// cuBLAS has a fused inverse up to size 32, beside the one from factors.
  void enqueue(bool fused) {
    int* const pivots = g_.op == linalg_op::lu ? g_.pivots.first.data : pivots_.data();
    int host_info = 0;
    if (fused) {
      return check_cublas(
          for_type<T>(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched, cublasZmatinvBatched)(
              blas_.get(), n_, matrices_.data(), n_, outputs_.data(), n_, info_.data(), count_));
    }
    if (factors_by_lu(g_.op)) {
      check_cublas(for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched)(
          blas_.get(), n_, matrices_.data(), n_, pivots, info_.data(), count_));
    }
    if (factors_by_cholesky(g_.op)) {
      check_cusolver(for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                                 cusolverDnZpotrfBatched)(solver_.get(), CUBLAS_FILL_MODE_LOWER, n_, matrices_.data(),
                                                          n_, info_.data(), count_));
    }
    if (g_.op == linalg_op::solve) {
      check_cublas(for_type<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched)(
          blas_.get(), CUBLAS_OP_N, n_, sides_, matrices_.data(), n_, pivots, outputs_.data(), n_, &host_info, count_));
    } else if (g_.op == linalg_op::solve_spd) {
      check_cusolver(for_type<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched,
                                 cusolverDnZpotrsBatched)(solver_.get(), CUBLAS_FILL_MODE_LOWER, n_, sides_,
                                                          matrices_.data(), n_, outputs_.data(), n_, info_.data(),
                                                          count_));
    } else if (g_.op == linalg_op::inverse) {
      check_cublas(for_type<T>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched)(
          blas_.get(), n_, matrices_.data(), n_, pivots, outputs_.data(), n_, info_.data(), count_));
    } else if (g_.op == linalg_op::eigh) {
      for (int first = 0; first < count_; first += most_eigenproblems) {
        check_cusolver(for_type<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched,
                                   cusolverDnZheevjBatched)(
            solver_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n_, as_vendor(factors_ + first * n_ * n_),
            n_, g_.reals.first.data + first * n_, as_vendor(work_.data()), static_cast<int>(work_.size()),
            info_.data() + first, jacobi_.get(), std::min(count_ - first, most_eigenproblems)));
      }
    }
  }

 private:
  /// The most for one call of `syevj`, whose workspace has an int for its size and about 1000 elements a matrix.
  static constexpr int most_eigenproblems = 1 << 19;

  using theirs = vendor_type<T>;

  [[nodiscard]] bool is_kept_apart() const { return has_sides(g_.op) || g_.op == linalg_op::inverse; }

  [[nodiscard]] std::vector<theirs*> pointers_to(T* first, index_t columns) const {
    std::vector<theirs*> all(count_);
    for (index_t i = 0; i < count_; ++i) all[i] = as_vendor(first + i * n_ * columns);
    return all;
  }

  kernels::linalg_args<T> g_;
  int n_, sides_, count_;
  cudaStream_t stream_;
  cublas_handle blas_;
  buffer<T> own_;
  T* factors_;
  buffer<theirs*> matrices_, outputs_;
  buffer<int> pivots_, info_;
  buffer<T> work_;
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_{nullptr, cusolverDnDestroy};
  std::unique_ptr<syevjInfo, decltype(&cusolverDnDestroySyevjInfo)> jacobi_{nullptr, cusolverDnDestroySyevjInfo};
};

std::vector<peer> linalg_peers(const context& gpu, const core::problem& task, const core::call& args) {
  using enum linalg_op;
  const form& f = dynamic_cast<const problem&>(task).canonical();
  const bool is_plain = !names_any(task, {"strides", "status", "conjugate"});
  const bool has_route = f.op == lu || f.op == cholesky || f.op == solve || f.op == inverse || f.op == eigh ||
                         (f.op == solve_spd && f.sides == 1);
  if (!is_plain || !has_route || task.is_empty() || !fits_ints(task)) return {};
  return matrix_types::dispatch(f.type, [&]<class T>(T) {
    const auto calls = std::make_shared<vendor_calls<T>>(gpu, f, args);
    const auto time_of = [&](bool fused) {
      return tuning::time_microseconds(args.stream, [&] { calls->prepare(), calls->enqueue(fused); }, 3);
    };
    const bool fused = f.op == inverse && f.n <= 32 && time_of(true) < time_of(false);
    return std::vector<peer>{{"nvidia", [calls, fused] { calls->enqueue(fused); }, [calls] { calls->prepare(); }}};
  });
}

const peer_source source("linalg", linalg_peers);

}  // namespace
}  // namespace warpnest::bench
#endif
