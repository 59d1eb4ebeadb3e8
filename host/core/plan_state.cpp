#include "host/core/plan_state.hpp"

#include <cstdint>
#include <iostream>

#include "host/core/capture.hpp"
#include "host/core/pointer_batches.hpp"
#include "host/core/profiler_range.hpp"
#include "host/core/recording.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

constexpr const char* reference_name = "reference";

choice pinned_choice(const runtime& where, const problem& task, const std::string& pin, const solver_filter& allowed) {
  design pinned = pinned_design(task, where.device, pin);
  if (!allowed(*pinned.kernel)) {
    refuse("the pin ", quote(pin), " names a ", to_string(pinned.kernel->sort), " kernel, and those are switched off");
  }
  return {std::move(pinned), chooser::pinned, "the caller asked for it"};
}

/// Refuses a recipe that the current GPU could not hold even if it were empty.
void check_size(const plan_report& report, std::size_t workspace_bytes) {
  if (workspace_bytes + report.constant_bytes == 0) return;
  std::size_t free_bytes = 0, all_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &all_bytes), "asking for the size of the GPU's memory");
  if (workspace_bytes + report.constant_bytes <= all_bytes) return;
  throw error(errc::out_of_memory,
              cat('"', report.problem, "\" needs ", workspace_bytes, " bytes of workspace and ", report.constant_bytes,
                  " of constants with ", report.kernel.name, ", but ", report.device, " has ", all_bytes));
}

}  // namespace

plan_state::plan_state(std::shared_ptr<const runtime> where, std::shared_ptr<const problem> task,
                       const plan_options& options)
    : where_(std::move(where)),
      task_(std::move(task)),
      built_(build(*where_, *task_, options)),
      checker_(*where_, *task_, built_.report.workspace_bytes),
      is_empty_(task_->is_empty()) {
  if (where_->options.log_plans) std::cerr << explain(report());
  if (!where_->options.record_file.empty() && !is_empty_) record(where_->options.record_file, report().problem);
}

plan_state::built plan_state::build(const runtime& where, const problem& task, const plan_options& options) {
  built result;
  plan_report& report = result.report;
  report.problem = task.key().line;
  report.device = where.device.name;
  const profiler_range range("planning " + report.problem);
  if (where.kind == context_kind::reference) {
    // A misspelt pin must not wait for a GPU to be noticed.
    if (!options.pin.empty() && options.pin != reference_name) parse_pin(task.op(), options.pin);
    report.kernel.name = reference_name;
    report.reason = "the reference context runs plain loops on the host";
    return result;
  }

  std::optional<device_scope> current;
  std::optional<relaxed_capture_scope> relaxed;
  if (where.kind == context_kind::gpu) {
    current.emplace(where.cuda);
    relaxed.emplace();
  }
  const auto adopt = [&](choice made) {
    report.kernel = made.chosen.summary();
    report.chosen_by = made.by;
    report.reason = std::move(made.reason);
    report.constant_bytes = 0;
    for (const derived_array& each : made.chosen.steps.derived) report.constant_bytes += each.bytes;
    if (where.kind == context_kind::gpu) check_size(report, made.chosen.steps.workspace_bytes);
    return &result.first.emplace(where, std::move(made.chosen.steps));
  };
  settings rules = where.options;
  rules.allow_vendor = rules.allow_vendor && options.allow_vendor;
  const program* first = nullptr;
  try {
    first = adopt(options.pin.empty() ? choose(task, where.device, *where.tables(), allowed_by(rules))
                                      : pinned_choice(where, task, options.pin, allowed_by(rules)));
  } catch (const error& cause) {
    if (cause.code() != errc::compile_failed || !options.pin.empty()) throw;
    warn_once("compile", cat(cause.what(), "; precompiled kernels run in place of those that fail"));
    rules.allow_jit = false;
    first = adopt(choose(task, where.device, *where.tables(), allowed_by(rules)));
    report.reason += ", since the specialised kernel did not compile";
  }
  report.order = first->steps.order;
  report.launches = first->reports;
  report.workspace_bytes = first->steps.workspace_bytes;

  if (first->steps.alignment > 1 || first->steps.accepts != nullptr) {
    design fallback = choose_fallback(task, where.device, report.workspace_bytes > 0);
    report.workspace_bytes = std::max(report.workspace_bytes, fallback.steps.workspace_bytes);
    report.fallback = fallback.name();
    result.fallback.emplace(where, std::move(fallback.steps));
  }
  return result;
}

void plan_state::derive_from(const constant_data& data) const {
  if (where_->kind != context_kind::gpu) return;
  const device_scope current(where_->cuda);
  call args{{.closure = &data}};
  try {
    if (built_.first) built_.first->derive(args);
    if (built_.fallback) built_.fallback->derive(args);
  } catch (const error& cause) {
    throw error(cause.code(), cat('"', report().problem, "\" needs ", report().constant_bytes,
                                  " bytes of constants, and could not make them: ", cause.what()));
  }
}

void plan_state::run(std::span<const detail::any_view> views, const detail::any_options& options) const {
  run(checker_.bind(views, options));
}

void plan_state::run(call args) const {
  where_->require_runnable("run a plan");
  if (is_empty_) return;
  const profiler_range range(report().problem);
  if (where_->kind == context_kind::reference) {
    checker_.check_addresses(args);
    check_pointer_batches(*task_, args);
    task_->run_reference(args);
    return;
  }
  const device_scope current(where_->cuda);
  checker_.check_addresses(args);
  if (args.stream != nullptr && is_capturing(args.stream)) {
    std::vector<std::shared_ptr<const void>> needed = task_->constants_of(args);
    needed.push_back(shared_from_this());
    keep_with_graph(args.stream, needed);
  }
  const program& chosen = program_for(args);
  std::optional<workspace_loan> loan;
  if (chosen.steps.workspace_bytes > 0 && args.workspace == nullptr) {
    args.workspace = loan.emplace(where_->pool(), chosen.steps.workspace_bytes, args.stream).memory();
  }
  chosen.enqueue(args);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a GPU's plan has a first program, and a fallback if that needs one.
const program& plan_state::program_for(const call& args) const {
  const recipe& steps = built_.first->steps;
  std::uintptr_t address_bits = 0;
  for (std::size_t i = 0; i < max_operands; ++i) {
    if ((steps.aligned_operands >> i & 1U) != 0) address_bits |= reinterpret_cast<std::uintptr_t>(args.data[i]);
  }
  const bool fits = (address_bits & (steps.alignment - 1)) == 0 && (steps.accepts == nullptr || steps.accepts(args));
  return fits ? *built_.first : *built_.fallback;
}
// NOLINTEND(bugprone-unchecked-optional-access)

std::vector<candidate> list_candidates(const runtime& where, const problem& task) {
  if (where.kind == context_kind::reference) return {candidate{reference_name}};
  std::vector<candidate> list;
  for (const design& each : ranked_designs(task, where.device, allowed_by(where.options))) {
    list.push_back(each.summary());
  }
  return list;
}

}  // namespace warpnest::core
