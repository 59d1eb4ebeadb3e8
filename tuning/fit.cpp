/// The fit is Levenberg-Marquardt on the logarithms of the coefficients and of the times. A choice depends only on how
/// a problem's candidates differ, so the error that they share counts for little, and so do the slow ones.
#include "tuning/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "host/plan/candidates.hpp"
#include "host/support/parallel.hpp"
#include "tuning/least_squares.hpp"

namespace warpnest::tuning {
namespace {

using sparse_row = least_squares::sparse_row;

constexpr int most_rounds = 10;
/// A candidate's weight falls by e for each such share by which it trails the best, both in time and in estimate.
constexpr double weight_falloff = 0.1;
/// The weight of the error that a problem's candidates share, where that of their differences is 1.
constexpr double level_weight = 0.02;
/// The weight of a coefficient's distance from where it started.
constexpr double ridge = 0.01;
constexpr double nudge = 1e-3;
/// A coefficient stays within this factor of where it started, and one step changes it by less.
constexpr double farthest = 20, longest_step = 2;

double log_estimate(const core::device_info& device, const timed_recipe& each) {
  return std::log(core::estimate_microseconds(device, each.steps, 0));
}

bool counts_event(const core::recipe& steps, std::string_view event) {
  const auto is_in = [event](const core::block_counts& counts) {
    return std::ranges::any_of(counts.events, [event](const auto& each) { return each.event == event; });
  };
  return std::ranges::any_of(steps.launches,
                             [&](const auto& each) { return is_in(each.counts) || is_in(each.loop.step); }) ||
         std::ranges::any_of(steps.vendor_kernels, [&](const auto& each) { return is_in(each.counts); });
}

class fitter {
 public:
  fitter(std::span<const timed_problem> problems, const core::device_info& device) : device_(device) {
    for (const timed_problem& problem : problems) {
      starts_.push_back(samples_.size());
      for (const timed_recipe& each : problem) samples_.push_back(&each);
    }
    starts_.push_back(samples_.size());
    core::coefficients model = *device.model;
    for (const auto& [event, value] : model.numbers()) {
      std::vector<std::size_t>& users = users_.emplace_back();
      for (std::size_t i = 0; i < samples_.size() && value != &model.machine.sustained_share_of_peak; ++i) {
        if (event.empty() || counts_event(samples_[i]->steps, event)) users.push_back(i);
      }
    }
  }

  [[nodiscard]] core::coefficients run() const {
    std::vector<double> at(users_.size());  // The logarithm of each coefficient over its first value.
    double damping = 0.03;
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<double> estimates = estimates_at(at), weights = weights_for(estimates);
      const least_squares system = linearised(at, estimates, weights);
      const double before = loss(at, estimates, weights);
      for (;; damping *= 4) {
        if (damping > 100) return *device_at(at).model;
        std::vector<double> next = system.solve(damping);
        for (std::size_t j = 0; j < at.size(); ++j) next[j] = within(at[j] + within(next[j], longest_step), farthest);
        if (!(loss(next, estimates_at(next), weights) < before)) continue;
        at = next;
        damping /= 3;
        break;
      }
    }
    return *device_at(at).model;
  }

 private:
  static double within(double logarithm, double factor) {
    return std::clamp(logarithm, -std::log(factor), std::log(factor));
  }

  [[nodiscard]] core::device_info device_at(const std::vector<double>& at) const {
    auto model = std::make_shared<core::coefficients>(*device_.model);
    const auto numbers = model->numbers();
    for (std::size_t j = 0; j < at.size(); ++j)
      *numbers[j].value =
          std::clamp(*numbers[j].value * std::exp(at[j]), core::least_coefficient, core::most_coefficient);
    core::device_info device = device_;
    device.model = std::move(model);
    return device;
  }

  [[nodiscard]] std::vector<double> estimates_at(const std::vector<double>& at) const {
    const core::device_info device = device_at(at);
    std::vector<double> all;
    for (const timed_recipe* each : samples_) all.push_back(log_estimate(device, *each));
    return all;
  }

  [[nodiscard]] double log_time(std::size_t i) const { return std::log(samples_[i]->microseconds); }

  /// Those of a problem add up to 1.
  [[nodiscard]] std::vector<double> weights_for(const std::vector<double>& estimates) const {
    std::vector<double> weights(samples_.size());
    for (std::size_t p = 0; p + 1 < starts_.size(); ++p) {
      double least_time = std::numeric_limits<double>::max(), least_estimate = least_time, sum = 0;
      for (std::size_t i = starts_[p]; i < starts_[p + 1]; ++i) {
        least_time = std::min(least_time, log_time(i));
        least_estimate = std::min(least_estimate, estimates[i]);
      }
      for (std::size_t i = starts_[p]; i < starts_[p + 1]; ++i)
        sum += weights[i] =
            std::exp(-std::min(log_time(i) - least_time, estimates[i] - least_estimate) / weight_falloff);
      for (std::size_t i = starts_[p]; i < starts_[p + 1]; ++i) weights[i] /= sum;
    }
    return weights;
  }

