#pragma once

#include <memory>
#include <string>

namespace warpnest {

namespace core {
struct context_state;
}

/// What a context may use. The environment gives whatever is left empty.
struct context_options {
  bool use_tables = true;    ///< False leaves every choice to the launch model.
  bool allow_jit = true;     ///< False, like WARPNEST_JIT=off, uses precompiled kernels alone.
  bool allow_vendor = true;  ///< False forbids cuBLAS's kernels.
  std::string config_dir{};  ///< The folder of the user's tuning tables, in place of WARPNEST_CONFIG_DIR.
  std::string cache_dir{};   ///< The folder of compiled kernels, in place of WARPNEST_CACHE_DIR.
  /// Accepts ordinary host memory as an operand, on a GPU that can reach it, as Grace Hopper can. A call only enqueues
  /// its work, so that memory must stay allocated until the work has run.
  bool allow_pageable_memory = false;
};

/// A CUDA device, the CPU reference implementation, or a GPU that a JSON file describes.
enum class context_kind { gpu, reference, described };

/// Where work runs. Copies share the tuning tables, the plan cache and the workspace pool. It is thread-safe.
class context {
 public:
  /// The current CUDA device. Throws `errc::no_device` where there is none.
  context() : context(context_options{}) {}
  /// The same with options.
  explicit context(const context_options& options);
  /// The CUDA device of this number, whichever is current.
  explicit context(int device, const context_options& options = {});

  /// Runs every operation synchronously on the CPU, as plain loops on host memory that accumulate in higher precision.
  static context reference();
  /// Plans and compiles for the GPU that a JSON file describes. It cannot run anything.
  static context described(const std::string& path, const context_options& options = {});

  /// Whether this process can use a GPU.
  static bool gpu_available() noexcept;

  /// Which of the three it is.
  [[nodiscard]] context_kind kind() const noexcept;
  /// The GPU's model, or "reference".
  [[nodiscard]] const std::string& name() const noexcept;

  /// Waits until all work on the device has finished.
  void wait() const;
  /// Synchronises the device, empties the plan cache, and releases the workspace pool's memory to the driver.
  void trim() const;

  /// For the library's own layers.
  [[nodiscard]] core::context_state& state() const noexcept { return *state_; }

 private:
  explicit context(std::shared_ptr<core::context_state> state) : state_(std::move(state)) {}

  std::shared_ptr<core::context_state> state_;
};

}  // namespace warpnest
