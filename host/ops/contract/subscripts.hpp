/// NumPy's einsum notation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/ops/contract/form.hpp"
#include "warpnest/contract.hpp"

namespace warpnest::ops::contract {

/// Stands for the three dots in a parsed term.
inline constexpr char ellipsis = '.';

/// The terms of the output and then of each input, as the arrays of a form are numbered.
using terms = std::vector<std::string>;

/// Infers the output if there is no "->". Throws if the text is not valid.
terms parse_subscripts(std::string_view text);

/// Such as "out" or "inputs[0]".
std::string array_name(int array);

/// A loop for each index. Throws if the layouts do not fit the subscripts.
std::vector<loop> loops_of(const contract_problem& given);

}  // namespace warpnest::ops::contract
