#include "host/plan/plan_state.hpp"

#include <cstdint>
#include <iostream>
#include <nvtx3/nvtx3.hpp>

#include "host/plan/pointer_batches.hpp"
#include "host/support/capture.hpp"
#include "host/support/text.hpp"
#include "host/tables/recording.hpp"

namespace warpnest::core {
namespace {

constexpr const char* reference_name = "reference";

struct profiler_domain {
  static constexpr const char* name = "warpnest";
};
using profiler_range = nvtx3::scoped_range_in<profiler_domain>;

choice pinned_choice(const runtime& rt, const problem& task, const std::string& pin, const solver_filter& allowed) {
  solution pinned = pinned_solution(task, rt.device, pin);
  if (!allowed(*pinned.solver)) {
    refuse("the pin {} names a {} kernel, and those are switched off", quote(pin), to_string(pinned.solver->sort));
  }
  return {std::move(pinned), chooser::pinned, "the caller asked for it"};
}

std::optional<choice> family_choice(const runtime& rt, const problem& task, const problem_key& key,
                                    const size_family* family) {
  if (family == nullptr) return std::nullopt;
  const auto tables = rt.tables();
  const std::vector<table_index::match> entries = tables->lookup(task.op().name, key);
  return !entries.empty() && entries.front().exact ? std::nullopt : family->choice_for(task, rt.device);
}

/// Whether every call that has the problem's alignment, as its one-calls do, is aligned enough for a recipe.
bool is_aligned_for(const problem& task, const recipe& steps) {
  const unsigned unknown = ((1U << task.operands().size()) - 1) & ~operands_of_known_alignment(task.given());
  return steps.alignment <= task.alignment() && (steps.aligned_operands & unknown) == 0;
}

/// Refuses a recipe that the GPU could not hold even if it were empty.
void check_size(const runtime& rt, const plan_report& report, std::size_t workspace_bytes) {
  if (workspace_bytes + report.constant_bytes == 0) return;
  const std::size_t all_bytes = rt.memory_bytes();
  if (workspace_bytes + report.constant_bytes <= all_bytes) return;
  throw_error(errc::out_of_memory, "\"{}\" needs {} bytes of workspace and {} of constants with {}, but {} has {}",
              report.problem, workspace_bytes, report.constant_bytes, report.kernel.name, report.device, all_bytes);
}

}  // namespace

plan_state::plan_state(std::shared_ptr<const runtime> rt, std::shared_ptr<const problem> task,
                       const plan_options& options, std::vector<constant_use> constants, const size_family* family)
    : rt_(std::move(rt)),
      task_(std::move(task)),
      built_(build(*rt_, *task_, options, family)),
      checker_(*rt_, *task_, built_.report.workspace_bytes),
      is_empty_(task_->is_empty()),
      allows_vendor_(options.allow_vendor),
      constants_(std::move(constants)) {
  if (rt_->kind == context_kind::gpu && !constants_.empty()) derive_from_constants();
  if (rt_->options.log_plans) std::cerr << explain(report());
  if (!rt_->options.record_file.empty() && !is_empty_) record(rt_->options.record_file, report().problem);
}

plan_state::built plan_state::build(const runtime& rt, const problem& task, const plan_options& options,
                                    const size_family* family, bool may_cluster) {
  built result;
  plan_report& report = result.report;
  const problem_key key = task.key();
  report.problem = key.line;
  report.device = rt.device.name;
  const std::string label = "planning " + report.problem;
  const profiler_range range(label);
  if (rt.kind == context_kind::reference) {
    // Check the pin here too, so that a misspelt one is noticed without a GPU.
    if (!options.pin.empty() && options.pin != reference_name) parse_pin(task.op(), options.pin);
    report.kernel.name = reference_name;
    report.reason = "the reference context runs plain loops on the host";
    return result;
  }

  std::optional<device_scope> current;
  std::optional<relaxed_capture_scope> relaxed;
  if (rt.kind == context_kind::gpu) {
    current.emplace(rt.cuda);
    relaxed.emplace();
  }
  const auto adopt = [&](choice made) {
    report.kernel = made.chosen.summary();
    report.chosen_by = made.by;
    report.reason = std::move(made.reason);
    report.constant_bytes = 0;
    for (const derived_array& each : made.chosen.steps.derived) report.constant_bytes += each.bytes;
    if (rt.kind == context_kind::gpu) check_size(rt, report, made.chosen.steps.workspace_bytes);
    return &result.first.emplace(rt, std::move(made.chosen.steps));
  };
  settings rules = rt.options;
  rules.allow_vendor = rules.allow_vendor && options.allow_vendor;
  const auto for_partition = [&] {
    device_info partition = rt.device;
    partition.fits_clusters = false;
    return choose(task, partition, *rt.tables(), allowed_by(rules));
  };
  const auto adopt_pin_or_best = [&] {
    if (!options.pin.empty()) return adopt(pinned_choice(rt, task, options.pin, allowed_by(rules)));
    try {
      if (!may_cluster) return adopt(for_partition());
      if (auto shared = family_choice(rt, task, key, family); shared && allowed_by(rules)(*shared->chosen.solver))
        return adopt(std::move(*shared));
      return adopt(choose(task, rt.device, *rt.tables(), allowed_by(rules)));
    } catch (const no_room_for_cluster&) {
      return adopt(for_partition());
    }
  };
  const program* first = nullptr;
  try {
    first = adopt_pin_or_best();
  } catch (const error& cause) {
    if (cause.code() != errc::compile_failed || !options.pin.empty()) throw;
    warn_once("compile", formatted("{}; precompiled kernels run in place of those that fail", cause.what()));
    rules.allow_jit = false;
    first = adopt_pin_or_best();
    report.reason += ", since the specialised kernel did not compile";
  }
  report.model = rt.device.model->origin;
  report.order = first->steps.order;
  report.launches = first->reports;
  report.workspace_bytes = first->steps.workspace_bytes;

  if (first->steps.accepts != nullptr ||
      (first->steps.alignment > 1 && (family == nullptr || !is_aligned_for(task, first->steps)))) {
    solution fallback = choose_fallback(task, rt.device, report.workspace_bytes > 0);
    report.workspace_bytes = std::max(report.workspace_bytes, fallback.steps.workspace_bytes);
    report.fallback = fallback.name();
    result.fallback.emplace(rt, std::move(fallback.steps));
  }
  return result;
}

const plan_state::built& plan_state::without_clusters() const {
  const std::scoped_lock lock(mutex_);
  if (!without_clusters_)
    without_clusters_ =
        std::make_unique<const built>(build(*rt_, *task_, {.allow_vendor = allows_vendor_}, nullptr, false));
  return *without_clusters_;
}

void plan_state::derive_from_constants() const {
  const device_scope current(rt_->cuda);
  call args{{}, {}, constants_};
  try {
    if (built_.first) built_.first->derive(args);
    if (built_.fallback) built_.fallback->derive(args);
  } catch (const error& cause) {
    throw_error(cause.code(), "\"{}\" needs {} bytes of constants, and could not make them: {}", report().problem,
                report().constant_bytes, cause.what());
  }
}

void plan_state::run(call args) const {
  rt_->require_runnable("run a plan");
  if (is_empty_) return;
  if (args.constants.empty()) args.constants = constants_;
  const profiler_range range(report().problem);
  if (rt_->kind == context_kind::reference) {
    checker_.check_addresses(args);
    check_pointer_batches(*task_, args);
    task_->run_reference(args);
    return;
  }
  const device_scope current(rt_->cuda);
  checker_.check_addresses(args);
  if (args.stream != nullptr && is_capturing(args.stream)) {
    std::vector<std::shared_ptr<const void>> needed{shared_from_this()};
    for (const constant_use& each : args.constants) needed.push_back(each.data);
    keep_with_graph(args.stream, needed);
  }
  const bool has_room = program_for(args).has_room_on(args.stream);
  if (!has_room) args.workspace = nullptr;  // The caller sized it for another kernel.
  const program& chosen = (has_room ? built_ : without_clusters()).program_for(args);
  std::optional<workspace_loan> loan;
  if (chosen.steps.workspace_bytes > 0 && args.workspace == nullptr) {
    args.workspace = loan.emplace(rt_->pool(), chosen.steps.workspace_bytes, args.stream).memory();
  }
  chosen.enqueue(args);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a GPU's plan has a first program, and a fallback if that needs one.
const program& plan_state::built::program_for(const call& args) const {
  const recipe& steps = first->steps;
  std::uintptr_t address_bits = 0;
  for (std::size_t i = 0; i < max_operands; ++i) {
    if ((steps.aligned_operands >> i & 1U) != 0) address_bits |= reinterpret_cast<std::uintptr_t>(args.data[i]);
  }
  const bool fits = (address_bits & (steps.alignment - 1)) == 0 && (steps.accepts == nullptr || steps.accepts(args));
  return fits ? *first : *fallback;
}
// NOLINTEND(bugprone-unchecked-optional-access)

std::vector<candidate> list_candidates(const runtime& rt, const problem& task) {
  if (rt.kind == context_kind::reference) return {candidate{reference_name}};
  std::vector<candidate> list;
  for (const solution& each : ranked_solutions(task, rt.device, allowed_by(rt.options))) {
    list.push_back(each.summary());
  }
  return list;
}

}  // namespace warpnest::core
