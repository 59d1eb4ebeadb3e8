#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>

#include "host/core/cuda.hpp"
#include "host/core/device.hpp"
#include "host/core/environment.hpp"
#include "host/core/table_index.hpp"

namespace warpnest::core {

/// The part of a context that its plans share, and keep alive.
class runtime {
 public:
  /// `ordinal` is CUDA's number for a GPU, and means nothing for the other kinds.
  runtime(context_kind kind, int ordinal, device_info device, settings options, const operation_list& known);
  ~runtime();
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  /// The pool that workspaces are lent from. The first call makes it, so planning must call it before any run.
  [[nodiscard]] cudaMemPool_t workspace_pool() const;

  /// As they were when they were last read.
  [[nodiscard]] std::shared_ptr<const table_index> tables() const;
  void read_tables() const;

  /// Throws on a described GPU. `doing` completes "cannot ...".
  void require_runnable(std::string_view doing) const;

  const context_kind kind;
  const int ordinal;
  const device_info device;
  const settings options;

 private:
  const operation_list& known_;
  mutable std::mutex tables_mutex_;
  mutable std::shared_ptr<const table_index> tables_;
  mutable std::once_flag pool_made_;
  mutable cudaMemPool_t pool_ = nullptr;
};

/// Workspace from the context's pool, given back in stream order.
class workspace_loan {
 public:
  workspace_loan(const runtime& where, std::size_t bytes, cudaStream_t stream) : stream_(stream) {
    check(cudaMallocFromPoolAsync(&memory_, bytes, where.workspace_pool(), stream), "borrowing a workspace");
  }
  ~workspace_loan() { cudaFreeAsync(memory_, stream_); }
  workspace_loan(const workspace_loan&) = delete;
  workspace_loan& operator=(const workspace_loan&) = delete;

  [[nodiscard]] void* memory() const { return memory_; }

 private:
  cudaStream_t stream_;
  void* memory_ = nullptr;
};

}  // namespace warpnest::core
