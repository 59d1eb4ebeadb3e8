#include "host/plan/pointer_batches.hpp"

#include <cstdint>

#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/arrays/loops.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// An element's address, and the index of its pointer in the batch.
using element = std::pair<std::uintptr_t, index_t>;

template <class Action>
void for_each_element(std::string_view op, const operand& batch, const void* pointers, const Action& action) {
  const int bytes = size_of(batch.type);
  loops member;
  for (int axis = batch.shape.rank() - 1; axis > 0; --axis)
    member.push_back({batch.shape.extent(axis), {batch.shape.stride(axis)}});
  for (index_t i = 0; i < batch.shape.extent(0) && batch.shape.size() > 0; ++i) {
    const auto first = reinterpret_cast<std::uintptr_t>(static_cast<const void* const*>(pointers)[i]);
    if (first == 0) refuse("{}: {}[{}] is a null pointer", op, batch.name, i);
    if (const int alignment = size_of(part_of(batch.type)); first % alignment != 0)
      refuse("{}: {}[{}] must be aligned to {} bytes, and is not", op, batch.name, i, alignment);
    for_each_place(member, [&](const kernels::offsets& at) { action(element{first + at.of[0] * bytes, i}); });
  }
}

}  // namespace

void check_pointer_batches(const problem& task, const call& args) {
  const std::string_view op = task.op().name;
  const std::vector<operand>& operands = task.operands();
  for (std::size_t out = 0; out < operands.size(); ++out) {
    if (!operands[out].is_output() || !operands[out].by_pointers) continue;
    const auto refuse_sharing = [&](const element& mine, std::string_view other, index_t member) {
      refuse("{}: the output {}[{}] shares memory with {}{}, and needs its own", op, operands[out].name, mine.second,
             other, member < 0 ? "" : formatted("[{}]", member));
    };
    std::vector<element> written;
    for_each_element(op, operands[out], args.data[out], [&](const element& each) { written.push_back(each); });
    std::ranges::sort(written);
    if (const auto twice = std::ranges::adjacent_find(written, {}, &element::first); twice != written.end())
      refuse_sharing(twice[1], operands[out].name, twice->second);

    const auto require_unwritten = [&](std::uintptr_t address, std::string_view name, index_t member = -1) {
      const auto found = std::ranges::lower_bound(written, address, {}, &element::first);
      if (found != written.end() && found->first == address) refuse_sharing(*found, name, member);
    };
    for (std::size_t in = 0; in < operands.size() && task.reads_inputs(args); ++in) {
      if (in == out || !operands[in].by_pointers) continue;
      for_each_element(op, operands[in], args.data[in],
                       [&](const element& each) { require_unwritten(each.first, operands[in].name, each.second); });
    }
    for (const auto& [name, scalar] : {std::pair("alpha", args.alpha), std::pair("beta", args.beta)}) {
      for (const void* address : {scalar.pointer, scalar.divisor})
        require_unwritten(reinterpret_cast<std::uintptr_t>(address), name);
    }
  }
}

}  // namespace warpnest::core

warpnest::layout warpnest::detail::batch_of(index_t count, const layout& matrix) {
  if (matrix.rank() != 2) core::refuse("a matrix by pointer has rank {}, but must be (row, column)", matrix.rank());
  return {{count, matrix.extent(0), matrix.extent(1)},
          {core::range_of(matrix).size(), matrix.stride(0), matrix.stride(1)}};
}
