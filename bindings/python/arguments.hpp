/// Reads the arguments of a call that are not its operands.
#pragma once

#include "bindings/python/module.hpp"

namespace warpnest::python {

/// An integer, one of the option's choices by name, or None for its default.
index_t read_option(const core::operation& op, const core::option_spec& spec, nb::handle given);

/// A number, or an array of one element that is read when the work runs.
detail::any_scalar read_factor(const core::operation& op, const core::factor_spec& spec, nb::handle given, dtype type,
                               array_reader& arrays);

core::constant_use read_constant(const core::operation& op, nb::handle given);

}  // namespace warpnest::python
