#pragma once

#include <stdexcept>
#include <string>

namespace warpnest {

/// The kinds of failure.
enum class errc {
  invalid_argument = 1,  ///< Extents, pointers, options or a problem line are wrong.
  limit_exceeded,        ///< An input is past one of the documented limits.
  bad_file,              ///< A file cannot be read, understood or written.
  no_device,             ///< There is no such GPU, or the context only describes one.
  out_of_memory,         ///< On the GPU or the host.
  compile_failed,        ///< A pinned kernel could not be compiled.
  cuda_failure,          ///< CUDA or a vendor library failed.
};

/// The one exception type. Its message names the argument, what came and what was expected.
class error : public std::runtime_error {
 public:
  error(errc code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// The kind of failure.
  [[nodiscard]] errc code() const noexcept { return code_; }

 private:
  errc code_;
};

}  // namespace warpnest
