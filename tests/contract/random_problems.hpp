#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "host/ops/contract/problem.hpp"
#include "host/support/text.hpp"
#include "tests/support/support.hpp"

namespace test {

/// Seeded contractions small enough for the reference, on layouts from packed to scrambled.
class random_contraction {
 public:
  explicit random_contraction(unsigned seed) : generator_(seed) {}

  std::shared_ptr<const wn::ops::contract::problem> problem(std::optional<wn::dtype> type = {}) {
    const int inputs = one_of({1, 2, 2, 2, 3, 3, 4, 5, 8});
    std::vector<index_t> extents;
    for (index_t count = 1; extents.size() < 7;) {
      const index_t extent = one_of({2, 3, 4, 5, 8, 12, 17, 32, 70, 300});
      count *= extent;
      if (count > 200000) break;
      extents.push_back(extent);
    }
    scrambled_ = one_of({0, 0, 1}) == 1;
    wn::contract_problem given{.alignment = one_of({16, 16, 4})};
    std::string used;
    for (int input = 0; input < inputs; ++input) {
      const std::string term = subset(std::string("abcdefg", extents.size()), inputs == 1 ? 1 : 0.6);
      given.subscripts += (input > 0 ? "," : "") + term;
      given.inputs.push_back(layout_for(term, extents, false));
      std::ranges::copy_if(term, std::back_inserter(used), [&](char c) { return used.find(c) == std::string::npos; });
    }
    const std::string out = subset(used, 0.6);
    given.subscripts += "->" + out;
    given.out = layout_for(out, extents, true);
    if (!type)
      return std::make_shared<const wn::ops::contract::problem>(
          inputs > 4 || one_of({0, 1}) == 1 ? wn::dtype::f64 : wn::dtype::f32, given);
    // The sums of products of many small integers are exact only in FP64.
    given.alignment = one_of({16, 16, 2});
    for (int input = 0; input < inputs; ++input) {
      if (one_of({0, 1}) == 1) given.conjugated.push_back(input);
    }
    return std::make_shared<const wn::ops::contract::problem>(inputs > 4 ? wn::dtype::c128 : *type, given);
  }

  /// Up to `count` legal candidates of the staged kernel, most of which the model would never list.
  std::vector<std::string> pins(const wn::core::problem& task, const wn::core::device_info& device, std::size_t count) {
    std::vector<std::string> names{"plain"};
    for (int attempt = 0; attempt < 100 && names.size() <= count; ++attempt) {
      const wn::core::solver& method = *task.op().find_solver(one_of({0, 0, 1}) == 0 ? "staged" : "chained");
      wn::core::parameters values{one_of({1, 1, 2, 3, 7, 24}), one_of({32, 96, 256, 1024}), one_of({1, 3, 8, 20}),
                                  one_of({1, 2, 3, 4}), one_of({0, 0, 1})};
      values.resize(method.parameter_names.size());
      if (const auto legal = wn::core::assess(task, device, method, values)) names.push_back(legal->name());
    }
    return names;
  }

 private:
  int one_of(std::initializer_list<int> choices) { return choices.begin()[generator_() % choices.size()]; }

  std::string subset(std::string letters, double share) {
    std::ranges::shuffle(letters, generator_);
    std::erase_if(letters, [&](char) { return !std::bernoulli_distribution(share)(generator_); });
    return letters;
  }

  wn::layout layout_for(const std::string& term, const std::vector<index_t>& all, bool is_output) {
    std::vector<index_t> extents(term.size()), strides(term.size());
    index_t size = scrambled_ ? one_of({1, 1, 3}) : 1;
    for (std::size_t axis = term.size(); axis-- > 0;) {
      extents[axis] = all[term[axis] - 'a'];
      strides[axis] = size * (scrambled_ ? one_of({1, 1, 1, -1, is_output ? 1 : 0}) : 1);
      size = size * extents[axis] + (scrambled_ ? one_of({0, 1, 4}) : 0);
    }
    return {extents, strides};
  }

  std::mt19937 generator_;
  bool scrambled_ = false;
};

}  // namespace test
