#include "host/core/runtime.hpp"

#include <cstdint>
#include <limits>

#include "host/core/cuda.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {

runtime::runtime(context_kind kind, int ordinal, device_info device, settings options, const operation_list& known)
    : kind(kind), ordinal(ordinal), device(std::move(device)), options(std::move(options)), known_(known) {
  read_tables();
}

std::shared_ptr<const table_index> runtime::tables() const {
  const std::scoped_lock lock(tables_mutex_);
  return tables_;
}

void runtime::read_tables() const {
  const std::scoped_lock lock(tables_mutex_);
  tables_ = std::make_shared<const table_index>(device, options, known_);
}

runtime::~runtime() {
  if (pool_ == nullptr) return;
  const relaxed_capture_scope relaxed;
  cudaMemPoolDestroy(pool_);  // CUDA waits for memory that is still on loan.
}

cudaMemPool_t runtime::workspace_pool() const {
  std::call_once(pool_made_, [this] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    check(cudaMemPoolCreate(&pool_, &properties), "making the workspace pool");
    // By default a pool returns its memory at every synchronisation, and the next run pays to map it again.
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep), "making the workspace pool");
  });
  return pool_;
}

void runtime::require_runnable(std::string_view doing) const {
  if (kind != context_kind::described) return;
  throw error(errc::no_device, cat("cannot ", doing, ": this context only describes ", device.name));
}

}  // namespace warpnest::core
