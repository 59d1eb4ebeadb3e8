#include "host/model/device.hpp"

#include <array>

#include "host/support/cuda.hpp"
#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

struct integer_property {
  const char* name;
  int device_info::* member;
  int least;
  int most;
};

constexpr std::array<integer_property, 11> integer_properties{{
    {"architecture", &device_info::architecture, 50, 999},
    {"sm_count", &device_info::sm_count, 1, 4096},
    {"threads_per_sm", &device_info::threads_per_sm, 1024, 1 << 14},
    {"blocks_per_sm", &device_info::blocks_per_sm, 1, 256},
    {"registers_per_sm", &device_info::registers_per_sm, 1 << 16, 1 << 20},
    {"shared_bytes_per_sm", &device_info::shared_bytes_per_sm, 48 << 10, 1 << 22},
    {"shared_bytes_per_block", &device_info::shared_bytes_per_block, 48 << 10, 1 << 22},
    {"reserved_shared_bytes_per_block", &device_info::reserved_shared_bytes_per_block, 0, 1 << 13},
    {"l2_bytes", &device_info::l2_bytes, 1, 1 << 30},
    {"fp32_lanes_per_sm", &device_info::fp32_lanes_per_sm, 1, 4096},
    {"fp64_lanes_per_sm", &device_info::fp64_lanes_per_sm, 1, 4096},
}};

}  // namespace

int device_info::fp64_tensor_lanes_per_sm() const {
  if (architecture < 80) return 0;
  // Only the GPUs built for FP64 have FP64 tensor cores. The others run `mma` on their few ordinary FP64 units.
  return fp64_lanes_per_sm >= 32 && architecture < 100 ? 2 * fp64_lanes_per_sm : fp64_lanes_per_sm;
}

device_info query_device(int device) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device), "reading the device's properties");
  const auto attribute = [device](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading the device's properties");
    return value;
  };
  const int architecture = 10 * card.major + card.minor;
  const int fp32_lanes = architecture <= 80 ? 64 : 128;  // The runtime has no query for this.
  return {.name = card.name,
          .architecture = architecture,
          .sm_count = card.multiProcessorCount,
          .threads_per_sm = card.maxThreadsPerMultiProcessor,
          .blocks_per_sm = card.maxBlocksPerMultiProcessor,
          .registers_per_sm = card.regsPerMultiprocessor,
          .shared_bytes_per_sm = static_cast<int>(card.sharedMemPerMultiprocessor),
          .shared_bytes_per_block = static_cast<int>(card.sharedMemPerBlockOptin),
          .reserved_shared_bytes_per_block = static_cast<int>(card.reservedSharedMemPerBlock),
          .l2_bytes = card.l2CacheSize,
          .fp32_lanes_per_sm = fp32_lanes,
          .fp64_lanes_per_sm = std::max(1, fp32_lanes / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)),
          .clock_mhz = attribute(cudaDevAttrClockRate) / 1e3,
          .memory_gb_per_s = std::round(2.0 * attribute(cudaDevAttrMemoryClockRate) * card.memoryBusWidth / 8e6)};
}

device_info parse_device(std::string_view text, const std::string& origin) {
  const json_file file = parse_json(text, origin);
  try {
    device_info device;
    device.name = text_field(file.top, "name");
    for (const auto& [name, member, least, most] : integer_properties) {
      device.*member = integer_field(file.top, name, least, most);
    }
    if (device.shared_bytes_per_block > device.shared_bytes_per_sm)
      throw field_error("shared_bytes_per_block", "gives a block more shared memory than its SM has");
    device.clock_mhz = number_field(file.top, "clock_mhz");
    device.memory_gb_per_s = number_field(file.top, "memory_gb_per_s");
    return device;
  } catch (const field_error& cause) {
    file.fail(cause, "the description of a GPU");
  }
}

device_info read_device_file(const std::filesystem::path& path) { return parse_device(read_file(path), path.string()); }

std::string describe(const device_info& device, const std::string& source) {
  json file{{"name", device.name}, {"source", source}};
  for (const integer_property& property : integer_properties) file[property.name] = device.*property.member;
  file["clock_mhz"] = device.clock_mhz;
  file["memory_gb_per_s"] = device.memory_gb_per_s;
  return file.dump(2) + '\n';
}

}  // namespace warpnest::core
