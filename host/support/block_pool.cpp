#include "host/support/block_pool.hpp"

#include <algorithm>
#include <bit>

#include "host/support/capture.hpp"
#include "host/support/cuda.hpp"
#include "warpnest/detail/portable.hpp"

namespace warpnest::core {

struct block_pool::block {
  cuda_context gpu;
  std::size_t bytes = 0;
  unsigned long long capture = 0;
  void* memory = nullptr;
  cudaEvent_t last_use = nullptr;
  bool is_lent = true;

  static std::shared_ptr<block> make(const cuda_context& gpu, std::size_t bytes, unsigned long long capture) {
    const relaxed_capture_scope relaxed;
    std::shared_ptr<block> made(new block{gpu, bytes, capture}, [](block* gone) {
      gone->gpu.release([gone] {
        cudaFree(gone->memory);
        if (gone->last_use != nullptr) cudaEventDestroy(gone->last_use);
      });
      delete gone;
    });
    check(cudaMalloc(&made->memory, bytes), "borrowing a workspace");
    check(cudaEventCreateWithFlags(&made->last_use, cudaEventDisableTiming), "borrowing a workspace");
    return made;
  }
};

void* block_pool::borrow(std::size_t bytes, cudaStream_t stream) {
  const unsigned long long capture = capture_id(stream);
  const std::scoped_lock lock(mutex_);
  std::erase_if(all_, [](const auto& each) { return each.expired(); });
  for (const std::weak_ptr<block>& weak : all_) {
    const std::shared_ptr<block> each = weak.lock();
    if (!each || each->capture != capture || each->is_lent || each->bytes < bytes) continue;
    check(cudaStreamWaitEvent(stream, each->last_use), "borrowing a workspace");
    each->is_lent = true;
    return each->memory;
  }
  // A larger block takes the place of the idle ones. Rounding up keeps that rare while sizes grow.
  constexpr std::size_t coarsest = std::size_t{16} << 20;
  if (capture == 0) std::erase_if(kept_, [](const auto& each) { return !each->is_lent; });
  const std::size_t rounded = bytes < coarsest ? std::bit_ceil(bytes) : kernels::round_up(bytes, coarsest);
  const std::shared_ptr<block> made = block::make(gpu_, rounded, capture);
  all_.push_back(made);
  if (capture == 0) {
    kept_.push_back(made);
  } else {
    keep_with_graph(stream, {made});
  }
  return made->memory;
}

void block_pool::give_back(void* memory, cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<block>& weak : all_) {
    const std::shared_ptr<block> each = weak.lock();
    if (each && each->memory == memory) each->is_lent = cudaEventRecord(each->last_use, stream) != cudaSuccess;
  }
}

void block_pool::trim() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [](const auto& each) { return !each->is_lent; });
}

std::size_t block_pool::reserved_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t all = 0;
  for (const std::shared_ptr<block>& each : kept_) all += each->bytes;
  return all;
}

}  // namespace warpnest::core
