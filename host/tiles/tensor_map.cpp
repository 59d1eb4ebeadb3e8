#include "host/tiles/tensor_map.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "host/support/driver.hpp"

namespace warpnest::core {

bool mapped_matrices::is_legal() const {
  constexpr index_t most_extent = index_t{1} << 30, most_stride = index_t{1} << 37;
  const auto is_stride = [this](index_t stride) {
    return stride > 0 && stride < most_stride && stride * size_of(type) % kernels::widest_access == 0;
  };
  return std::max({line_length, lines, count}) <= most_extent && is_stride(line_stride) &&
         (count == 1 || is_stride(matrix_stride));
}

kernels::tensor_map mapped_matrices::at(const void* address) const {
  static const auto encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const int bytes = size_of(type);
  const auto wide = [](index_t value) { return static_cast<cuuint64_t>(value); };
  const std::array extents{wide(line_length), wide(lines), wide(count)};
  const std::array strides{wide(line_stride * bytes), wide((count == 1 ? line_stride : matrix_stride) * bytes)};
  const std::array<cuuint32_t, 3> box{static_cast<cuuint32_t>(kernels::line_bytes / bytes),
                                      static_cast<cuuint32_t>(box_lines), 1},
      steps{1, 1, 1};
  const CUtensorMapDataType element = bytes == 2       ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                      : rounds_to_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                                       : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  CUtensorMap map;
  check_driver(encode(&map, element, 3, const_cast<void*>(address), extents.data(), strides.data(), box.data(),
                      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                      CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
               "describing an array to TMA");
  return std::bit_cast<kernels::tensor_map>(map);
}

}  // namespace warpnest::core
