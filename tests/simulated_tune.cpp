/// warpnest-tune for a described T4 whose times are made up, to test all round the measuring with no GPU.
///
/// Every candidate takes 100 us times SLOWDOWN, but the one whose name starts with FASTEST takes half of that. On
/// reaching a problem whose line has TROUBLE_AT in it, the worker sends the signal TROUBLE to the tuner, or else
/// stalls.
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tuning/tune_command.hpp"

namespace {

namespace wn = warpnest;

std::string variable(const char* name, const char* unset) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : unset;
}

wn::context open(const wn::context_options& options) {
  return wn::context::described(WARPNEST_SOURCE_DIR "/configs/devices/t4.json", options);
}

wn::tuning::test_bed bed(const wn::context& /*ctx*/, const wn::core::problem& task) {
  if (task.key().line.find(variable("TROUBLE_AT", "nowhere")) != std::string::npos) {
    kill(getppid(), std::stoi(variable("TROUBLE", "0")));
    sleep(60);
  }
  const auto is = [](const wn::core::shared_plan& plan, const char* which, const char* unset) {
    return plan->report().kernel.name.starts_with(variable(which, unset));
  };
  return {[is](const wn::core::shared_plan& plan) -> std::string {
            if (is(plan, "CRASHING", "none")) std::raise(SIGKILL);
            return is(plan, "WRONG", "none") ? "wrong in 1 element" : "";
          },
          [is](const wn::core::shared_plan& plan) -> std::function<double()> {
            const double time = std::stod(variable("SLOWDOWN", "1")) * (is(plan, "FASTEST", "plain") ? 50 : 100);
            return [time] { return time; };
          }};
}

wn::tuning::ceilings ceilings(const wn::context& /*ctx*/) {
  return {.copy_gb_per_s = 240, .read_gb_per_s = 280, .fp32_tflops = 8, .fp64_tflops = 0.48};
}

}  // namespace

int main(int argc, char** argv) {
  setenv("WARPNEST_JIT", "off", 0);
  return wn::tuning::tune_command(argc, argv, wn::ops::operations(), {open, bed, ceilings});
}
