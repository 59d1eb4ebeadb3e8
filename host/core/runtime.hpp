#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>

#include "host/core/cuda.hpp"
#include "host/core/cuda_context.hpp"
#include "host/core/device.hpp"
#include "host/core/environment.hpp"
#include "host/core/table_index.hpp"
#include "host/core/workspace_pool.hpp"

namespace warpnest::core {

/// The part of a context that its plans share, and keep alive.
class runtime {
 public:
  runtime(context_kind kind, cuda_context cuda, device_info device, settings options, const operation_list& known);

  /// The pool that workspaces are lent from. The first call makes it, and needs the GPU to be current.
  [[nodiscard]] workspace_pool& pool() const;

  /// As they were when they were last read.
  [[nodiscard]] std::shared_ptr<const table_index> tables() const;
  void read_tables() const;

  /// Throws on a described GPU. `doing` completes "cannot ...".
  void require_runnable(std::string_view doing) const;

  const context_kind kind;
  const cuda_context cuda;  ///< Only a GPU has one.
  const device_info device;
  const settings options;

 private:
  const operation_list& known_;
  mutable std::mutex tables_mutex_;
  mutable std::shared_ptr<const table_index> tables_;
  mutable std::once_flag pool_made_;
  mutable std::shared_ptr<workspace_pool> pool_;
};

}  // namespace warpnest::core
