/// The driver API is loaded at run time, not linked, so that a program starts on a machine with no driver.
#pragma once

#include <cuda.h>

#include "host/support/cuda.hpp"

namespace warpnest::core {

/// Every driver that the runtime accepts has the functions of CUDA 12.0.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned version = 12000;
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, nullptr), "loading the driver");
  return reinterpret_cast<Function*>(address);
}

/// The driver API and the runtime API use the same error codes.
inline void check_driver(CUresult status, std::string_view doing) { check(static_cast<cudaError_t>(status), doing); }

}  // namespace warpnest::core
