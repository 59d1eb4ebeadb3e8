#pragma once

#include <string>

#include "host/model/launch.hpp"

namespace warpnest::core {

struct kernel_binary {
  std::string cubin;
  std::string symbol;
  int registers = 0;
  int static_shared_bytes = 0;
  int spilled_bytes = 0;
};

/// A hash that is the same on every machine, so that it may be stored.
std::string digest(std::string_view bytes);

/// Everything that goes into a binary: the instantiation, the headers, the compiler and its options.
std::string binary_key(const specialisation& source, int architecture);

/// Runs NVRTC, which needs no GPU. Throws `errc::compile_failed` with its log.
kernel_binary compile(const specialisation& source, int architecture);

}  // namespace warpnest::core
