/// Constant data: what a caller copies into the library once, and what plans derive from it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpnest/buffer.hpp"
#include "warpnest/error.hpp"

namespace warpnest::core {

/// A view's elements where the host can read them: a copy, if they are in device memory. It first waits for any GPU
/// work that could still be writing them, and never disturbs a stream capture.
class host_readable {
 public:
  host_readable(const context& ctx, const detail::any_view& given);

  /// Element 0. The others lie at the view's strides.
  template <class T>
  [[nodiscard]] const T* data() const {
    return static_cast<const T*>(first_);
  }

 private:
  std::vector<std::byte> copy_;
  const void* first_;
};

/// Arrays in a context's memory, which live as long as this does.
class uploads {
 public:
  explicit uploads(context ctx) : ctx_(std::move(ctx)) {}

  template <class Value>
  const Value* add(const std::vector<Value>& values) {
    const auto copy = std::make_shared<const buffer<Value>>(ctx_, values);
    memory_.push_back(copy);
    return copy->data();
  }

 private:
  context ctx_;
  std::vector<std::shared_ptr<const void>> memory_;
};

class constant_data;

/// A device array that a recipe needs, made from a call's constant data.
struct derived_array {
  std::string key;  ///< Identifies it among the arrays derived from the same data.
  std::size_t bytes;
  std::function<void(const constant_data& from, void* memory, cudaStream_t stream)> fill;
};

/// The base class of a caller's immutable data, such as field tables. It caches the arrays that plans derive from it.
class constant_data {
 public:
  constant_data(context ctx, dtype element) : owner(std::move(ctx)), type(element) {}
  virtual ~constant_data() = default;
  constant_data(const constant_data&) = delete;
  constant_data& operator=(const constant_data&) = delete;

  /// The first request makes the array on a stream of its own, and waits for it. The device must be current.
  [[nodiscard]] const void* derived(const derived_array& wanted) const;

  const context owner;
  const dtype type;  ///< `byte` if it goes with arrays of any type.
  /// Its part of a plan's cache key. The values themselves come with each call. Append to it, since GCC 12 warns
  /// wrongly of a move assignment.
  std::string structure;
  bool has_host_copy = true;  ///< Whether the reference context can read it.

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, detail::memory> derived_;
};

/// The bytes of some values, for a cache key. Their types must have no padding.
template <class... Values>
std::string bytes_of(const Values&... values) {
  static_assert((std::has_unique_object_representations_v<Values> && ...));
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

/// Returns `make()`, and turns a failed host allocation into `errc::out_of_memory`. `name` starts the message.
template <class Make>
auto within_host_memory(std::string_view name, const Make& make) {
  const auto failure = [&] {
    return error(errc::out_of_memory, std::string(name) + " will not fit in the host's memory");
  };
  try {
    return make();
  } catch (const std::bad_alloc&) {
    throw failure();
  } catch (const std::length_error&) {
    throw failure();
  }
}

/// Zeroed host memory for `count` elements.
std::vector<std::byte> host_storage(std::string_view name, index_t count, dtype type);

/// Copies a view's elements, in row-major order, from host or device memory. Returns the end of the copy.
std::byte* pack_into(std::byte* target, const context& ctx, const detail::any_view& given);

/// Constant data that is one array: in a GPU's memory, or on the host for any other context.
class constant_values : public constant_data {
 public:
  constant_values(const context& ctx, dtype element, std::vector<std::byte> packed);
  /// For values that were made on the context's GPU.
  constant_values(const context& ctx, dtype element, buffer<std::byte> packed)
      : constant_data(ctx, element), on_device_(std::move(packed)) {
    has_host_copy = false;
  }

  [[nodiscard]] const void* values() const { return on_device_ ? on_device_->data() : on_host_.data(); }

 private:
  std::vector<std::byte> on_host_;
  std::optional<buffer<std::byte>> on_device_;
};

/// Fills with repeatable random multiples of 1/16 in [-1, 1], to tune and test with. Their products with small integers
/// are exact.
void fill_with_samples(std::vector<std::byte>& packed, dtype type);

}  // namespace warpnest::core
