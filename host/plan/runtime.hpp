#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>

#include "host/model/device.hpp"
#include "host/plan/descriptor.hpp"
#include "host/support/cuda.hpp"
#include "host/support/cuda_context.hpp"
#include "host/support/environment.hpp"
#include "host/support/workspace_pool.hpp"
#include "host/tables/table_index.hpp"

namespace warpnest::core {

/// The part of a context that its plans share, and keep alive.
class runtime {
 public:
  runtime(context_kind kind, cuda_context cuda, device_info device, settings options, const operation_list& known);

  /// The memory pool for workspaces. The first call creates it, and needs the GPU to be current.
  [[nodiscard]] workspace_pool& pool() const;

  /// The tuning tables as of the last `read_tables`.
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
