#include "host/support/workspace_pool.hpp"

#include "host/support/background.hpp"
#include "host/support/cuda.hpp"

namespace warpnest::core {
namespace {

/// Smaller workspaces fit in the idle pool on many streams at once, and their runs are too short for any bookkeeping.
constexpr std::size_t large_loan_bytes = idle_pool_bytes / 16;

}  // namespace

workspace_pool::workspace_pool(const cuda_context& gpu) : gpu_(gpu), blocks_(gpu) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, gpu.device()), "making the workspace pool");
  if (has_pools == 0) return;
  const relaxed_capture_scope relaxed;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu.device();
  check(cudaMemPoolCreate(&pool_, &properties), "making the workspace pool");
  cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold_);
}

workspace_pool::~workspace_pool() {
  if (pool_ == nullptr) return;
  gpu_.release([this] { cudaMemPoolDestroy(pool_); });  // CUDA defers this until all its memory is freed.
}

void* workspace_pool::borrow(std::size_t bytes, cudaStream_t stream) {
  if (pool_ == nullptr) return blocks_.borrow(bytes, stream);
  if (bytes >= large_loan_bytes) note_large_loan();
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, pool_, stream), "borrowing a workspace");
  return memory;
}

void workspace_pool::give_back(void* memory, cudaStream_t stream) {
  if (pool_ == nullptr) return blocks_.give_back(memory, stream);
  cudaFreeAsync(memory, stream);
}

void workspace_pool::trim() {
  if (pool_ == nullptr) return blocks_.trim();
  shrink_to(0);
  check(cudaDeviceGraphMemTrim(gpu_.device()), "freeing the memory of graphs");
}

void workspace_pool::shrink_to(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  threshold_ = idle_pool_bytes;
  cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold_);
  cudaMemPoolTrimTo(pool_, bytes);
  std::uint64_t forget = 0;
  cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReservedMemHigh, &forget);
}

std::uint64_t workspace_pool::attribute(cudaMemPoolAttr which) const {
  std::uint64_t value = 0;
  check(cudaMemPoolGetAttribute(pool_, which, &value), "asking about the workspace pool");
  return value;
}

void workspace_pool::note_large_loan() {
  const relaxed_capture_scope relaxed;
  const std::scoped_lock lock(mutex_);
  if (const std::uint64_t most = attribute(cudaMemPoolAttrReservedMemHigh);
      most > threshold_ && reserved_bytes() < most) {
    threshold_ = most;
    cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold_);
  }
  if (++large_loans_ == 1) watch_for_idleness(large_loans_);
}

void workspace_pool::watch_for_idleness(std::uint64_t last_loan) {
  const auto look = [weak = weak_from_this(), last_loan] {
    const std::shared_ptr<workspace_pool> pool = weak.lock();
    if (!pool) return;
    std::unique_lock lock(pool->mutex_);
    if (pool->large_loans_ != last_loan) return pool->watch_for_idleness(pool->large_loans_);
    pool->large_loans_ = 0;
    lock.unlock();
    pool->gpu_.release([&] { pool->shrink_to(idle_pool_bytes); });
  };
  run_in_background(look, pool_idle_time);
}

}  // namespace warpnest::core
