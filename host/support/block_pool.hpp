#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>
#include <vector>

#include "host/support/cuda_context.hpp"

namespace warpnest::core {

/// Workspaces on a GPU without stream-ordered memory pools, such as a vGPU. Each is a block from `cudaMalloc`, which is
/// kept for the next run. An event orders that run after the last, so runs on several streams may take turns.
/// Every function needs the GPU to be current.
class block_pool {
 public:
  explicit block_pool(const cuda_context& gpu) : gpu_(gpu) {}

  /// The runs of one capture share blocks of their own, which its graph keeps.
  [[nodiscard]] void* borrow(std::size_t bytes, cudaStream_t stream);
  void give_back(void* memory, cudaStream_t stream);
  /// Frees the blocks that are not lent, which waits for the GPU.
  void trim();
  [[nodiscard]] std::size_t reserved_bytes() const;

 private:
  struct block;

  cuda_context gpu_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<block>> kept_;
  std::vector<std::weak_ptr<block>> all_;  ///< Those, and the graphs'.
};

}  // namespace warpnest::core
