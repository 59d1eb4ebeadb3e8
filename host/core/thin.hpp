/// Designs and costs the kernels that are built on `thin_product`.
#pragma once

#include <optional>
#include <vector>

#include "cuda/common/thin_shape.hpp"
#include "host/core/operation.hpp"

namespace warpnest::core {

struct thin_problem {
  index_t batch, rows, columns, terms;
  int element_bytes;
  int widest;      ///< The adjacent rows that one store may take.
  bool coalesced;  ///< Whether adjacent rows are adjacent in the output.
  double bytes;    ///< Of all the operands.
};

inline std::vector<std::string_view> thin_parameter_names() { return {"held", "lanes", "columns", "threads"}; }
std::vector<parameters> propose_thin(const thin_problem& task);

struct thin_design {
  kernels::thin_shape shape;
  index_t tiles_m, tiles_n;
  int registers;
  launch_spec spec;  ///< Without its source.
};

/// Nothing if the values are illegal.
std::optional<thin_design> design_thin(const thin_problem& task, const device_info& device, const parameters& values);

}  // namespace warpnest::core
