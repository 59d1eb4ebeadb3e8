#include "tuning/time_export.hpp"

#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::tuning {
namespace {

using core::json;

bool is_shallow(int depth, json::parse_event_t /*event*/, json& /*value*/) { return depth < core::max_json_depth; }

bool is_export_for(const json& file, const core::device_info& device) {
  const auto is_result = [](const json& each) { return each.contains("problem") && each.contains("candidates"); };
  return file.is_object() && file.value("device", json()) == device.name && file.value("results", json()).is_array() &&
         std::all_of(file["results"].begin(), file["results"].end(), is_result);
}

}  // namespace

json to_json(const std::string& line, const search_result& result, double seconds) {
  json candidates = json::array();
  for (const measurement& each : result.tried) {
    json& item = candidates.emplace_back(
        json{{"kernel", each.solution.name()}, {"estimated_microseconds", each.solution.microseconds}});
    if (each.failure.empty()) {
      item["microseconds"] = each.microseconds;
    } else {
      item["failure"] = each.failure;
    }
  }
  return {{"problem", line},
          {"kernel", result.winner},
          {"vendor", result.entries.size() > 1},
          {"microseconds", result.entries.back().microseconds},
          {"own_microseconds", result.entries.front().microseconds},
          {"model_microseconds", result.entries.back().model_microseconds},
          {"listed", result.listed},
          {"seconds", seconds},
          {"candidates", candidates}};
}

json read_export(const std::filesystem::path& path, const core::device_info& device) {
  json file = json::parse(core::read_file(path), is_shallow, false);
  if (!is_export_for(file, device))
    core::throw_error(errc::bad_file,
                      "{} holds something else than the times of {}; remove it, or give --json another name",
                      path.string(), device.name);
  return std::move(file["results"]);
}

time_export::time_export(std::filesystem::path path, const core::device_info& device)
    : path_(std::move(path)),
      file_{{"device", device.name}, {"toolkit", core::toolkit_version()}, {"results", json::array()}} {
  if (path_.empty()) return;
  core::remove_abandoned_drafts(path_);
  std::error_code absent;
  if (const auto bytes = std::filesystem::file_size(path_, absent); !absent && bytes > 0)
    file_["results"] = read_export(path_, device);
  save();
}

void time_export::add(const json& result) {
  if (path_.empty()) return;
  auto& results = file_["results"].get_ref<json::array_t&>();
  std::erase_if(results, [&](const json& each) { return each["problem"] == result["problem"]; });
  results.push_back(result);
  save();
}

void time_export::save() const { core::replace_file(path_, file_.dump(1) + '\n'); }

}  // namespace warpnest::tuning
