#pragma once

#include <span>
#include <string>

#include "host/model/device.hpp"
#include "host/model/launch.hpp"

namespace warpnest::core {

struct kernel_binary {
  std::string code;  ///< A cubin, or PTX, which has no counts of registers and bytes yet.
  std::string symbol;
  int registers = 0;
  int static_shared_bytes = 0;
  int spilled_bytes = 0;
};

/// A hash that is the same on every machine, so that it may be stored.
std::string digest(std::string_view bytes);

/// What to compile for a GPU that may be newer than NVRTC: machine code of an earlier minor version, or else PTX.
/// `known` lists NVRTC's architectures.
code_target nearest_target(code_target wanted, std::span<const int> known);

/// Everything that goes into a binary: the instantiation, the headers, the compiler and its options.
std::string binary_key(const specialisation& source, code_target target);

/// Runs NVRTC, which needs no GPU. Throws `errc::compile_failed` with its log.
kernel_binary compile(const specialisation& source, code_target target);

}  // namespace warpnest::core
