/// Where a GPU's launch model is kept.
#pragma once

#include <filesystem>
#include <memory>

#include "host/model/device.hpp"

namespace warpnest::core {

inline constexpr std::string_view model_ending = ".model.json";

/// The model's file beside a table's.
std::filesystem::path model_path(const std::filesystem::path& table);

/// The built-in model of this GPU, or else the general one.
std::shared_ptr<const coefficients> built_in_model(const device_info& device);

/// The user's model of this GPU, or else the built-in one. A file that cannot be used gets a warning.
std::shared_ptr<const coefficients> model_for(const device_info& device, const std::filesystem::path& config_dir);

}  // namespace warpnest::core
