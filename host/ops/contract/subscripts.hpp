/// NumPy's einsum notation.
#pragma once

#include <span>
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

/// The terms with an index for each axis. Those under an ellipsis are the codes from 1 up, which count from its last
/// axis. Throws if the ranks do not fit the subscripts.
terms indices_by_axis(std::string_view text, std::span<const layout* const> inputs);

/// The packed layout of the result. It does not check that the inputs' extents agree.
layout output_layout(std::string_view text, std::span<const layout* const> inputs);

/// A loop for each index. Throws if the layouts do not fit the subscripts.
std::vector<loop> loops_of(const contract_problem& given);

}  // namespace warpnest::ops::contract