  [[nodiscard]] double loss(const std::vector<double>& at, const std::vector<double>& estimates,
                            const std::vector<double>& weights) const {
    double sum = 0;
    for (const double distance : at) sum += ridge * distance * distance;
    for (std::size_t p = 0; p + 1 < starts_.size(); ++p) {
      double level = 0;
      for (std::size_t i = starts_[p]; i < starts_[p + 1]; ++i) {
        const double error = log_time(i) - estimates[i];
        sum += weights[i] * error * error;
        level += weights[i] * error;
      }
      sum -= (1 - level_weight) * level * level;
    }
    return sum;
  }

  /// The slope of each sample's estimate along each coefficient, by finite differences.
  [[nodiscard]] std::vector<sparse_row> slopes(const std::vector<double>& at,
                                               const std::vector<double>& estimates) const {
    std::vector<std::vector<double>> columns(at.size());
    core::in_parallel(at.size(), [&](std::size_t j) {
      if (users_[j].empty()) return;
      std::vector<double> nudged = at;
      nudged[j] += nudge;
      const core::device_info device = device_at(nudged);
      for (const std::size_t i : users_[j])
        columns[j].push_back((log_estimate(device, *samples_[i]) - estimates[i]) / nudge);
    });
    std::vector<sparse_row> rows(samples_.size());
    for (std::size_t j = 0; j < at.size(); ++j) {
      for (std::size_t u = 0; u < users_[j].size(); ++u) rows[users_[j][u]].emplace_back(j, columns[j][u]);
    }
    return rows;
  }

  /// `loss`, with each estimate taken as linear in the step from `at`.
  [[nodiscard]] least_squares linearised(const std::vector<double>& at, const std::vector<double>& estimates,
                                         const std::vector<double>& weights) const {
    const std::vector<sparse_row> rows = slopes(at, estimates);
    least_squares system(at.size());
    for (std::size_t j = 0; j < at.size(); ++j) system.add({{j, 1}}, -at[j], ridge);
    for (std::size_t p = 0; p + 1 < starts_.size(); ++p) {
      std::map<std::size_t, double> mean_row;
      double level = 0;
      for (std::size_t i = starts_[p]; i < starts_[p + 1]; ++i) {
        system.add(rows[i], log_time(i) - estimates[i], weights[i]);
        level += weights[i] * (log_time(i) - estimates[i]);
        for (const auto& [j, slope] : rows[i]) mean_row[j] += weights[i] * slope;
      }
      system.add({mean_row.begin(), mean_row.end()}, level, level_weight - 1);
    }
    return system;
  }

  const core::device_info& device_;
  std::vector<const timed_recipe*> samples_;
  std::vector<std::size_t> starts_;              ///< Each problem's first sample, and then their count.
  std::vector<std::vector<std::size_t>> users_;  ///< For each coefficient, the samples whose estimates depend on it.
};

timed_problem timed_candidates(const core::json& result, const core::device_info& device,
                               const ops::operation_list& known) {
  const auto task = ops::parse_problem(core::text_field(result, "problem"), known);
  timed_problem all;
  for (const core::json& each : core::field(result, "candidates", core::json::value_t::array)) {
    try {
      const double microseconds = core::number_field(each, "microseconds");
      core::solution found = core::pinned_solution(*task, device, core::text_field(each, "kernel"));
      all.push_back({std::move(found.steps), microseconds, found.solver->sort == kernel_sort::vendor});
    } catch (const error&) {
      continue;  // It failed when it was timed, or its kernel is gone.
    }
  }
  return all;
}

}  // namespace

std::vector<timed_problem> timed_problems(const core::json& results, const core::device_info& device,
                                          const ops::operation_list& known) {
  std::vector<timed_problem> all(results.size());
  core::in_parallel(all.size(), [&](std::size_t i) {
    try {
      all[i] = timed_candidates(results[i], device, known);
    } catch (const error&) {
      return;
    }
  });
  std::erase_if(all, [](const timed_problem& each) { return std::ranges::all_of(each, &timed_recipe::is_vendor); });
  return all;
}

ranking_quality quality_of(std::span<const timed_problem> problems, const core::device_info& device) {
  double log_sum = 0, least = 1;
  for (const timed_problem& problem : problems) {
    double fastest = std::numeric_limits<double>::max(), best_estimate = fastest, chosen = fastest;
    for (const timed_recipe& each : problem) {
      if (each.is_vendor) continue;
      fastest = std::min(fastest, each.microseconds);
      if (const double estimate = log_estimate(device, each); estimate < best_estimate) {
        best_estimate = estimate;
        chosen = each.microseconds;
      }
    }
    log_sum += std::log(fastest / chosen);
    least = std::min(least, fastest / chosen);
  }
  return {std::exp(log_sum / static_cast<double>(problems.size())), least};
}

core::coefficients fit(std::span<const timed_problem> problems, const core::device_info& device) {
  return fitter(problems, device).run();
}

}  // namespace warpnest::tuning
