/// What nearly every test needs.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/process.hpp"
#include "warpnest/warpnest.hpp"

namespace wn = warpnest;

namespace test {

using Catch::Matchers::ContainsSubstring;
using wn::index_t;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Skips the test where there is no GPU.
inline wn::context gpu(const wn::context_options& options = {}) {
  if (!wn::context::gpu_available()) SKIP("there is no GPU");
  return wn::context(options);
}

/// Skips the test where there is no GPU, or it has less memory free.
inline void require_gpu_memory(std::size_t gib) {
  gpu();
  std::size_t free_bytes = 0, total_bytes = 0;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  if (free_bytes < gib << 30U) SKIP("this needs " << gib << " GiB of GPU memory");
}

/// The reference, and the GPU where there is one.
inline auto runnable_contexts() {
  std::vector contexts{wn::context::reference()};
  if (wn::context::gpu_available()) contexts.emplace_back();
  return Catch::Generators::from_range(contexts);
}

inline std::string source_path(const std::string& relative) { return WARPNEST_SOURCE_DIR "/" + relative; }
inline std::string device_file(const std::string& name) { return source_path("configs/devices/" + name + ".json"); }

inline wn::context described(const std::string& name, const wn::context_options& options = {}) {
  return wn::context::described(device_file(name), options);
}

inline wn::buffer<double> upload(const wn::context& ctx, const std::vector<double>& values) { return {ctx, values}; }

inline auto near(const std::vector<double>& expected, double margin) {
  return Catch::Matchers::Approx(expected).epsilon(0).margin(margin);
}

/// Whether something that another thread does comes true within ten seconds.
template <class Condition>
bool soon(const Condition& holds) {
  for (int tries = 0; tries < 1000 && !holds(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

/// The message of the error that `action` throws, which must have this code.
template <class Action>
std::string message_of(const Action& action, wn::errc code = wn::errc::invalid_argument) {
  try {
    action();
  } catch (const wn::error& failure) {
    return failure.code() == code ? failure.what() : "an error with another code";
  }
  return "no error";
}

}  // namespace test
