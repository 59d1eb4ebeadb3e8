#include "bindings/python/arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <unordered_map>

#include "host/arrays/element_types.hpp"

namespace warpnest::python {
namespace {

using core::formatted;
using nb::dlpack::dltensor, nb::dlpack::dtype_code;

/// DLPack's DLManagedTensorVersioned. A capsule from before DLPack 1.0 starts with the tensor itself.
struct versioned_tensor {
  std::uint32_t major, minor;
  void* manager;
  void (*deleter)(versioned_tensor*);
  std::uint64_t flags;
  dltensor tensor;
};

constexpr std::uint64_t read_only_flag = 1, copied_flag = 2;

enum dlpack_device : std::int32_t { cpu = 1, cuda = 2, pinned = 3, managed = 13 };

/// In the order of `dtype`.
constexpr std::array dlpack_codes{dtype_code::Float,   dtype_code::Float,   dtype_code::Int,   dtype_code::Int,
                                  dtype_code::Complex, dtype_code::Complex, dtype_code::Float, dtype_code::Bfloat};

/// `dtype::byte` for a type that no operation takes.
dtype type_of(nb::dlpack::dtype given) {
  std::size_t number = 0;
  while (number < dlpack_codes.size() && (given.lanes != 1 || dtype_code{given.code} != dlpack_codes[number] ||
                                          given.bits != 8 * core::element_types[number].bytes))
    ++number;
  return static_cast<dtype>(number);
}

/// CuPy divides a negative stride in bytes by the element's size as an unsigned number. Dividing
/// again as a signed one mends that, and changes no other stride.
layout layout_of(const dltensor& tensor) {
  if (tensor.strides == nullptr || tensor.ndim > max_rank) return detail::packed(tensor.shape, tensor.ndim, false);
  const index_t bytes = std::max(tensor.dtype.bits / 8, 1);
  std::array<index_t, max_rank> strides{};
  for (int axis = 0; axis < tensor.ndim; ++axis)
    strides[axis] = static_cast<index_t>(static_cast<std::uint64_t>(tensor.strides[axis]) * bytes) / bytes;
  return {tensor.ndim, tensor.shape, strides.data()};
}

}  // namespace

void raise(const char* kind, const std::string& message) {
  PyErr_SetString(nb::module_::import_("warpnest._errors").attr(kind).ptr(), message.c_str());
  throw nb::python_error();
}

library::library(nb::handle python)
    : self(nb::borrow(python)),
      export_array(self.attr("export")),
      export_new(self.attr("export_new")),
      empty(self.attr("empty")),
      stream(self.attr("stream")),
      name(nb::cast<std::string>(self.attr("name"))),
      has_streams(nb::cast<bool>(self.attr("has_streams"))),
      lends_in_capture(nb::cast<bool>(self.attr("lends_in_capture"))) {}

const library* library_of(nb::handle object) {
  // The GIL guards it. It is never destroyed, since Python shuts down first.
  static auto& by_type = *new std::unordered_map<PyObject*, library>;
  const nb::handle type = object.type();
  if (const auto known = by_type.find(type.ptr()); known != by_type.end()) return &known->second;
  const nb::object found = nb::module_::import_("warpnest._libraries").attr("library_of")(object);
  return found.is_none() ? nullptr : &by_type.try_emplace(type.inc_ref().ptr(), library(found)).first->second;
}

std::string argument_name::text() const { return member < 0 ? std::string(name) : formatted("{}[{}]", name, member); }

std::string place_name(int device) { return device == host ? "the host" : formatted("GPU {}", device); }

array& array_reader::add(nb::handle object, const library& from, nb::object capsule, argument_name name) {
  array& made = arrays_.emplace_back(nb::borrow(object), std::move(capsule), &from, name);
  PyObject* const raw = made.capsule.ptr();
  const dltensor* tensor = nullptr;
  if (PyCapsule_IsValid(raw, "dltensor") != 0) {
    tensor = static_cast<const dltensor*>(PyCapsule_GetPointer(raw, "dltensor"));
  } else {
    const auto* versioned = static_cast<const versioned_tensor*>(PyCapsule_GetPointer(raw, "dltensor_versioned"));
    if (versioned == nullptr) throw nb::python_error();
    if (versioned->major != 1)
      core::refuse("{}: {} comes in DLPack {}, but must be in version 1", title_, name.text(), versioned->major);
    made.read_only = (versioned->flags & (read_only_flag | copied_flag)) != 0;
    tensor = &versioned->tensor;
  }
  const auto [kind, number] = tensor->device;
  if (kind != cpu && kind != pinned && kind != cuda && kind != managed)
    core::refuse("{}: {} is on a device of DLPack's type {}, but must be on a CUDA GPU or the host", title_,
                 name.text(), kind);
  made.device = kind == cuda || kind == managed ? number : host;
  made.data = static_cast<std::byte*>(tensor->data) + tensor->byte_offset;
  made.type = type_of(tensor->dtype);
  made.shape = layout_of(*tensor);
  return made;
}

array& array_reader::read(nb::handle object, argument_name name) {
  const library* from = library_of(object);
  if (from == nullptr) {
    raise("ArgumentTypeError", formatted("{}: {} is of type {}, but must be an array that has __dlpack__", title_,
                                         name.text(), nb::inst_name(object).c_str()));
  }
  nb::object exported;
  try {
    exported = from->export_array(object);
  } catch (const nb::python_error& cause) {
    if (!cause.matches(PyExc_BufferError) && !cause.matches(PyExc_RuntimeError)) throw;
    core::refuse("{}: {} cannot be read through DLPack: {}", title_, name.text(), nb::str(cause.value()).c_str());
  }
  bool conjugated = false;
  if (PyTuple_Check(exported.ptr())) {
    if (nb::cast<bool>(exported[2]) && !only_plans_) {
      raise("GradientError", formatted("{}: {} requires a gradient or is being traced, and PyTorch cannot follow this "
                                       "call; if no gradient is wanted, pass its detach()",
                                       title_, name.text()));
    }
    conjugated = nb::cast<bool>(exported[1]);
    exported = nb::object(exported[0]);
  }
  array& made = add(object, *from, std::move(exported), name);
  made.conjugated = conjugated;
  if (made.type == dtype::byte) {
    raise("ArgumentTypeError",
          formatted(
              "{}: {} is {}, but must be float16, bfloat16, float32, float64, complex64, complex128, int32 or int64",
              title_, name.text(), nb::str(nb::getattr(object, "dtype", nb::str("of another type"))).c_str()));
  }
  return made;
}

const array& array_reader::read_output(nb::handle object, argument_name name) {
  array& made = read(object, name);
  made.is_written = true;
  if (made.read_only || !nb::cast<bool>(made.from->self.attr("is_writable")(object)))
    core::refuse("{}: {} is read-only", title_, name.text());
  return made;
}

const array& array_reader::allocate(const layout& packed, dtype type) {
  const nb::object extents = nb::steal(PyTuple_New(packed.rank()));
  if (!extents) throw nb::python_error();
  for (int axis = 0; axis < packed.rank(); ++axis)
    PyTuple_SET_ITEM(extents.ptr(), axis, nb::int_(packed.extent(axis)).release().ptr());
  const library& from = *first().from;
  const nb::object made = from.empty(first().object, extents, static_cast<int>(type));
  return add(made, from, from.export_new(made), {"the result"});
}

const array& array_reader::slice(const array& whole, index_t index) {
  std::vector<index_t> extents, strides;
  for (int axis = 1; axis < whole.shape.rank(); ++axis) {
    extents.push_back(whole.shape.extent(axis));
    strides.push_back(whole.shape.stride(axis));
  }
  array& part = arrays_.emplace_back(whole);
  part.shape = {extents, strides};
  if (whole.shape.size() > 0) part.data += index * whole.shape.stride(0) * core::size_of(whole.type);
  return part;
}

void array_reader::require_one_place() const {
  for (const array& each : arrays_) {
    if (each.device != first().device) {
      core::refuse("{}: {} is on {}, but {} is on {}", title_, each.name.text(), place_name(each.device),
                   first().name.text(), place_name(first().device));
    }
    if (each.device != host && each.from->name != first().from->name) {
      core::refuse("{}: {} is an array of {}, but {} is one of {}; convert one with from_dlpack", title_,
                   each.name.text(), each.from->name, first().name.text(), first().from->name);
    }
  }
}

void array_reader::note_writes() const {
  for (const array& each : arrays_) {
    if (each.is_written) each.from->self.attr("after_write")(each.object);
  }
}

}  // namespace warpnest::python
