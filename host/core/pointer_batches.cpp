#include "host/core/pointer_batches.hpp"

#include <cstdint>

#include "host/core/dtype.hpp"
#include "host/core/loops.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// An element's address, and the number of its pointer.
using element = std::pair<std::uintptr_t, index_t>;

template <class Action>
void for_each_element(std::string_view op, const operand& batch, const void* pointers, const Action& action) {
  const int bytes = size_of(batch.type);
  loops member;
  for (int axis = batch.shape.rank() - 1; axis > 0; --axis)
    member.push_back({batch.shape.extent(axis), {batch.shape.stride(axis)}});
  for (index_t i = 0; i < batch.shape.extent(0) && batch.shape.size() > 0; ++i) {
    const auto first = reinterpret_cast<std::uintptr_t>(static_cast<const void* const*>(pointers)[i]);
    if (first == 0) refuse(op, ": ", batch.name, '[', i, "] is a null pointer");
    if (first % bytes != 0) refuse(op, ": ", batch.name, '[', i, "] must be aligned to ", bytes, " bytes, and is not");
    for_each_place(member, [&](const kernels::offsets& at) { action(element{first + at.of[0] * bytes, i}); });
  }
}

}  // namespace

void check_pointer_batches(const problem& task, const call& args) {
  const std::string_view op = task.op().name;
  const std::vector<operand>& operands = task.operands();
  for (std::size_t out = 0; out < operands.size(); ++out) {
    if (!operands[out].is_output || !operands[out].by_pointers) continue;
    const auto refuse_sharing = [&](const element& mine, const auto&... other) {
      refuse(op, ": the output ", operands[out].name, '[', mine.second, "] shares memory with ", other...,
             ", and needs its own");
    };
    std::vector<element> written;
    for_each_element(op, operands[out], args.data[out], [&](const element& each) { written.push_back(each); });
    std::ranges::sort(written);
    if (const auto twice = std::ranges::adjacent_find(written, {}, &element::first); twice != written.end())
      refuse_sharing(twice[1], operands[out].name, '[', twice->second, ']');

    const auto require_unwritten = [&](std::uintptr_t address, const auto&... name) {
      const auto found = std::ranges::lower_bound(written, address, {}, &element::first);
      if (found != written.end() && found->first == address) refuse_sharing(*found, name...);
    };
    for (std::size_t in = 0; in < operands.size() && task.reads_inputs(args); ++in) {
      if (in == out || !operands[in].by_pointers) continue;
      for_each_element(op, operands[in], args.data[in], [&](const element& each) {
        require_unwritten(each.first, operands[in].name, '[', each.second, ']');
      });
    }
    for (const auto& [name, scalar] : {std::pair("alpha", args.alpha), std::pair("beta", args.beta)}) {
      for (const void* address : {scalar.pointer, scalar.divisor})
        require_unwritten(reinterpret_cast<std::uintptr_t>(address), name);
    }
  }
}

}  // namespace warpnest::core
