#include "host/model/device.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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
    {"architecture", &device_info::architecture, 30, 999},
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

/// Only the GPUs built for FP64 have FP64 tensor cores. The others run `mma` on their few ordinary FP64 units. Some of
/// those, such as the H20, share a chip with the first kind and may report its FP64 rate, so only the name tells.
int fp64_tensor_lanes_of(const device_info& device) {
  constexpr std::array built_for_fp64{"A100", "A800", "A30", "H100", "H200"};
  const bool gains = device.fp64_lanes_per_sm >= 32 && std::ranges::any_of(built_for_fp64, [&](auto name) {
                       return device.name.find(name) != std::string::npos;
                     });
  return device.fp64_lanes_per_sm * std::min(device.can().fp64_tensor_gain, gains ? 2 : 1);
}

}  // namespace

int device_info::lanes(arithmetic_unit unit) const {
  switch (unit) {
    case arithmetic_unit::fp64:
      return model->lanes.fp64 > 0 ? model->lanes.fp64 : fp64_lanes_per_sm;
    case arithmetic_unit::fp64_tensor:
      return model->lanes.fp64_tensor > 0 && can().fp64_mma_tiles > 0 ? model->lanes.fp64_tensor
                                                                      : fp64_tensor_lanes_per_sm;
    case arithmetic_unit::tf32_tensor:
      return can().tf32_lanes;
    case arithmetic_unit::f16_tensor:
      return 2 * can().tf32_lanes;
    default:
      return fp32_lanes_per_sm;
  }
}

device_info query_device(int device) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device), "reading the device's properties");
  // Some GPUs, such as Jetson Thor, report 0 for a clock. Typical figures keep the estimates finite.
  constexpr double typical_khz = 1.5e6, typical_gb_per_sm = 12, typical_fp64_ratio = 64;
  const auto attribute = [device](cudaDeviceAttr which, double unreported) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading the device's properties");
    return value > 0 ? value : unreported;
  };
  const int architecture = 10 * card.major + card.minor;
  const int fp32_lanes = capabilities_of(architecture).fp32_lanes;
  const double bandwidth = std::round(2 * attribute(cudaDevAttrMemoryClockRate, 0) * card.memoryBusWidth / 8e6);
  device_info found{
      .name = card.name,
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
      .fp64_lanes_per_sm = std::max(
          1, static_cast<int>(fp32_lanes / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, typical_fp64_ratio))),
      .clock_mhz = attribute(cudaDevAttrClockRate, typical_khz) / 1e3,
      .memory_gb_per_s = bandwidth > 0 ? bandwidth : typical_gb_per_sm * card.multiProcessorCount};
  found.fp64_tensor_lanes_per_sm = fp64_tensor_lanes_of(found);
  return found;
}

device_info emulated_on(const device_info& real, device_info older) {
  if (older.architecture > real.architecture || older.shared_bytes_per_block > real.shared_bytes_per_block) {
    refuse("WARPNEST_AS_GPU names {}, whose architecture is newer or whose shared memory is larger than that of {}",
           quote(older.name), real.name);
  }
  if (older.can().early_trigger && !real.can().early_trigger)
    refuse("WARPNEST_AS_GPU names {}, whose kernels let the next one start too early for {}", quote(older.name),
           real.name);
  older.name = formatted("{}, emulated on {}", older.name, real.name);
  older.is_emulated = true;
  return older;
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
    device.fp64_tensor_lanes_per_sm = fp64_tensor_lanes_of(device);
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
