#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "host/plan/descriptor.hpp"

namespace warpnest::tuning {

/// Memory filled with this byte reads as NaN in every floating-point type.
inline constexpr int poison_byte = 0xff;

struct mismatches {
  unsigned long long wrong;   ///< Outputs that are not within their tolerance.
  unsigned long long strays;  ///< Elements outside the output that were overwritten.
};

/// Uniform values, in [-1, 1) or integers from -100 to 100, that depend on the seed and the index alone.
void fill_random(void* data, dtype type, index_t count, std::uint64_t seed, cudaStream_t stream);

/// Adds to `found`, on the device. A NaN tolerance marks an element outside the output. `leniency` scales the others.
/// The parts of a complex element are counted apart.
void compare(const void* data, dtype type, core::expectation expected, index_t count, double leniency,
             mismatches* found, cudaStream_t stream);

/// Poisons the elements whose tolerance is NaN, which lie outside the output.
void poison_gaps(void* data, dtype type, const double* tolerance, index_t count, cudaStream_t stream);

/// Gives an output's elements an infinite tolerance, with which they need only have been written.
void allow_any_value(double* tolerance, const core::operand& output, cudaStream_t stream);

}  // namespace warpnest::tuning
