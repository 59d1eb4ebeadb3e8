#include "host/ops/contract/form.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "host/arrays/loops.hpp"
#include "host/support/text.hpp"

namespace warpnest::ops::contract {
namespace {

bool merge_a_pair(std::vector<loop>& loops) {
  for (loop& faster : loops) {
    const auto slower = std::ranges::find_if(loops, [&](const loop& one) {
      return &one != &faster && core::continues(faster, one) &&
             one.extent <= std::numeric_limits<index_t>::max() / faster.extent;
    });
    if (slower == loops.end()) continue;
    faster.extent *= slower->extent;
    faster.name.insert(0, slower->name);
    loops.erase(slower);
    return true;
  }
  return false;
}

/// If a summed loop has extent 0, it replaces all the summed loops, and no input is read.
void reduce_to_empty_sum(std::vector<loop>& loops) {
  const loop empty = *std::ranges::find(loops, 0, &loop::extent);
  std::erase_if(loops, [](const loop& one) { return !one.is_kept(); });
  for (loop& one : loops) one.stride = {one.stride[0]};
  loops.push_back({0, {}, empty.name, empty.carrier});
}

}  // namespace

bool loop::belongs_to(int array) const {
  return stride[array] != 0 ||
         (array == carrier && std::all_of(stride.begin() + 1, stride.end(), [](index_t each) { return each == 0; }));
}

form::form(dtype element, int input_count, int pointer_alignment, std::vector<loop> given, unsigned conjugates)
    : type(element),
      inputs(input_count),
      alignment(pointer_alignment),
      loops(std::move(given)),
      conjugated(conjugates) {
  std::erase_if(loops, [](const loop& one) { return one.extent == 1; });
  if (std::ranges::count(loops, 0, &loop::extent) > 0) {
    if (std::ranges::any_of(loops, [](const loop& one) { return one.extent == 0 && one.is_kept(); })) {
      loops = {{0, {1}, "", 1}};
      return;
    }
    reduce_to_empty_sum(loops);
  }
  while (std::ranges::count(loops, 0, &loop::extent) == 0 && merge_a_pair(loops)) {
  }
  if (std::ssize(loops) > kernels::contract_loops) {
    core::throw_error(errc::limit_exceeded,
                      "contract: there are {} indices with an extent above 1, and the limit is {}", loops.size(),
                      kernels::contract_loops);
  }
  std::vector<loop> sorted = loops;
  std::ranges::stable_sort(sorted, {}, [this](const loop& one) {
    return std::tuple(!one.is_kept(), one.is_kept() ? std::abs(one.stride[0]) : pace(one), one.stride, one.extent);
  });
  loops = std::move(sorted);
}

loop_set form::loops_of(int array) const {
  loop_set set = 0;
  for (std::size_t i = 0; i < loops.size(); ++i) set |= loops[i].belongs_to(array) ? 1U << i : 0;
  return set;
}

double form::count(loop_set set) const {
  double product = 1;
  for (std::size_t i = 0; i < loops.size(); ++i) product *= contains(set, i) ? static_cast<double>(loops[i].extent) : 1;
  return product;
}

double form::elements(int array) const {
  double product = 1;
  for (const loop& one : loops) product *= one.stride[array] != 0 ? static_cast<double>(one.extent) : 1;
  return product;
}

double form::bytes() const {
  double all_elements = 0;
  for (int array = 0; array <= inputs; ++array) all_elements += elements(array);
  return all_elements * element_bytes();
}

index_t form::pace(const loop& one) const {
  int largest = 0;
  for (int array = 1; array <= inputs; ++array) {
    if (one.stride[array] != 0 && (one.stride[largest] == 0 || elements(array) > elements(largest))) largest = array;
  }
  return std::abs(one.stride[largest]);
}

std::vector<int> form::by_pace(loop_set set) const {
  std::vector<int> numbers;
  std::vector<index_t> paces;
  for (int i = 0; i < std::ssize(loops); ++i) {
    paces.push_back(pace(loops[i]));
    if (contains(set, i)) numbers.push_back(i);
  }
  std::ranges::stable_sort(numbers, {}, [&](int i) { return paces[i]; });
  return numbers;
}

template <class T>
kernels::contract_args<T> form::bind(const core::call& args) const {
  kernels::contract_args<T> g{.alpha = core::typed<T>(args.alpha),
                              .beta = core::typed<T>(args.beta),
                              .outputs = 1,
                              .terms = 1,
                              .inputs = inputs,
                              .conjugated = conjugated};
  for (int array = 0; array <= inputs; ++array) g.data[array] = static_cast<T*>(args.data[operand_of(array)]);
  for (const loop& one : loops) {
    index_t& count = one.is_kept() ? g.outputs : g.terms;
    // No run through 2^62 terms would end, so such a count need not be exact.
    if (__builtin_mul_overflow(count, one.extent, &count)) count = index_t{1} << 62;
    g.kept += one.is_kept() ? 1 : 0;
    kernels::contract_loop& bound = g.loop[g.loops++];
    bound.extent = kernels::divisor::of(std::max<index_t>(one.extent, 1));
    std::ranges::copy(one.stride, bound.stride);
  }
  return g;
}

template kernels::contract_args<float> form::bind(const core::call&) const;
template kernels::contract_args<double> form::bind(const core::call&) const;
template kernels::contract_args<core::c64> form::bind(const core::call&) const;
template kernels::contract_args<core::c128> form::bind(const core::call&) const;
template kernels::contract_args<core::float16> form::bind(const core::call&) const;
template kernels::contract_args<core::bfloat16> form::bind(const core::call&) const;

}  // namespace warpnest::ops::contract
