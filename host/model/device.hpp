#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace warpnest::core {

/// The GPU properties that planning depends on. They come from the CUDA runtime, or from a JSON device file.
struct device_info {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  int sm_count = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int registers_per_sm = 0;
  int shared_bytes_per_sm = 0;
  int shared_bytes_per_block = 0;  ///< The opt-in maximum.
  int reserved_shared_bytes_per_block = 0;
  int l2_bytes = 0;
  int fp32_lanes_per_sm = 0;
  int fp64_lanes_per_sm = 0;
  double clock_mhz = 0;
  double memory_gb_per_s = 0;  ///< The theoretical peak bandwidth.

  /// FP64 multiply-adds per cycle and SM with tensor-core (`mma`) instructions. 0 before sm_80.
  [[nodiscard]] int fp64_tensor_lanes_per_sm() const;
  /// The largest thread block cluster to use. A GPU with few SMs cannot be relied on to fit a cluster at all.
  [[nodiscard]] int most_cluster_blocks() const { return architecture >= 90 && sm_count >= 32 ? 8 : 1; }
};

device_info query_device(int device);
device_info parse_device(std::string_view text, const std::string& origin);
device_info read_device_file(const std::filesystem::path& path);
/// The text of a device file.
std::string describe(const device_info& device, const std::string& source);

}  // namespace warpnest::core
