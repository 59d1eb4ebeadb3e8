#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "host/model/launch_model.hpp"
#include "host/plan/descriptor.hpp"
#include "host/support/cuda.hpp"
#include "host/support/cuda_context.hpp"
#include "host/support/environment.hpp"
#include "host/support/lru_cache.hpp"
#include "host/support/workspace_pool.hpp"
#include "host/tables/table_index.hpp"

namespace warpnest::core {

inline constexpr std::size_t most_resolved_kernels = 1024;

/// A kernel that is ready to launch with one size of block and of shared memory.
struct resolved_kernel {
  const void* function;
  std::weak_ptr<const void> loaded;  ///< What keeps a specialised `function` valid.
  block_resources block;
  int resident;
  /// The architecture that its source was compiled for, which decides what `wait_for_previous_kernel` does on any GPU.
  int compiled_for = 0;
};

/// The part of a context that its plans share, and keep alive.
class runtime {
 public:
  runtime(context_kind kind, cuda_context cuda, device_info device, settings options, const operation_list& known);

  /// The memory pool for workspaces. The first call creates it, and needs the GPU to be current.
  [[nodiscard]] workspace_pool& pool() const;

  /// The size of the GPU's memory. The first call needs the GPU to be current.
  [[nodiscard]] std::size_t memory_bytes() const;

  /// The tuning tables as of the last `read_tables`.
  [[nodiscard]] std::shared_ptr<const table_index> tables() const;
  void read_tables() const;

  /// Throws on a described GPU. `doing` completes "cannot ...".
  void require_runnable(std::string_view doing) const;

  const context_kind kind;
  const cuda_context cuda;  ///< Only a GPU has one.
  const device_info device;
  const settings options;
  /// Asking CUDA about a kernel would be most of the cost of a plan for a new run-time size.
  mutable lru_cache<const resolved_kernel> resolved{most_resolved_kernels};

 private:
  const operation_list& known_;
  mutable std::mutex tables_mutex_;
  mutable std::shared_ptr<const table_index> tables_;
  mutable std::once_flag pool_made_;
  mutable std::shared_ptr<workspace_pool> pool_;
  mutable std::atomic<std::size_t> memory_bytes_ = 0;
};

}  // namespace warpnest::core
