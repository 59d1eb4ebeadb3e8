#include "host/model/coefficients.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

template <class Struct>
struct named_member {
  const char* name;
  double Struct::* member;
};

constexpr auto machine_members = std::to_array<named_member<machine_costs>>({
    {"launch_microseconds", &machine_costs::launch_microseconds},
    {"overlapped_launch_microseconds", &machine_costs::overlapped_launch_microseconds},
    {"vendor_launch_microseconds", &machine_costs::vendor_launch_microseconds},
    {"sustained_share_of_peak", &machine_costs::sustained_share_of_peak},
    {"l2_bytes_per_sm_cycle", &machine_costs::l2_bytes_per_sm_cycle},
    {"most_bytes_per_sm_cycle", &machine_costs::most_bytes_per_sm_cycle},
    {"lone_sm_bytes_per_cycle", &machine_costs::lone_sm_bytes_per_cycle},
    {"vendor_bytes_per_sm_cycle", &machine_costs::vendor_bytes_per_sm_cycle},
    {"l2_hits_up_to", &machine_costs::l2_hits_up_to},
    {"l2_hits_fade_over", &machine_costs::l2_hits_fade_over},
    {"round_trip_cycles", &machine_costs::round_trip_cycles},
    {"l1_residence_cycles", &machine_costs::l1_residence_cycles},
    {"block_turnaround_cycles", &machine_costs::block_turnaround_cycles},
    {"block_dispatch_cycles", &machine_costs::block_dispatch_cycles},
    {"cycles_per_lone_instruction", &machine_costs::cycles_per_lone_instruction},
    {"instructions_per_sm_cycle", &machine_costs::instructions_per_sm_cycle},
    {"exposed_share_of_a_lifetime", &machine_costs::exposed_share_of_a_lifetime},
    {"exposed_share_of_a_second_wave", &machine_costs::exposed_share_of_a_second_wave},
    {"exposed_share_of_a_block_of_work", &machine_costs::exposed_share_of_a_block_of_work},
    {"cached_transfer", &machine_costs::cached_transfer},
    {"cached_l2_rate", &machine_costs::cached_l2_rate},
    {"cached_lone_transfer", &machine_costs::cached_lone_transfer},
    {"cached_compute", &machine_costs::cached_compute},
    {"cached_turnaround", &machine_costs::cached_turnaround},
    {"cached_l1_residence", &machine_costs::cached_l1_residence},
    {"cached_dispatch", &machine_costs::cached_dispatch},
    {"cached_exposure", &machine_costs::cached_exposure},
    {"loop_bytes_per_sm_cycle", &machine_costs::loop_bytes_per_sm_cycle},
    {"loop_latency_cycles", &machine_costs::loop_latency_cycles},
    {"loop_stall_warps", &machine_costs::loop_stall_warps},
    {"loop_stall_of_a_lone_block", &machine_costs::loop_stall_of_a_lone_block},
});

constexpr auto cost_members = std::to_array<named_member<cost>>({
    {"bytes", &cost::bytes},
    {"cached_bytes", &cost::cached_bytes},
    {"products", &cost::products},
    {"instructions", &cost::instructions},
    {"access_cycles", &cost::access_cycles},
    {"round_trips", &cost::round_trips},
    {"cycles", &cost::cycles},
    {"memory_bytes", &cost::memory_bytes},
    {"instruction_factor", &cost::instruction_factor},
    {"memory_factor", &cost::memory_factor},
});

static_assert(sizeof(machine_costs) == machine_members.size() * sizeof(double));
static_assert(sizeof(cost) == cost_members.size() * sizeof(double));

constexpr int most_lanes = 4096;

template <class Struct, std::size_t Count>
void read_members(const json& object, const std::array<named_member<Struct>, Count>& members, Struct& into) {
  for (const auto& [name, member] : members) {
    if (!has_field(object, name)) continue;
    into.*member = number_field(object, name);
    if (into.*member < least_coefficient || into.*member > most_coefficient)
      throw field_error(name, "must be from 1e-6 to 1e7");
  }
}

