#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace detail {
/// The untyped part of `buffer`.
class memory {
 public:
  memory(context owner, std::size_t count, std::size_t element_bytes);

  [[nodiscard]] void* data() const noexcept { return data_.get(); }
  [[nodiscard]] std::size_t count() const noexcept { return data_ ? count_ : 0; }
  /// Like `upload`, but without synchronising the device, so no work may have used the memory yet.
  void initialise(const void* source);
  void upload(const void* source, std::size_t count);
  void download(void* target) const;
  void require_room(const layout& shape) const;

 private:
  context owner_;
  std::size_t count_;
  std::size_t element_bytes_;
  std::unique_ptr<void, std::function<void(void*)>> data_;
};
}  // namespace detail

/// Owns memory of a context: on the device for a GPU, on the host for the reference. It can be moved, not copied.
template <class T>
class buffer {
 public:
  /// `count` uninitialised elements.
  buffer(const context& owner, std::size_t count) : memory_(owner, count, sizeof(T)) {}
  /// A copy of these values.
  buffer(const context& owner, const std::vector<T>& values) : buffer(owner, values.size()) {
    memory_.initialise(static_cast<const void*>(values.data()));
  }

  /// In the context's memory. Null if there are no elements.
  [[nodiscard]] T* data() noexcept { return static_cast<T*>(memory_.data()); }
  [[nodiscard]] const T* data() const noexcept { return static_cast<const T*>(memory_.data()); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return memory_.count(); }

  /// The buffer in a layout, which must fit in it.
  [[nodiscard]] warpnest::view<T> view(const layout& shape) {
    memory_.require_room(shape);
    return {data(), shape};
  }
  [[nodiscard]] warpnest::view<const T> view(const layout& shape) const {
    memory_.require_room(shape);
    return {data(), shape};
  }
  /// The buffer as a row-major array of these extents.
  template <class... Extents, class = detail::if_integers<Extents...>>
  [[nodiscard]] warpnest::view<T> view(Extents... extents) {
    return view(row_major(extents...));
  }
  template <class... Extents, class = detail::if_integers<Extents...>>
  [[nodiscard]] warpnest::view<const T> view(Extents... extents) const {
    return view(row_major(extents...));
  }

  /// Waits for the device, then replaces every element.
  void upload(const std::vector<T>& values) { memory_.upload(static_cast<const void*>(values.data()), values.size()); }
  /// Waits for the device, then returns every element.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size());
    memory_.download(static_cast<void*>(values.data()));
    return values;
  }

 private:
  detail::memory memory_;
};

}  // namespace warpnest
