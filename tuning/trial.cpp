#include "tuning/trial.hpp"

#include "host/arrays/element_types.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"

namespace warpnest::tuning {
namespace {

constexpr index_t guard_elements = 256;

void upload_indices(const std::vector<index_t>& indices, const core::operand& operand, void* data,
                    cudaStream_t stream) {
  if (indices.empty()) return;
  const core::offset_range range = core::range_of(operand.shape);
  core::type_list<std::int32_t, std::int64_t>::dispatch(operand.type, [&]<class T>(T) {
    std::vector<T> memory(range.size());
    for (index_t i = 0; i < std::ssize(indices); ++i)
      memory[i * operand.shape.stride(0) - range.begin] = static_cast<T>(indices[i]);
    core::check(cudaMemcpyAsync(static_cast<T*>(data) + range.begin, memory.data(), memory.size() * sizeof(T),
                                cudaMemcpyDefault, stream),
                "copying indices");
    core::check(cudaStreamSynchronize(stream), "copying indices");
  });
}

}  // namespace

std::vector<void*> pointers_into(const core::operand& operand, void* first) {
  std::vector<void*> pointers(operand.shape.extent(0));
  for (index_t i = 0; i < std::ssize(pointers); ++i)
    pointers[i] = static_cast<std::byte*>(first) + i * operand.shape.stride(0) * core::size_of(operand.type);
  return pointers;
}

trial::trial(const context& gpu, const core::problem& task)
    : gpu_(gpu), stream_(make_stream()), pointers_(gpu), found_(gpu, 1), by_residual_(task.check_by_residual()) {
  constants_ = task.sample_constants(gpu);
  args_.constants = constants_;
  args_.stream = stream();
  args_.alpha = core::one_of(task.given().factor_type());

  std::vector<core::expectation> expectations;
  const std::vector<core::operand>& operands = task.operands();
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const core::operand& operand = operands[index];
    const int element = core::size_of(operand.type);
    if (operand.after_previous > 0) {
      args_.data[index] = static_cast<std::byte*>(args_.data[index - 1]) + operand.after_previous * element;
      continue;
    }
    core::offset_range range = core::range_of(operand.shape);
    for (std::size_t next = index + 1; next < operands.size() && operands[next].after_previous > 0; ++next)
      range.end = core::checked_sum(range.end, operands[next].after_previous);
    // Element 0 gets the alignment that the problem states, and no more.
    const index_t origin = kernels::round_up(guard_elements - range.begin, guard_elements) +
                           task.alignment() % kernels::widest_access / element;
    const index_t count = core::checked_sum(origin + guard_elements, range.end);
    std::byte* const begin = storage_.emplace_back(gpu, core::checked_product(count, element)).data();
    args_.data[index] = begin + origin * element;
    if (operand.by_pointers)
      args_.data[index] =
          static_cast<void*>(const_cast<void**>(pointers_.add(pointers_into(operand, args_.data[index]))));
    if (!operand.is_output()) {
      fill_random(begin, operand.type, count, index, stream());
      upload_indices(task.sample_indices(index), operand, args_.data[index], stream());
      continue;
    }
    const int parts = core::parts_in(operand.type);
    output& out = outputs_.emplace_back(
        output{operand.type, begin, count, buffer<double>(gpu, parts * count), buffer<double>(gpu, parts * count)});
    poison(out.value.data(), out.value.size() * sizeof(double));
    poison(out.tolerance.data(), out.tolerance.size() * sizeof(double));
    if (operand.access == core::role::in_out) {
      fill_random(begin, operand.type, count, index, stream());
      out.first_values.emplace(gpu, count * element);
    }
    expectations.push_back({out.value.data() + parts * origin, out.tolerance.data() + parts * origin});
    if (by_residual_) allow_any_value(expectations.back().tolerance, operand, stream());
  }
  task.enqueue_samples(args_);
  task.enqueue_expected(args_, expectations);
  for (output& out : outputs_) {
    if (!out.first_values) continue;
    poison_gaps(out.begin, out.type, out.tolerance.data(), out.count, stream());
    core::check(
        cudaMemcpyAsync(out.first_values->data(), out.begin, out.first_values->size(), cudaMemcpyDefault, stream()),
        "saving an array");
  }
  gpu.wait();
}

void trial::reset_outputs() const {
  for (const output& out : outputs_) {
    const std::size_t bytes = out.count * core::size_of(out.type);
    if (out.first_values) {
      core::check(cudaMemcpyAsync(out.begin, out.first_values->data(), bytes, cudaMemcpyDefault, stream()),
                  "restoring an array");
    } else {
      poison(out.begin, bytes);
    }
  }
}

void trial::poison(void* memory, std::size_t bytes) const {
  if (bytes > 0) core::check(cudaMemsetAsync(memory, poison_byte, bytes, stream()), "poisoning memory");
}

std::function<void()> trial::runner(std::shared_ptr<const core::plan_state> plan) const {
  const auto workspace = std::make_shared<buffer<std::byte>>(gpu_, plan->report().workspace_bytes);
  poison(workspace->data(), workspace->size());
  core::call args = args_;
  args.workspace = workspace->data();
  return [plan = std::move(plan), workspace, args] { plan->run(args); };
}

std::string trial::check(const std::function<void()>& enqueue, double leniency) {
  core::check(cudaMemsetAsync(found_.data(), 0, sizeof(mismatches), stream()), "checking a result");
  reset_outputs();
  enqueue();
  for (output& out : outputs_) {
    compare(out.begin, out.type, {out.value.data(), out.tolerance.data()}, out.count, leniency, found_.data(),
            stream());
  }
  if (by_residual_) by_residual_(args_, leniency, &found_.data()->wrong);
  core::check(cudaStreamSynchronize(stream()), "running a kernel");
  const mismatches found = found_.download().front();
  if (found.wrong > 0)
    return core::formatted("wrong in {}{}", found.wrong, found.wrong == 1 ? " element" : " elements");
  return found.strays > 0 ? core::formatted("wrote to {} places outside its output", found.strays) : "";
}

test_bed random_data_bed(const context& gpu, const core::problem& task) {
  const auto data = std::make_shared<trial>(gpu, task);
  return {[data](const core::shared_plan& plan) { return data->check(data->runner(plan)); },
          [data](const core::shared_plan& plan) -> std::function<double()> {
            const std::function<void()> owner_of_the_workspace = data->runner(plan);
            const auto graph = std::make_shared<const timed_graph>(data->stream(), owner_of_the_workspace);
            return [owner_of_the_workspace, graph] { return graph->replay(); };
          }};
}

}  // namespace warpnest::tuning