template <class Struct, std::size_t Count>
json with_members(json object, const std::array<named_member<Struct>, Count>& members, const Struct& from) {
  for (const auto& [name, member] : members) {
    if (from.*member != 0) object[name] = json::parse(formatted("{:.6g}", from.*member));
  }
  return object;
}

std::vector<std::string_view> event_names(const coefficients& model) {
  std::vector<std::string_view> names;
  for (const auto& each : model.events) names.push_back(each.first);
  std::ranges::sort(names);
  return names;
}

}  // namespace

cost coefficients::cost_of(const block_counts& counts) const {
  cost all{counts.bytes, counts.cached_bytes, counts.products};
  for (const auto& [event, times] : counts.events) {
    const auto found = events.find(event);
    if (found == events.end()) throw std::out_of_range(formatted("{} has no price for {}", origin, event));
    for (const auto& each : cost_members) all.*each.member += times * found->second.*each.member;
  }
  if (all.instruction_factor == 0) all.instruction_factor = 1;
  if (all.memory_factor == 0) all.memory_factor = 1;
  return all;
}

std::vector<coefficients::number> coefficients::numbers() {
  std::vector<number> all;
  for (const auto& each : machine_members) all.push_back({{}, &(machine.*each.member)});
  for (const std::string_view event : event_names(*this)) {
    cost& price = events.find(event)->second;
    for (const auto& each : cost_members) {
      if (price.*each.member != 0) all.push_back({event, &(price.*each.member)});
    }
  }
  return all;
}

const std::shared_ptr<const coefficients>& general_model() {
  // Never destroyed, since a static object's destructor may still plan.
  static const auto& model = *new std::shared_ptr<const coefficients>([] {
    coefficients all;
    for (const embedded_file& file : embedded_models()) {
      if (std::string_view(file.name).starts_with("configs/models/general"))
        all = parse_model(file.text, "the built-in configs/models/general.json", std::move(all), true);
    }
    return new coefficients(std::move(all));
  }());
  return model;
}

coefficients parse_model(std::string_view text, const std::string& origin, coefficients base, bool adds_events) {
  const json_file file = parse_json(text, origin, "events", [&](const json& item, int line) {
    try {
      const std::string event = text_field(item, "event");
      if (adds_events || base.events.contains(event)) read_members(item, cost_members, base.events[event]);
    } catch (const field_error& cause) {
      throw_error(errc::bad_file, "{}:{}: {}", origin, line, cause.what());
    }
  });
  try {
    if (integer_field(file.top, "model_format") != model_format)
      throw field_error("model_format", formatted("is not {}, the one that this version reads", model_format));
    base.origin = origin;
    base.source = text_field(file.top, "source");
    read_members(file.top, machine_members, base.machine);
    if (has_field(file.top, "fp64_lanes_per_sm"))
      base.lanes = {integer_field(file.top, "fp64_lanes_per_sm", 1, most_lanes),
                    integer_field(file.top, "fp64_tensor_lanes_per_sm", 0, most_lanes)};
    return base;
  } catch (const field_error& cause) {
    file.fail(cause, "a launch model");
  }
}

std::string format_model(const coefficients& model) {
  json heading{{"model_format", model_format}, {"source", model.source}};
  if (model.lanes.fp64 > 0) {
    heading["fp64_lanes_per_sm"] = model.lanes.fp64;
    heading["fp64_tensor_lanes_per_sm"] = model.lanes.fp64_tensor;
  }
  std::vector<std::string> lines;
  for (const std::string_view event : event_names(model))
    lines.push_back(with_members({{"event", event}}, cost_members, model.events.find(event)->second).dump());
  return format_with_list(with_members(heading, machine_members, model.machine), "events", lines);
}

}  // namespace warpnest::core
