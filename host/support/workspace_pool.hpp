#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "host/support/block_pool.hpp"
#include "host/support/cuda_context.hpp"

namespace warpnest::core {

/// What a pool keeps when it is idle.
inline constexpr std::uint64_t idle_pool_bytes = std::uint64_t{64} << 20;
inline constexpr std::chrono::milliseconds pool_idle_time{1000};

/// A context's stream-ordered memory pool (`cudaMallocFromPoolAsync`) for workspaces.
///
/// CUDA trims a pool to its release threshold at each synchronisation. Mapping a large workspace again takes longer
/// than most runs, so the threshold rises when a program asks again for memory that was released, as a loop does. It
/// falls back once there has been no large allocation for `pool_idle_time`.
class workspace_pool : public std::enable_shared_from_this<workspace_pool> {
 public:
  /// These need the GPU to be current.
  explicit workspace_pool(const cuda_context& gpu);
  [[nodiscard]] void* borrow(std::size_t bytes, cudaStream_t stream);
  void give_back(void* memory, cudaStream_t stream);
  /// Releases all the memory that no run is using, and that of graphs which are gone.
  void trim();

  [[nodiscard]] std::uint64_t reserved_bytes() const {
    return pool_ != nullptr ? attribute(cudaMemPoolAttrReservedMemCurrent) : blocks_.reserved_bytes();
  }

  ~workspace_pool();
  workspace_pool(const workspace_pool&) = delete;
  workspace_pool& operator=(const workspace_pool&) = delete;

 private:
  [[nodiscard]] std::uint64_t attribute(cudaMemPoolAttr which) const;
  void shrink_to(std::size_t bytes);
  void note_large_loan();
  /// Shrinks the pool after `pool_idle_time`, unless there has been a large allocation since `last_loan`.
  void watch_for_idleness(std::uint64_t last_loan);

  cuda_context gpu_;
  cudaMemPool_t pool_ = nullptr;  ///< Null on a GPU that has no pools, where `blocks_` serves.
  block_pool blocks_;
  std::mutex mutex_;
  std::uint64_t threshold_ = idle_pool_bytes;
  std::uint64_t large_loans_ = 0;  ///< Since it was last idle.
};

/// Workspace for a scope, given back in stream order.
class workspace_loan {
 public:
  workspace_loan(workspace_pool& pool, std::size_t bytes, cudaStream_t stream)
      : pool_(pool), stream_(stream), memory_(pool.borrow(bytes, stream)) {}
  ~workspace_loan() { pool_.give_back(memory_, stream_); }
  workspace_loan(const workspace_loan&) = delete;
  workspace_loan& operator=(const workspace_loan&) = delete;

  [[nodiscard]] void* memory() const { return memory_; }

 private:
  workspace_pool& pool_;
  cudaStream_t stream_;
  void* memory_;
};

}  // namespace warpnest::core
