/// cuSPARSE's batched solvers as the peer "cusparse", where the build has found cuSPARSE.
#ifdef WARPNEST_HAS_CUSPARSE
#include <cusparse.h>

#include "benchmarks/peers/peers.hpp"
#include "benchmarks/peers/vendor_types.hpp"
#include "host/ops/banded/problem.hpp"
#include "tuning/timer.hpp"

namespace warpnest::bench {
namespace {

using ops::banded::form;

void check_cusparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    core::throw_vendor_error(core::formatted("cuSPARSE failed: {}", cusparseGetErrorString(status)), false);
}

/// `strided` takes lines along the contiguous axis. The others take interleaved lines, and only `thomas` does not
/// pivot.
enum class banded_route { strided, thomas, lu, qr };

/// cuSPARSE overwrites its inputs and needs zeros outside the matrix, so it gets a copy that is not timed.
template <class T>
class cusparse_solver {
 public:
  cusparse_solver(const context& gpu, const form& f, const core::call& args, banded_route route)
      : g_(f.bind<T>(args)),
        route_(route),
        count_(static_cast<int>(f.lines.count)),
        points_(f.lines.count * f.length()),
        stream_(args.stream),
        diagonals_(gpu, f.band.diagonals() * points_),
        work_(gpu, 0) {
    cusparseHandle_t handle = nullptr;
    check_cusparse(cusparseCreate(&handle));
    handle_.reset(handle);
    check_cusparse(cusparseSetStream(handle, stream_));
    std::size_t bytes = 0;
    call(for_type<T>(cusparseSgtsv2StridedBatch_bufferSizeExt, cusparseDgtsv2StridedBatch_bufferSizeExt,
                     cusparseCgtsv2StridedBatch_bufferSizeExt, cusparseZgtsv2StridedBatch_bufferSizeExt),
         for_type<T>(cusparseSgtsvInterleavedBatch_bufferSizeExt, cusparseDgtsvInterleavedBatch_bufferSizeExt,
                     cusparseCgtsvInterleavedBatch_bufferSizeExt, cusparseZgtsvInterleavedBatch_bufferSizeExt),
         for_type<T>(cusparseSgpsvInterleavedBatch_bufferSizeExt, cusparseDgpsvInterleavedBatch_bufferSizeExt,
                     cusparseCgpsvInterleavedBatch_bufferSizeExt, cusparseZgpsvInterleavedBatch_bufferSizeExt),
         &bytes);
    work_ = buffer<std::byte>(gpu, bytes);
  }

  void prepare() {
    constexpr std::string_view doing = "copying a peer's input";
    const bool is_strided = route_ == banded_route::strided;
    for (int d = 0; d <= g_.band.diagonals(); ++d) {
      T* const copy = d < g_.band.diagonals() ? diagonals_.data() + d * points_ : g_.x.data;
      core::check(cudaMemcpyAsync(copy, g_.inputs[d].data, points_ * sizeof(T), cudaMemcpyDefault, stream_), doing);
      const int rows = std::abs(d - g_.band.lower), first = d < g_.band.lower ? 0 : g_.length - rows;
      if (rows == 0 || d == g_.band.diagonals()) continue;
      core::check(is_strided
                      ? cudaMemset2DAsync(copy + first, g_.length * sizeof(T), 0, rows * sizeof(T), count_, stream_)
                      : cudaMemsetAsync(copy + index_t{first} * count_, 0, sizeof(T) * rows * count_, stream_),
                  doing);
    }
  }

  void enqueue() {
    call(for_type<T>(cusparseSgtsv2StridedBatch, cusparseDgtsv2StridedBatch, cusparseCgtsv2StridedBatch,
                     cusparseZgtsv2StridedBatch),
         for_type<T>(cusparseSgtsvInterleavedBatch, cusparseDgtsvInterleavedBatch, cusparseCgtsvInterleavedBatch,
                     cusparseZgtsvInterleavedBatch),
         for_type<T>(cusparseSgpsvInterleavedBatch, cusparseDgpsvInterleavedBatch, cusparseCgpsvInterleavedBatch,
                     cusparseZgpsvInterleavedBatch),
         work_.data());
  }

 private:
  /// A routine and the one that gives its workspace's size differ only in their last argument.
  void call(auto strided, auto tridiagonal, auto pentadiagonal, auto* last) {
    const auto diagonal = [&](int d) { return as_vendor(diagonals_.data() + d * points_); };
    auto* const x = as_vendor(g_.x.data);
    if (route_ == banded_route::strided) {
      check_cusparse(
          strided(handle_.get(), g_.length, diagonal(0), diagonal(1), diagonal(2), x, count_, g_.length, last));
    } else if (g_.band.lower == 1) {
      const int algorithm = static_cast<int>(route_) - static_cast<int>(banded_route::thomas);
      check_cusparse(
          tridiagonal(handle_.get(), algorithm, g_.length, diagonal(0), diagonal(1), diagonal(2), x, count_, last));
    } else {
      check_cusparse(pentadiagonal(handle_.get(), 0, g_.length, diagonal(0), diagonal(1), diagonal(2), diagonal(3),
                                   diagonal(4), x, count_, last));
    }
  }

  kernels::banded_args<T> g_;
  banded_route route_;
  int count_;
  index_t points_;
  cudaStream_t stream_;
  buffer<T> diagonals_;
  buffer<std::byte> work_;
  std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)> handle_{nullptr, cusparseDestroy};
};

std::vector<banded_route> routes_for(const ops::banded::problem& task) {
  using enum banded_route;
  const form& f = task;
  const bool is_plain = !names_any(task, {"strides", "status", "conjugate", "periodic"}) && f.across.size() == 1;
  if (!is_plain || task.is_empty() || !fits_ints(task) || f.length() < 3 || f.band.lower != f.band.upper) return {};
  const bool is_interleaved = f.along.stride[f.x()] != 1;
  if (f.band.lower == 2 && is_interleaved) return {qr};
  if (f.band.lower != 1) return {};
  if (task.samples_need_pivots()) return is_interleaved ? std::vector{lu, qr} : std::vector<banded_route>();
  return is_interleaved ? std::vector{thomas, lu, qr} : std::vector{strided};
}

std::vector<peer> banded_peers(const context& gpu, const core::problem& any, const core::call& args) {
  const auto& task = dynamic_cast<const ops::banded::problem&>(any);
  std::vector<peer> fastest;
  double least = 0;
  for (const banded_route route : routes_for(task)) {
    ops::banded::number_types::dispatch(task.type(), [&]<class T>(T) {
      const auto solver = std::make_shared<cusparse_solver<T>>(gpu, task, args, route);
      const double time = tuning::time_microseconds(args.stream, [&] { solver->prepare(), solver->enqueue(); }, 3);
      if (!fastest.empty() && time >= least) return;
      least = time;
      fastest = {{"cusparse", [solver] { solver->enqueue(); }, [solver] { solver->prepare(); }}};
    });
  }
  return fastest;
}

const peer_source banded_source("banded", banded_peers);

}  // namespace
}  // namespace warpnest::bench
#endif
