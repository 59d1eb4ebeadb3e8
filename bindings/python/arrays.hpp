/// Reads Python's arrays as views, through DLPack.
#pragma once

#include <nanobind/nanobind.h>

#include <list>
#include <string>
#include <string_view>

#include "host/support/text.hpp"
#include "warpnest/view.hpp"

namespace warpnest::python {

namespace nb = nanobind;

/// The device number of host memory.
inline constexpr int host = -1;

/// Raises the exception class of that name in warpnest._errors.
[[noreturn]] void raise(const char* kind, const std::string& message);

/// A `Library` of warpnest._libraries, with the attributes that every call uses looked up once.
struct library {
  explicit library(nb::handle python);

  nb::object self, export_array, export_new, empty, stream;
  std::string name;
  bool has_streams, lends_in_capture;
};

/// Null if the object is not an array.
const library* library_of(nb::handle object);

/// An argument's name in a message. It is put together only if there is a failure.
struct argument_name {
  std::string_view name;
  int member = -1;

  [[nodiscard]] std::string text() const;
};

/// An array that stays exported for as long as this lives.
struct array {
  nb::object object, capsule;
  const library* from = nullptr;
  argument_name name;
  std::byte* data = nullptr;
  dtype type = dtype::byte;
  int device = host;
  bool conjugated = false, read_only = false, is_written = false;
  layout shape;

  [[nodiscard]] detail::any_view view() const { return {data, type, shape, false, conjugated}; }
};

/// Holds the arrays of one call.
class array_reader {
 public:
  /// `title` starts each message. Planning may read arrays that require a gradient, since it computes nothing.
  explicit array_reader(std::string_view title, bool only_plans = false) : title_(title), only_plans_(only_plans) {}

  array& read(nb::handle object, argument_name name);
  const array& read_output(nb::handle object, argument_name name);
  /// Makes a packed array with the allocator of the first one's library.
  const array& allocate(const layout& packed, dtype type);
  /// The slice of an array at an index of its first axis.
  const array& slice(const array& whole, index_t index);

  /// Refuses arrays on different devices, and GPU arrays of different libraries, whose streams are not ordered.
  void require_one_place() const;

  [[nodiscard]] bool empty() const { return arrays_.empty(); }
  [[nodiscard]] const array& first() const { return arrays_.front(); }
  /// Tells the libraries of the caller's outputs that those have changed.
  void note_writes() const;

 private:
  array& add(nb::handle object, const library& from, nb::object capsule, argument_name name);

  std::string_view title_;
  bool only_plans_;
  std::list<array> arrays_;
};

/// Such as "GPU 0" or "the host".
std::string place_name(int device);

/// Whether it is a tuple or a list, which is how several arrays come.
inline bool is_sequence(nb::handle object) { return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()); }

}  // namespace warpnest::python
