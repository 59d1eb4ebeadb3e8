#include "bindings/python/arguments.hpp"

#include <nanobind/stl/string_view.h>

#include "bindings/c/boundary.hpp"

namespace warpnest::python {
namespace {

[[noreturn]] void refuse_type(const core::operation& op, std::string_view name, nb::handle given,
                              std::string_view wanted) {
  PyErr_Clear();
  raise("ArgumentTypeError",
        core::formatted("{}: {} is of type {}, but must be {}", op.title, name, nb::inst_name(given).c_str(), wanted));
}

wn_scalar number_of(const core::operation& op, std::string_view name, nb::handle given) {
  if (std::int64_t whole = 0; PyIndex_Check(given.ptr()) != 0 && nb::try_cast(given, whole)) return wn_integer(whole);
  const Py_complex value = PyComplex_AsCComplex(given.ptr());
  if (PyErr_Occurred() != nullptr) refuse_type(op, name, given, "a number or an array of one element");
  return wn_complex(value.real, value.imag);
}

const void* address_of(const core::operation& op, std::string_view name, nb::handle given, dtype type,
                       array_reader& arrays) {
  const array& one = arrays.read(given, {name});
  if (one.type != type) core::refuse_type(core::formatted("{}: {}", op.title, name), one.type, {type});
  if (one.shape.size() != 1)
    core::refuse("{}: {} has {} elements, but must have one", op.title, name, one.shape.size());
  if (one.conjugated) core::refuse("{}: {} is a conjugate view; pass its resolve_conj()", op.title, name);
  return one.data;
}

}  // namespace

index_t read_option(const core::operation& op, const core::option_spec& spec, nb::handle given) {
  if (given.is_none()) return spec.by_default;
  if (!spec.choices.empty()) {
    std::string_view name;
    const auto found = nb::try_cast(given, name) ? std::ranges::find(spec.choices, name) : spec.choices.end();
    if (found == spec.choices.end()) {
      core::refuse("{}: the {} is {}, but must be one of {}", op.title, spec.name, nb::repr(given).c_str(),
                   core::join(spec.choices, ", "));
    }
    return found - spec.choices.begin();
  }
  index_t value = 0;
  if (PyIndex_Check(given.ptr()) == 0 || !nb::try_cast(given, value))
    refuse_type(op, spec.name, given, "a 64-bit integer");
  return value;
}

detail::any_scalar read_factor(const core::operation& op, const core::factor_spec& spec, nb::handle given, dtype type,
                               array_reader& arrays) {
  if (PyTuple_Check(given.ptr()) && nb::len(given) == 3) {  // A warpnest.Ratio.
    const void* const numerator = address_of(op, spec.name, given[0], type, arrays);
    const void* const denominator = address_of(op, spec.name, given[1], type, arrays);
    const double factor = PyFloat_AsDouble(nb::object(given[2]).ptr());
    if (PyErr_Occurred() != nullptr) refuse_type(op, "a ratio's factor", given[2], "a real number");
    return c_api::erased(wn_ratio(numerator, denominator, factor), type, spec.by_default);
  }
  if (PyFloat_Check(given.ptr()) || PyLong_Check(given.ptr()) || library_of(given) == nullptr)
    return c_api::erased(number_of(op, spec.name, given), type, spec.by_default);
  return c_api::erased(wn_scalar_at(address_of(op, spec.name, given, type, arrays)), type, spec.by_default);
}

core::constant_use read_constant(const core::operation& op, nb::handle given) {
  const constant* found = nullptr;
  if (!nb::try_cast(given, found) || found == nullptr || found->op->constants != op.constants)
    raise("ArgumentTypeError",
          core::formatted("{}: {} is not of the class that this call takes", op.title, op.constants));
  return found->use;
}

}  // namespace warpnest::python
