/// cuBLAS's grouped GEMM, as the baseline for batches of unequal sizes. It has no complex form, and cannot sum several
/// products into one C.
#include <map>

#include "benchmarks/peers/cublas_handle.hpp"
#include "benchmarks/peers/peers.hpp"
#include "host/ops/gemm/unequal/problem.hpp"

namespace warpnest::bench {
namespace {

/// The arguments of `cublasGemmGroupedBatchedEx`, with a group for each combination of sizes.
template <class T>
class grouped_call {
 public:
  grouped_call(const context& gpu, const ops::gemm::unequal_form& f, const core::call& args)
      : handle_(gpu, args.stream), memory_(gpu) {
    std::map<std::array<index_t, 3>, std::vector<gemm_product>> groups;
    for (const gemm_product& p : f.mix.sample(f.inputs)) groups[{p.m, p.n, p.k}].push_back(p);
    std::array<std::vector<void*>, 3> matrices;
    for (const auto& [sizes, members] : groups) {
      const gemm_product& first = members.front();
      const std::array numbers{first.m, first.n, first.k, first.lda, first.ldb, first.ldc, std::ssize(members)};
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers_[i].push_back(static_cast<int>(numbers[i]));
      for (const gemm_product& p : members) {
        for (std::size_t i = 0; const index_t offset : {p.a_offset, p.b_offset, p.c_offset}) {
          matrices[i].push_back(static_cast<T*>(args.data[i]) + offset);
          ++i;
        }
      }
    }
    for (std::size_t i = 0; i < pointers_.size(); ++i) pointers_[i] = memory_.add(matrices[i]);
    for (std::size_t i = 0; i < trans_.size(); ++i)
      trans_[i].assign(groups.size(), f.inputs[i].transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    ones_.assign(groups.size(), 1);
    zeros_.assign(groups.size(), 0);
  }

  void enqueue() const {
    const auto& [m, n, k, lda, ldb, ldc, counts] = numbers_;
    const cudaDataType type = ops::gemm::cuda_type_of(dtype_of<T>);
    ops::gemm::check_cublas(
        cublasGemmGroupedBatchedEx(handle_.get(), trans_[0].data(), trans_[1].data(), m.data(), n.data(), k.data(),
                                   ones_.data(), pointers_[0], type, lda.data(), pointers_[1], type, ldb.data(),
                                   zeros_.data(), pointers_[2], type, ldc.data(), static_cast<int>(counts.size()),
                                   counts.data(), dtype_of<T> == dtype::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F));
  }

 private:
  cublas_handle handle_;
  core::uploads memory_;
  std::array<std::vector<int>, 7> numbers_;
  std::array<std::vector<cublasOperation_t>, 2> trans_;
  std::vector<kernels::accumulator<T>> ones_, zeros_;
  std::array<void* const*, 3> pointers_{};
};

std::vector<peer> unequal_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto* const unequal = dynamic_cast<const ops::gemm::unequal_problem*>(&task);
  if (unequal == nullptr) return {};
  const ops::gemm::unequal_form& f = unequal->canonical();
  if (core::is_complex(f.type) || f.mix.terms() > 1 || f.summary.products == 0 || f.summary.smallest == 0) return {};
  using types = core::type_list<float, double, core::float16, core::bfloat16>;
  return {types::dispatch(f.type, [&]<class T>(T) {
    return peer{"cublas", [call = std::make_shared<const grouped_call<T>>(gpu, f, args)] { call->enqueue(); }};
  })};
}

const peer_source unequal_source("gemm", unequal_peers);

}  // namespace
}  // namespace warpnest::bench
