#include "host/tables/model_files.hpp"

#include "host/support/environment.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "host/tables/table.hpp"

namespace warpnest::core {

std::filesystem::path model_path(const std::filesystem::path& table) {
  return std::filesystem::path(table).replace_extension(model_ending);
}

std::shared_ptr<const coefficients> built_in_model(const device_info& device) {
  const std::filesystem::path own = model_path(table_path("configs/models", device));
  for (const embedded_file& file : embedded_models()) {
    if (file.name == own)
      return std::make_shared<const coefficients>(
          parse_model(file.text, formatted("the built-in {}", file.name), *general_model()));
  }
  return general_model();
}

std::shared_ptr<const coefficients> model_for(const device_info& device, const std::filesystem::path& config_dir) {
  std::shared_ptr<const coefficients> built_in = built_in_model(device);
  const std::filesystem::path path = model_path(table_path(config_dir, device));
  std::error_code absent;
  if (config_dir.empty() || !std::filesystem::is_regular_file(path, absent)) return built_in;
  try {
    return std::make_shared<const coefficients>(parse_model(read_file(path), path.string(), *built_in));
  } catch (const error& cause) {
    warn_once(formatted("{}; going on with {}", cause.what(), built_in->origin));
    return built_in;
  }
}

}  // namespace warpnest::core
