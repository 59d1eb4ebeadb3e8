#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "host/model/capabilities.hpp"
#include "host/model/coefficients.hpp"

namespace warpnest::core {

/// What specialised kernels are compiled to.
struct code_target {
  int architecture;
  bool is_ptx = false;  ///< The driver then compiles it for the GPU.

  bool operator==(const code_target&) const = default;
};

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
  int fp64_tensor_lanes_per_sm = 0;
  double clock_mhz = 0;
  double memory_gb_per_s = 0;  ///< The theoretical peak bandwidth.
  std::shared_ptr<const coefficients> model = general_model();
  bool is_emulated = false;   ///< See `emulated_on`.
  bool fits_clusters = true;  ///< False in a partition of the GPU that is too small for one.

  [[nodiscard]] code_target code() const { return {architecture, is_emulated}; }
  [[nodiscard]] const capabilities& can() const { return capabilities_of(architecture); }
  /// The multiply-adds per cycle of one SM. 0 for a unit that it lacks.
  [[nodiscard]] int lanes(arithmetic_unit unit) const;
  [[nodiscard]] bool has(arithmetic_unit unit) const { return lanes(unit) > 0; }
  /// The loads that a pipeline of this many stages keeps in flight while it computes.
  [[nodiscard]] int stages_in_flight(int stages) const { return can().async_copies && stages > 1 ? stages - 1 : 1; }
  /// PTX for one architecture alone runs on no other, so an emulated GPU goes without.
  [[nodiscard]] bool has_wgmma() const { return can().wgmma && !is_emulated; }
  /// The largest thread block cluster to use. A GPU with few SMs cannot be relied on to fit a cluster at all.
  [[nodiscard]] int most_cluster_blocks() const { return can().clusters && fits_clusters && sm_count >= 32 ? 8 : 1; }
};

device_info query_device(int device);
/// An older GPU whose code the real one runs, as PTX. Refuses a GPU that can do more than the real one.
device_info emulated_on(const device_info& real, device_info older);
device_info parse_device(std::string_view text, const std::string& origin);
device_info read_device_file(const std::filesystem::path& path);
/// The text of a device file.
std::string describe(const device_info& device, const std::string& source);

}  // namespace warpnest::core
