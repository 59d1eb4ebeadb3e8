/// Contexts, and what a plan says about itself.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "bindings/python/module.hpp"
#include "host/ops/operations.hpp"

namespace warpnest::python {
namespace {

using without_gil = nb::call_guard<nb::gil_scoped_release>;

auto as_tuples(const std::vector<candidate>& all) {
  std::vector<std::tuple<std::string, std::string, double>> tuples;
  tuples.reserve(all.size());
  for (const candidate& each : all) tuples.emplace_back(each.name, to_string(each.sort), each.estimated_microseconds);
  return tuples;
}

void reload_tables(const context& ctx) {
  ctx.state().runtime->read_tables();
  for (const core::operation* op : ops::operations()) ctx.state().forget(*op);
}

void add_context_class(nb::module_& module) {
  nb::class_<context_options>(module, "ContextOptions").def(nb::init<bool, bool, bool, std::string, std::string>());
  nb::class_<context>(module, "Context")
      .def_static(
          "gpu",
          [](std::optional<int> device, const context_options& options) {
            return device ? context(*device, options) : context(options);
          },
          nb::arg().none(), nb::arg(), without_gil())
      .def_static(
          "default", [](std::optional<int> device) { return default_context(device.value_or(host)); }, nb::arg().none())
      .def_static("reference", &context::reference)
      .def_static("described", &context::described)
      .def_static("gpu_available", &context::gpu_available)
      .def_prop_ro("name", &context::name)
      .def_prop_ro("kind", [](const context& ctx) { return static_cast<int>(ctx.kind()); })
      .def_prop_ro("device", [](const context& ctx) { return ctx.state().runtime->cuda.device(); })
      .def_prop_ro("config_dir", [](const context& ctx) { return ctx.state().runtime->options.config_dir.string(); })
      .def_prop_ro("cache_dir", [](const context& ctx) { return ctx.state().runtime->options.cache_dir.string(); })
      .def("wait", &context::wait, without_gil())
      .def("trim", &context::trim, without_gil())
      .def("reload_tables", reload_tables, without_gil())
      .def(
          "candidates", [](const context& ctx, const std::string& line) { return as_tuples(candidates(ctx, line)); },
          without_gil())
      .def(
          "explain", [](const context& ctx, const std::string& line) { return plan(ctx, line).explain(); },
          without_gil());
}

void add_plan_class(nb::module_& module) {
  static constexpr auto report = [](const bound_plan& plan) -> const plan_report& { return plan.state->report(); };
  nb::class_<bound_plan>(module, "Plan")
      .def(nb::init<std::optional<context>, plan_options>(), nb::arg().none(), nb::arg())
      .def_prop_ro("is_made", [](const bound_plan& plan) { return plan.state != nullptr; })
      .def_prop_ro("problem", [](const bound_plan& plan) { return report(plan).problem; })
      .def_prop_ro("kernel", [](const bound_plan& plan) { return report(plan).kernel.name; })
      .def_prop_ro("workspace_bytes", [](const bound_plan& plan) { return report(plan).workspace_bytes; })
      .def("explain", [](const bound_plan& plan) { return core::explain(report(plan)); })
      .def(
          "candidates",
          [](const bound_plan& plan) { return as_tuples(core::list_candidates(plan.state->rt(), plan.state->task())); },
          without_gil());
  nb::class_<plan_options>(module, "PlanOptions").def(nb::init<std::string, bool>());
}

}  // namespace

const context& default_context(int device) {
  // The GIL guards it. It is never destroyed, since CUDA may shut down first.
  static auto& contexts = *new std::map<int, context>;
  if (device == host && !context::gpu_available()) {
    core::throw_error(errc::no_device,
                      "no GPU can be used; to compute on the host, pass context=warpnest.Context.reference()");
  }
  if (device == host) core::check(cudaGetDevice(&device), "asking for the current device");
  if (const auto known = contexts.find(device); known != contexts.end()) return known->second;
  const auto make = [device] {
    const nb::gil_scoped_release released;
    return context(device);
  };
  return contexts.try_emplace(device, make()).first->second;
}

void add_contexts(nb::module_& module) {
  add_context_class(module);
  add_plan_class(module);
}

}  // namespace warpnest::python
