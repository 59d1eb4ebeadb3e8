#include "host/plan/runtime.hpp"

#include "host/support/text.hpp"

namespace warpnest::core {

runtime::runtime(context_kind kind, cuda_context cuda, device_info device, settings options,
                 const operation_list& known)
    : kind(kind), cuda(cuda), device(std::move(device)), options(std::move(options)), known_(known) {
  read_tables();
}

std::shared_ptr<const table_index> runtime::tables() const {
  const std::scoped_lock lock(tables_mutex_);
  return tables_;
}

void runtime::read_tables() const {
  const std::scoped_lock lock(tables_mutex_);
  tables_ = std::make_shared<const table_index>(
      device, options,
      table_index::line_readers{[this](const problem_line& line) { find_operation(line, known_); },
                                [&known = known_](const problem_line& line) { return parse(line, known)->key(); }});
}

workspace_pool& runtime::pool() const {
  std::call_once(pool_made_, [this] { pool_ = std::make_shared<workspace_pool>(cuda); });
  return *pool_;
}

std::size_t runtime::memory_bytes() const {
  if (memory_bytes_ == 0) {
    std::size_t free_bytes = 0, all_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &all_bytes), "asking for the size of the GPU's memory");
    memory_bytes_ = all_bytes;
  }
  return memory_bytes_;
}

void runtime::require_runnable(std::string_view doing) const {
  if (kind != context_kind::described) return;
  throw_error(errc::no_device, "cannot {}: this context only describes {}", doing, device.name);
}

}  // namespace warpnest::core
