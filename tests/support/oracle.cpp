#include "tests/support/oracle.hpp"

#include <cmath>
#include <cstring>
#include <random>

#include "host/core/context_state.hpp"
#include "host/core/dtype.hpp"
#include "tests/support/support.hpp"
#include "tuning/parallel.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

namespace core = wn::core;

constexpr index_t guard = 64;

std::vector<index_t> offsets_of(const wn::layout& shape) {
  std::vector<index_t> offsets{0};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::vector<index_t> longer;
    for (const index_t offset : offsets) {
      for (index_t i = 0; i < shape.extent(axis); ++i) longer.push_back(offset + i * shape.stride(axis));
    }
    offsets = std::move(longer);
  }
  return offsets;
}

/// The memory of every operand, on the host. Inputs end with their last element, so a sanitizer sees any overrun.
template <class T>
struct operand_memory {
  std::vector<std::vector<T>> values;
  std::vector<index_t> origins;

  template <class Input, class Output>
  operand_memory(const core::problem& task, const Input& input, const Output& output) {
    for (const core::operand& operand : task.operands()) {
      const core::offset_range range = core::range_of(operand.shape);
      const index_t origin = wn::kernels::round_up<index_t>((operand.is_output ? guard : 0) - range.begin, 4) +
                             task.alignment() % 16 / static_cast<index_t>(sizeof(T));
      auto& memory = values.emplace_back(origin + range.end + (operand.is_output ? guard : 0), static_cast<T>(nan));
      for (const index_t offset : offsets_of(operand.shape)) {
        memory[origin + offset] = static_cast<T>(operand.is_output ? output() : input());
      }
      origins.push_back(origin);
    }
  }

  [[nodiscard]] operand_memory after_reference(const core::problem& task, T alpha, T beta) const {
    operand_memory result = *this;
    core::call args{{wn::scalar<T>(alpha).erased(), wn::scalar<T>(beta).erased()}};
    for (std::size_t i = 0; i < values.size(); ++i) args.data[i] = result.values[i].data() + origins[i];
    task.run_reference(args);
    return result;
  }

  [[nodiscard]] operand_memory absolute() const {
    operand_memory result = *this;
    for (auto& memory : result.values) {
      for (T& value : memory) value = std::abs(value);
    }
    return result;
  }
};

struct run_style {
  double alpha, beta;
  bool scalars_on_device, captured;
  double error_factor;
};

template <class T>
class scenario {
 public:
  scenario(const wn::context& gpu, const core::problem& task, operand_memory<T> before, run_style style)
      : task_(task),
        style_(style),
        before_(std::move(before)),
        expected_(before_.after_reference(task, style.alpha, style.beta)),
        magnitude_(style.error_factor > 0 ? before_.absolute().after_reference(task, 1, 0) : expected_),
        scalars_(gpu, std::vector<T>{static_cast<T>(style.alpha), static_cast<T>(style.beta)}) {
    for (std::size_t i = 0; i < before_.values.size(); ++i) {
      args_.data[i] = device_.emplace_back(gpu, before_.values[i]).data() + before_.origins[i];
    }
    args_.stream = stream_.get();
    args_.alpha = (style.scalars_on_device ? wn::scalar<T>(scalars_.data()) : style.alpha).erased();
    args_.beta = (style.scalars_on_device ? wn::scalar<T>(scalars_.data() + 1) : style.beta).erased();
  }

  /// The elements, of outputs, gaps and guards, that a plan leaves wrong.
  index_t wrong_elements(const core::plan_state& plan) {
    const auto& operands = task_.operands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].is_output) device_[i].upload(before_.values[i]);
    }
    if (style_.captured) {
      const auto graph = wn::tuning::capture(stream_.get(), [&] { plan.run(args_); });
      core::check(cudaGraphLaunch(graph.get(), stream_.get()), "launching a graph");
      core::check(cudaStreamSynchronize(stream_.get()), "running a graph");
    } else {
      plan.run(args_);
    }
    index_t wrong = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_output) continue;
      const std::vector<T> result = device_[i].download();
      for (std::size_t j = 0; j < result.size(); ++j) wrong += is_right(result[j], i, j) ? 0 : 1;
    }
    return wrong;
  }

 private:
  [[nodiscard]] bool is_right(T value, std::size_t operand, std::size_t element) const {
    const T expected = expected_.values[operand][element];
    if (std::isnan(expected))
      return std::memcmp(&value, &expected, sizeof value) == 0;  // NOLINT(bugprone-*): the bits.
    return std::abs(value - expected) <=
           style_.error_factor * std::numeric_limits<T>::epsilon() * std::abs(magnitude_.values[operand][element]);
  }

  const core::problem& task_;
  run_style style_;
  operand_memory<T> before_, expected_, magnitude_;
  wn::buffer<T> scalars_;
  std::vector<wn::buffer<T>> device_;
  wn::tuning::cuda_owner<cudaStream_t> stream_ = wn::tuning::make_stream();
  core::call args_;
};

}  // namespace

void check_candidates(const wn::context& gpu, const std::shared_ptr<const core::problem>& task,
                      const std::vector<std::string>& pins, double error_factor) {
  INFO(task->key().line);
  REQUIRE(!pins.empty());
  std::vector<std::shared_ptr<const core::plan_state>> plans(pins.size());
  wn::tuning::in_parallel(pins.size(), [&](std::size_t i) { plans[i] = gpu.state().plan(task, {.pin = pins[i]}); });

  std::mt19937 generator(7);
  const auto real = [&] { return std::uniform_real_distribution<double>(-1, 1)(generator); };
  const auto integer = [&] { return std::uniform_int_distribution<int>(-4, 4)(generator); };
  const auto poison = [] { return nan; };
  core::with_type(task->operands().front().type, [&]<class T>(T) {
    scenario<T> on_reals(gpu, *task, {*task, real, poison}, {1, 0, false, false, error_factor});
    scenario<T> on_integers_in_a_graph(gpu, *task, {*task, integer, integer}, {2, -3, false, true, 0});
    scenario<T> with_zero_alpha(gpu, *task, {*task, poison, integer}, {0, 5, true, false, 0});
    for (std::size_t i = 0; i < pins.size(); ++i) {
      INFO(pins[i]);
      CHECK(on_reals.wrong_elements(*plans[i]) == 0);
      CHECK(on_integers_in_a_graph.wrong_elements(*plans[i]) == 0);
      CHECK(with_zero_alpha.wrong_elements(*plans[i]) == 0);
    }
  });
}

}  // namespace test
