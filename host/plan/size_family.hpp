/// One choice of kernel for all the one-calls whose run-time sizes lie in the same octaves. It is made at fixed sizes
/// of those octaves, so a call's kernel, and with it the bits of its result, never depend on the calls before it.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "host/plan/runtime.hpp"
#include "host/plan/selection.hpp"

namespace warpnest::core {

class size_family {
 public:
  /// The family's problems at the lowest, the middle and the highest of its sizes.
  using samples = std::array<std::shared_ptr<const problem>, 3>;

  /// `large` gives the family of the same shape at large sizes, or null. Its kernel is taken wherever it is about as
  /// fast as the best, so that a size can cross many octaves with no compilation.
  size_family(const runtime& rt, const samples& sizes,
              const std::function<std::shared_ptr<const size_family>()>& large);

  /// Nothing if no good kernel serves all the family's sizes, or if it cannot do this problem.
  [[nodiscard]] std::optional<choice> choice_for(const problem& member, const device_info& device) const;

 private:
  struct shared_choice {
    const solver* method;
    parameters values;
    resizer resize;
    std::string order;
    chooser by;
    std::string reason;
  };

  bool adopt(shared_choice offered, const samples& sizes, const device_info& device, double most_microseconds);

  std::optional<shared_choice> shared_;
};

}  // namespace warpnest::core
