#include "bindings/python/module.hpp"

namespace warpnest::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& cause) {
    const char* kind = cause.code() == errc::invalid_argument ? "ArgumentError"
                       : cause.code() == errc::out_of_memory  ? "OutOfMemoryError"
                                                              : "Error";
    const std::string message = cause.what();
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
    PyErr_SetObject(nb::module_::import_("warpnest._errors").attr(kind).ptr(), text.ptr());
  }
}

}  // namespace
}  // namespace warpnest::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace warpnest::python;
  nb::set_leak_warnings(false);  // The libraries' adapters are kept to the end on purpose.
  nb::register_exception_translator(translate);
  module.attr("version") = WARPNEST_VERSION;
  add_contexts(module);
  add_constants(module);
  add_calls(module);
  add_streams(module);
}
