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
  host_readable(const context& where, const detail::any_view& given);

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
  explicit uploads(context where) : where_(std::move(where)) {}

  template <class Value>
  const Value* add(const std::vector<Value>& values) {
    const auto copy = std::make_shared<const buffer<Value>>(where_, values);
    memory_.push_back(copy);
    return copy->data();
  }

 private:
  context where_;
  std::vector<std::shared_ptr<const void>> memory_;
};

class constant_data;

/// A device array that a recipe needs, made from a call's constant data.
struct derived_array {
  std::string key;  ///< Tells it from all others that are made from the same data.
  std::size_t bytes;
  std::function<void(const constant_data& from, void* memory, cudaStream_t stream)> fill;
};

/// The base of an immutable object of a caller's, such as field tables. It keeps what plans derive from it.
class constant_data : public std::enable_shared_from_this<constant_data> {
 public:
  constant_data(context where, dtype element) : owner(std::move(where)), type(element) {}
  virtual ~constant_data() = default;
  constant_data(const constant_data&) = delete;
  constant_data& operator=(const constant_data&) = delete;

  /// The first request makes the array on a stream of its own, and waits for it. The device must be current.
  [[nodiscard]] const void* derived(const derived_array& wanted) const;

  const context owner;
  const dtype type;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, detail::memory> derived_;
};

/// Returns what `make` does. Constant data is arranged on the host, which may lack the memory. `name` opens the
/// message.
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

/// Zeros, for so many elements.
std::vector<std::byte> host_storage(std::string_view name, index_t count, dtype type);

/// Copies a view's elements, in row-major order, from host or device memory. Returns the end of the copy.
std::byte* pack_into(std::byte* target, const context& where, const detail::any_view& given);

/// Constant data that is one array: in a GPU's memory, or on the host for any other context.
class constant_values : public constant_data {
 public:
  constant_values(const context& where, dtype element, std::vector<std::byte> packed);

  [[nodiscard]] const void* values() const { return on_device_ ? on_device_->data() : on_host_.data(); }
  /// As `check_constants`, and refuses GPU memory to the reference context.
  static const constant_values& checked(std::string_view name, const constant_data* data, const context& where,
                                        dtype type);

 private:
  std::vector<std::byte> on_host_;
  std::optional<buffer<std::byte>> on_device_;
};

/// Random sixteenths between -1 and 1, always the same, to tune and test with. Their products with small integers are
/// exact.
void fill_with_samples(std::vector<std::byte>& packed, dtype type);

/// Refuses data that is gone, or that does not belong with a context and its operands' type. `name` opens the message.
void check_constants(std::string_view name, const constant_data* data, const context& where, dtype type);

}  // namespace warpnest::core
