#include "warpnest/buffer.hpp"

#include <cstdlib>
#include <cstring>
#include <limits>

#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"

namespace warpnest::detail {
namespace {

constexpr std::size_t host_alignment = 256;

void copy(const context& owner, void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  if (owner.kind() == context_kind::reference) {
    std::memcpy(target, source, bytes);
    return;
  }
  const core::device_scope current(owner.state().runtime->cuda);
  owner.wait();
  core::check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault), "copying a buffer");
  owner.wait();  // A copy from pageable memory may return before it reaches the device.
}

}  // namespace

memory::memory(context owner, std::size_t count, std::size_t element_bytes)
    : owner_(std::move(owner)), count_(count), element_bytes_(element_bytes), data_(nullptr, std::free) {
  const core::runtime& rt = *owner_.state().runtime;
  rt.require_runnable("allocate a buffer");
  if (count > std::numeric_limits<index_t>::max() / element_bytes) {
    core::throw_error(errc::limit_exceeded, "buffer: the bytes of {} elements do not fit in 63 bits", count);
  }
  const std::size_t bytes = count * element_bytes;
  if (bytes == 0) return;
  if (rt.kind == context_kind::reference) {
    data_.reset(std::aligned_alloc(host_alignment, kernels::round_up(bytes, host_alignment)));
    if (!data_) core::throw_error(errc::out_of_memory, "buffer: the host cannot give {} bytes", bytes);
    return;
  }
  const core::device_scope current(rt.cuda);
  const core::relaxed_capture_scope relaxed;
  void* address = nullptr;
  core::check(cudaMalloc(&address, bytes), core::formatted("allocating {} bytes", bytes));
  data_ = {address, [cuda = rt.cuda](void* allocation) { cuda.release([allocation] { cudaFree(allocation); }); }};
}

void memory::initialise(const void* source) {
  if (owner_.kind() == context_kind::reference || count() == 0) return upload(source, count());
  const core::device_scope current(owner_.state().runtime->cuda);
  core::copy_beside_captures(data(), source, count() * element_bytes_);
}

void memory::upload(const void* source, std::size_t count) {
  if (count != this->count()) core::refuse("buffer: {} values came for {} elements", count, this->count());
  copy(owner_, data(), source, count * element_bytes_);
}

void memory::download(void* target) const { copy(owner_, target, data(), count() * element_bytes_); }

void memory::require_room(const layout& shape) const {
  const core::offset_range range = core::range_of(shape);
  if (range.begin < 0 || static_cast<std::size_t>(range.end) > count()) {
    core::refuse("buffer: {} reaches from element {} to {}, but the buffer has {}", to_string(shape), range.begin,
                 range.end - 1, count());
  }
}

}  // namespace warpnest::detail
