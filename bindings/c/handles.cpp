/// Contexts and plans.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

namespace {

context_options options_of(const wn_context_options* given) {
  if (given == nullptr) return {};
  return {given->no_tables == 0,
          given->no_jit == 0,
          given->no_vendor == 0,
          given->config_dir != nullptr ? given->config_dir : "",
          given->cache_dir != nullptr ? given->cache_dir : "",
          given->allow_pageable_memory != 0};
}

}  // namespace

const char* wn_version() { return WARPNEST_VERSION; }

int wn_gpu_available() { return context::gpu_available() ? 1 : 0; }

wn_status wn_create_context(int device, const wn_context_options* options, wn_context** made) {
  return created(made, [&] {
    return new wn_context{device == WN_CURRENT_DEVICE ? context(options_of(options))
                                                      : context(device, options_of(options))};
  });
}

wn_status wn_create_context_per_thread(int device, const wn_context_options* options, wn_context** made) {
  const wn_status status = wn_create_context(device, options, made);
  if (status == WN_SUCCESS) (*made)->default_stream = cudaStreamPerThread;
  return status;
}

wn_status wn_create_reference_context(wn_context** made) {
  return created(made, [] { return new wn_context{context::reference()}; });
}

wn_status wn_create_described_context(const char* path, const wn_context_options* options, wn_context** made) {
  return created(made,
                 [&] { return new wn_context{context::described(&required(path, "path"), options_of(options))}; });
}

void wn_destroy_context(wn_context* context) { delete context; }

wn_status wn_wait(const wn_context* context) {
  return guarded([&] { context_of(context).wait(); });
}

wn_status wn_trim(const wn_context* context) {
  return guarded([&] { context_of(context).trim(); });
}

const char* wn_explain(const wn_plan* plan) { return plan != nullptr ? plan->explanation.c_str() : ""; }

size_t wn_workspace_bytes(const wn_plan* plan) { return plan != nullptr ? plan->state->report().workspace_bytes : 0; }

wn_status wn_candidate(const wn_plan* plan, int number, const char** name) {
  return created(name, [&] {
    std::call_once(required(plan, "the plan").listed,
                   [&] { plan->candidates = core::list_candidates(plan->state->rt(), plan->state->task()); });
    return number >= 0 && number < std::ssize(plan->candidates) ? plan->candidates[number].name.c_str() : nullptr;
  });
}

void wn_destroy_plan(wn_plan* plan) { delete plan; }
