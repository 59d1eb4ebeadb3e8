/// Seeded random products, layouts and kernel parameters.
#pragma once

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "host/ops/gemm/problem.hpp"
#include "host/plan/candidates.hpp"
#include "host/support/text.hpp"

namespace test {

class random_gemm {
 public:
  explicit random_gemm(unsigned seed) : generator_(seed) {}

  /// Any order of axes, with padding, gaps, reversals, broadcasts and odd alignments. `any_kind` adds pointers and
  /// precisions.
  std::shared_ptr<const warpnest::ops::gemm::problem> problem(bool any_kind = false) {
    const index_t m = size() * (any_kind ? 3 : 1), n = size(), k = one_in(5) ? between(100, 700) : size();
    const index_t batch = std::min<index_t>(between(1, 600), 1 + 300'000 / (m * n * k));
    warpnest::gemm_problem given{.a = layout({batch, m, k}, true),
                                 .b = layout({batch, k, n}, true),
                                 .c = layout({batch, m, n}, false),
                                 .alignment = pick({4, 8, 16, 16, 16, 16})};
    const warpnest::dtype type = one_in(2) ? warpnest::dtype::f32 : warpnest::dtype::f64;
    given.by_pointers = any_kind && one_in(3);
    if (any_kind && type == warpnest::dtype::f32)
      given.precision = static_cast<warpnest::gemm_precision>(between(0, 2));
    return std::make_shared<const warpnest::ops::gemm::problem>(type, given);
  }

  /// The same for a complex or 16-bit type, with inputs that may be conjugated or by pointers.
  std::shared_ptr<const warpnest::ops::gemm::problem> problem_of(warpnest::dtype type) {
    const index_t m = size(), n = size(), k = one_in(5) ? between(100, 700) : size();
    const index_t batch = std::min<index_t>(between(1, 600), 1 + 100'000 / (m * n * k));
    return std::make_shared<const warpnest::ops::gemm::problem>(
        type, warpnest::gemm_problem{.a = layout({batch, m, k}, true),
                                     .b = layout({batch, k, n}, true),
                                     .c = layout({batch, m, n}, false),
                                     .by_pointers = one_in(5),
                                     .alignment = pick({2, 4, 8, 16, 16, 16, 16}),
                                     .conjugate_a = one_in(2),
                                     .conjugate_b = one_in(2)});
  }

  /// Legal values of the specialised kernels, most of which the model would never list.
  std::vector<std::string> pins(const warpnest::core::problem& task, const warpnest::core::device_info& device,
                                std::size_t count) {
    std::vector<std::string> names;
    for (int attempt = 0; attempt < 2000 && names.size() < count; ++attempt) {
      const int chunk = pick({0, 0, 0, 3, 8, 12, 32});
      const warpnest::core::parameters values{pick({1, 1, 2, 3, 4, 8, 64, 512}),
                                              between(1, 8),
                                              between(1, 6),
                                              pick({1, 1, 1, 2, 3, 8}),
                                              between(0, 1),
                                              pick({0, 0, 0, 5, 8, 32}),
                                              pick({0, 0, 0, 3, 16}),
                                              chunk,
                                              chunk == 0 ? 1 : between(2, 4),
                                              chunk == 0 ? 0 : pick({0, 0, 1, 8})};
      const auto* kernel = task.op().find_solver(one_in(2) ? "staged" : "mma");
      if (const auto legal = warpnest::core::assess(task, device, *kernel, values)) names.push_back(legal->name());
    }
    return names;
  }

  std::vector<std::string> large_pins(const warpnest::core::problem& task, const warpnest::core::device_info& device,
                                      std::size_t count) {
    std::vector<std::string> names;
    for (int attempt = 0; attempt < 20000 && names.size() < count; ++attempt) {
      const bool thin = one_in(50);
      const warpnest::core::parameters values =
          thin ? warpnest::core::parameters{between(1, 4), pick({1, 8, 32}), between(1, 70), pick({32, 96})}
               : warpnest::core::parameters{2 * between(1, 6),  2 * between(1, 4),  pick({1, 2, 4}),
                                            pick({1, 2, 4}),    pick({8, 16, 32}),  between(2, 5),
                                            pick({1, 1, 2, 4}), pick({1, 1, 2, 4}), pick({1, 1, 2, 5})};
      const auto* kernel = task.op().find_solver(thin        ? "thin"
                                                 : one_in(5) ? "large"
                                                 : one_in(2) ? "large_mma"
                                                             : "large_wide");
      if (const auto legal = warpnest::core::assess(task, device, *kernel, values)) names.push_back(legal->name());
    }
    return names;
  }

 private:
  using index_t = warpnest::index_t;

  int between(int least, int most) { return least + static_cast<int>(generator_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  int pick(std::initializer_list<int> values) {
    return values.begin()[between(0, static_cast<int>(values.size()) - 1)];
  }
  index_t size() {
    return pick({1, between(2, 8), between(2, 33), between(2, 33), 4 * between(1, 16), between(33, 130)});
  }

  warpnest::layout layout(const std::array<index_t, 3>& extents, bool is_input) {
    std::array order{2, 1, 0};
    if (one_in(2)) std::swap(order[0], order[1]);
    if (one_in(6)) std::swap(order[between(0, 1)], order[2]);
    const bool packed = one_in(2);
    std::array<index_t, 3> strides{};
    index_t stride = !packed && one_in(6) ? 2 : 1;
    for (const int axis : order) {
      if (is_input && one_in(axis == 0 ? 6 : 30)) continue;
      strides[axis] = !packed && one_in(8) ? -stride : stride;
      stride = stride * extents[axis] + (packed ? 0 : pick({0, 1, 4}));
    }
    return {3, extents.data(), strides.data()};
  }

  std::mt19937 generator_;
};

}  // namespace test
