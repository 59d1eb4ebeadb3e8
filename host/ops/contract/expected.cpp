/// The results that the tuner expects: exact sums on the GPU.
#include <map>

#include "host/ops/contract/problem.hpp"

namespace warpnest::ops::contract {
namespace {

/// Runs the contraction as one loop.
template <class T>
void enqueue_exact_sums(const form& f, const core::call& args, core::expectation out, double relative_tolerance) {
  constexpr int threads = kernels::contract_plain_threads;
  const bool block_each = f.terms() >= 4096 && f.outputs() < 1e5;
  const kernels::contract_args<T> g = f.bind<T>(args);
  const kernels::contract_expectation to{out.value, out.tolerance, relative_tolerance, block_each ? 1 : 0};
  const core::launch expected{kernels::contract_instances<T>::expected().function,
                              static_cast<unsigned>(ceil_div<index_t>(g.outputs, block_each ? 1 : threads)), threads,
                              0};
  expected.with_addresses({&g, &to}, args.stream);
}

/// The same sums of real numbers in the cheapest order, where one loop would take minutes. Every array is held in
/// double precision, beside the sum of its terms' absolute values.
class stepwise_sums {
 public:
  stepwise_sums(const form& f, cudaStream_t stream) : form_(f), stream_(stream) {}

  template <class T>
  void widen_inputs(const core::call& args) {
    for (int input = 1; input <= form_.inputs; ++input) {
      const loop_set loops = form_.loops_of(input);
      const held given{strides_of(input)};
      held& wide = arrays_[input] = packed(loops);
      sum<T>(loops, {&given}, {args.data[form_.operand_of(input)]}, wide, {wide.value.get(), wide.magnitude.get()}, 1);
    }
  }

  void run(const order& steps, core::expectation out, double relative_tolerance) {
    for (const order_step& step : steps) {
      std::vector<const held*> factors;
      std::vector<void*> values, magnitudes;
      for (const int array : step.factors) {
        values.push_back(factors.emplace_back(&arrays_.at(array))->value.get());
        magnitudes.push_back(factors.back()->magnitude.get());
      }
      if (step.result == 0) {
        // Each sum writes two arrays. The second overwrites the values that the first left, and its own are dropped.
        const held result{strides_of(0)};
        const auto [begin, end] = range_of(result);
        const device_array spare = allocate(end - begin);
        sum<double>(step.loops, factors, magnitudes, result, out, relative_tolerance);
        sum<double>(step.loops, factors, values, result, {out.value, spare.get() - begin}, 1);
        return;
      }
      held& result = arrays_[step.result] = packed(step.kept);
      const device_array spare = allocate(static_cast<index_t>(form_.count(step.kept)));
      sum<double>(step.loops, factors, magnitudes, result, {spare.get(), result.magnitude.get()}, 1);
      sum<double>(step.loops, factors, values, result, {result.value.get(), spare.get()}, 1);
      for (const int array : step.factors) arrays_.erase(array);
    }
  }

 private:
  using device_array = std::shared_ptr<double>;
  struct held {
    std::vector<index_t> strides;  ///< For each loop.
    device_array value, magnitude;
  };

  /// `cudaFree` waits for the kernels that use it.
  static device_array allocate(index_t count) {
    void* data = nullptr;
    core::check(cudaMalloc(&data, count * sizeof(double)), "allocating the expected result of a step");
    return {static_cast<double*>(data), cudaFree};
  }

  [[nodiscard]] std::vector<index_t> strides_of(int array) const {
    std::vector<index_t> all;
    for (const loop& one : form_.loops) all.push_back(one.stride[array]);
    return all;
  }

  [[nodiscard]] std::pair<index_t, index_t> range_of(const held& array) const {
    std::pair<index_t, index_t> range{0, 1};
    for (std::size_t i = 0; i < form_.loops.size(); ++i)
      (array.strides[i] < 0 ? range.first : range.second) += array.strides[i] * (form_.loops[i].extent - 1);
    return range;
  }

  [[nodiscard]] held packed(loop_set loops) const {
    std::vector<index_t> strides(form_.loops.size());
    index_t size = 1;
    for (const int i : form_.by_pace(loops)) strides[i] = std::exchange(size, size * form_.loops[i].extent);
    return {strides, allocate(size), allocate(size)};
  }

  template <class T>
  void sum(loop_set loops, const std::vector<const held*>& factors, const std::vector<void*>& data, const held& result,
           core::expectation out, double relative_tolerance) const {
    std::vector<loop> nest;
    for (const int i : form_.by_pace(loops)) {
      loop& one = nest.emplace_back(loop{form_.loops[i].extent, {result.strides[i]}, "", 1});
      for (std::size_t k = 0; k < factors.size(); ++k) one.stride[1 + k] = factors[k]->strides[i];
    }
    core::call args{};
    std::ranges::copy(data, args.data.begin());
    args.stream = stream_;
    const dtype type = std::is_same_v<T, float> ? dtype::f32 : dtype::f64;
    enqueue_exact_sums<T>({type, static_cast<int>(factors.size()), sizeof(T), nest}, args, out, relative_tolerance);
  }

  const form& form_;
  cudaStream_t stream_;
  std::map<int, held> arrays_;
};

}  // namespace

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  if (form_.outputs() == 0) return;
  const double tolerance = error_factor(form_) * core::sum_epsilon(form_.type);
  const bool is_real = form_.type == dtype::f32 || form_.type == dtype::f64;
  if (is_real && cheapest_.size() > 1 && form_.count(form_.all()) > std::max(1e9, 1000 * flops_of(form_, cheapest_))) {
    stepwise_sums sums(form_, args.stream);
    core::real_types::dispatch(form_.type, [&]<class T>(T) { sums.widen_inputs<T>(args); });
    return sums.run(cheapest_, outputs[0], tolerance);
  }
  core::inexact_types::dispatch(form_.type,
                                [&]<class T>(T) { enqueue_exact_sums<T>(form_, args, outputs[0], tolerance); });
}

}  // namespace warpnest::ops::contract
