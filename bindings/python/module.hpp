/// The parts of the extension module warpnest._core, which only the package itself uses.
#pragma once

#include "bindings/python/arrays.hpp"
#include "host/plan/context_state.hpp"

namespace warpnest::python {

/// Constant data, and its operation. Only those that call their constant data by the same name may be given it.
struct constant {
  const core::operation* op;
  core::constant_use use;
};

/// A plan takes the place of a call's context. The first such call fills it in and runs nothing, and later ones run it.
struct bound_plan {
  std::optional<context> ctx;
  plan_options options;
  core::shared_plan state;
  std::string text;
  std::vector<core::constant_use> constants;
};

/// The context of the calls that name none. There is one for each GPU, and `host` stands for the current one.
const context& default_context(int device);

/// For the stream that serves the libraries which have no current one.
void wait_for_own_stream(int device);

void add_calls(nb::module_& module);
void add_constants(nb::module_& module);
void add_contexts(nb::module_& module);
void add_streams(nb::module_& module);

}  // namespace warpnest::python
