#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "warpnest/dtype.hpp"
#include "warpnest/layout.hpp"

namespace warpnest {

namespace detail {
// Thrust's pointers and mdspan are matched by their members, since their headers are slow to compile.
template <class Pointer>
using pointee = std::remove_pointer_t<decltype(std::declval<const Pointer&>().get())>;
template <class Span>
using span_element = std::remove_pointer_t<std::decay_t<decltype(std::declval<const Span&>().data_handle())>>;

template <class From, class To>
using if_same_or_less_const = std::enable_if_t<std::is_same_v<From, To> || std::is_same_v<const From, To>, int>;

template <class Span>
layout layout_of(const Span& span) {
  static_assert(Span::is_always_strided(), "warpnest needs an mdspan with strides");
  std::array<index_t, Span::rank()> extents{};
  std::array<index_t, Span::rank()> strides{};
  if constexpr (Span::rank() > 0) {
    for (std::size_t axis = 0; axis < Span::rank(); ++axis) {
      extents[axis] = static_cast<index_t>(span.extent(axis));
      strides[axis] = static_cast<index_t>(span.stride(axis));
    }
  }
  return {static_cast<int>(Span::rank()), extents.data(), strides.data()};
}
}  // namespace detail

/// A non-owning view of a strided array: the address of element (0, 0, ...) and a layout.
template <class T>
class view {
 public:
  view(T* data, const warpnest::layout& shape) : data_(data), layout_(shape) {}

  /// From a Thrust pointer, or any other that has `get()`.
  template <class Pointer, detail::if_same_or_less_const<detail::pointee<Pointer>, T> = 0>
  view(const Pointer& data, const warpnest::layout& shape) : view(data.get(), shape) {}

  /// From any strided mdspan.
  template <class Span, detail::if_same_or_less_const<detail::span_element<Span>, T> = 0>
  view(const Span& span) : view(span.data_handle(), detail::layout_of(span)) {}

  /// A view of `T` is also a view of `const T`.
  template <class U, detail::if_same_or_less_const<U, T> = 0>
  view(const view<U>& other) : view(other.data(), other.layout(), other.is_conjugated()) {}

  /// These give the address of element (0, 0, ...), and the layout.
  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] const warpnest::layout& layout() const noexcept { return layout_; }

  /// These three are described in `layout`. None moves any data.
  [[nodiscard]] view transposed() const { return {data_, layout_.transposed(), conjugated_}; }
  [[nodiscard]] view permuted(const std::vector<int>& order) const {
    return {data_, layout_.permuted(order), conjugated_};
  }
  [[nodiscard]] view sliced(int axis, index_t begin, index_t end, index_t step = 1) const {
    const warpnest::layout part = layout_.sliced(axis, begin, end, step);
    return {part.size() == 0 ? data_ : data_ + begin * layout_.stride(axis), part, conjugated_};
  }

  /// An input whose elements are read as their complex conjugates. It moves no data, and leaves real ones as they are.
  [[nodiscard]] view<const T> conjugated() const { return {data_, layout_, detail::is_complex<T> && !conjugated_}; }
  /// Whether the elements are read as their complex conjugates.
  [[nodiscard]] bool is_conjugated() const noexcept { return conjugated_; }

 private:
  template <class>
  friend class view;

  view(T* data, const warpnest::layout& shape, bool conjugates)
      : data_(data), conjugated_(conjugates), layout_(shape) {}

  T* data_;
  bool conjugated_ = false;
  warpnest::layout layout_;
};

template <class T>
view(T*, const layout&) -> view<T>;
template <class Pointer>
view(const Pointer&, const layout&) -> view<detail::pointee<Pointer>>;
template <class Span>
view(const Span&) -> view<detail::span_element<Span>>;

namespace detail {
/// A type-erased view. It points to its layout, so it is valid only for the duration of one call.
struct any_view {
  any_view() = default;
  any_view(const void* address, dtype element, const layout& arrangement, bool pointers = false,
           bool conjugates = false)
      : data(address), type(element), by_pointers(pointers), conjugated(conjugates), shape(&arrangement) {}
  /// A layout alone, as a plan has it. The operation then says which type it is.
  any_view(const layout& arrangement) : shape(&arrangement) {}
  template <class T>
  any_view(const view<T>& typed) : any_view(typed.data(), dtype_of<T>, typed.layout(), false, typed.is_conjugated()) {}

  const void* data = nullptr;
  dtype type = dtype::byte;
  bool by_pointers = false;  ///< Whether `data` is an array with a pointer for each index of the first axis.
  bool conjugated = false;
  const layout* shape = nullptr;
};

/// Keeps an argument out of template argument deduction, as C++20's `std::type_identity` does.
template <class T>
struct same {
  using type = T;
};

template <class Array>
using element_of = std::remove_const_t<std::remove_pointer_t<decltype(view(std::declval<const Array&>()).data())>>;

/// An input with the element type of an output, which is a view or an mdspan.
template <class Out>
using input_for = view<const element_of<Out>>;

template <class T>
any_view output(const view<T>& out) {
  static_assert(!std::is_const_v<T>, "an output cannot be a view of const");
  return out;
}
}  // namespace detail

}  // namespace warpnest
