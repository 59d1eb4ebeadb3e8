/// Holds the candidates of any operation to the reference context.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host/plan/context_state.hpp"
#include "warpnest/context.hpp"

namespace test {

/// Of every element, with the last axis the fastest.
std::vector<warpnest::index_t> offsets_of(const warpnest::layout& shape);

/// All of them, or with `WARPNEST_TEST_SAMPLE=N` about one in N, and never none.
std::vector<std::string> sample_of(std::vector<std::string> pins, const std::string& line);

struct rounding {
  bool on_integers = false;  ///< Whether even small integers may come out inexact.
  bool of_largest =
      false;  ///< Whether errors count against the largest result, in place of an element's sum of |terms|.
};

/// Checks each pinned candidate four ways, with guard elements round the outputs and NaN in every gap:
/// - directly, on random values and a poisoned output, within `error_factor * epsilon * sum of |terms|`;
/// - likewise with one NaN, which must reach just the outputs that it reaches in the reference;
/// - under graph capture, on small integers with an alpha and a beta, exactly;
/// - with a device alpha of 0, on inputs of NaN, exactly. An operation without an alpha must give NaN.
void check_candidates(const warpnest::context& gpu, const std::shared_ptr<const warpnest::core::problem>& task,
                      const std::vector<std::string>& candidates, double error_factor, rounding measure = {});

/// The same checks, for plans of one problem.
void check_plans(const warpnest::context& gpu, const std::vector<warpnest::core::shared_plan>& plans,
                 double error_factor, rounding measure = {});

/// Checks a problem's candidates, and those of a larger one, too slow to check at its size, that are legal for it.
void check_with_those_of(const std::string& line, const std::string& larger, double error_factor);

/// For problems too large for the reference: holds the precompiled candidates, and each specialised kernel's
/// favourites, to the GPU's own exact sums.
void check_precompiled_and_favourites(const std::string& line, int of_each_kernel = 1);

/// A plan for the model's favourite of each kernel.
std::vector<warpnest::core::shared_plan> plan_each_kernel(const warpnest::context& ctx, const std::string& line);

/// Checks that a problem's launch is legal and, if there is work enough, that it fills the GPU.
void check_launch(const warpnest::context& ctx, const std::string& line, bool has_work_for_all);

std::set<std::string> listed(const warpnest::context& ctx, const std::string& line);

}  // namespace test
