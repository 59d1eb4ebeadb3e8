/// Gather-scatter, and its messages to other ranks.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

struct wn_global_numbering : core::constant_use {};

namespace {

using detail::gather_stage;

index_t gather_op_of(int combine) {
  if (combine != WN_SUM && combine != WN_MIN && combine != WN_MAX)
    core::refuse("gather_scatter: combine is {}, but must be WN_SUM, WN_MIN or WN_MAX", combine);
  return static_cast<index_t>(combine == WN_SUM ? gather_op::sum : combine == WN_MIN ? gather_op::min : gather_op::max);
}

std::vector<std::int64_t> copy_of(const int64_t* first, int64_t count, std::string_view name) {
  if (count < 0) core::refuse("gather_scatter: the count of {} is {}, but cannot be negative", name, count);
  if (count == 0) return {};
  if (first == nullptr) core::refuse("gather_scatter: {} is a null pointer", name);
  if (core::memory_at(first).type == cudaMemoryTypeDevice)
    core::refuse("gather_scatter: {} is GPU memory, but the list must be on the host", name);
  return core::within_host_memory(name, [&] { return std::vector(first, first + count); });
}

}  // namespace

wn_status wn_create_global_numbering(const wn_context* context, const int64_t* numbers, int64_t points,
                                     const wn_numbering_options* options, wn_global_numbering** made) {
  return created(made, [&] {
    const wn_numbering_options given = options != nullptr ? *options : wn_numbering_options{};
    const numbering_options lists{copy_of(given.masked, given.masked_count, "masked"),
                                  copy_of(given.shared_numbers, given.slots, "shared_numbers"),
                                  copy_of(given.shared_ranks, given.slots, "shared_ranks"), given.rank};
    return new wn_global_numbering{global_numbering(context_of(context), numbers, points, lists).erased()};
  });
}

void wn_destroy_global_numbering(wn_global_numbering* numbering) { delete numbering; }

WN_OPERATION(gather_scatter, (const wn_global_numbering* numbering, int combine, const wn_view* u, int count),
             detail::gather_scatter_operation(gather_stage::local), {list_of(u, count, "u")},
             {required(numbering, "gather_scatter: the numbering")}, {}, {gather_op_of(combine)})

WN_OPERATION(pack_shared,
             (const wn_global_numbering* numbering, int combine, const wn_view* u, int count, wn_view message),
             detail::gather_scatter_operation(gather_stage::pack), {list_of(u, count, "u"), message},
             {required(numbering, "pack_shared: the numbering")}, {}, {gather_op_of(combine)})

WN_OPERATION(unpack_shared,
             (const wn_global_numbering* numbering, int combine, wn_view message, const wn_view* u, int count),
             detail::gather_scatter_operation(gather_stage::unpack), {message, list_of(u, count, "u")},
             {required(numbering, "unpack_shared: the numbering")}, {}, {gather_op_of(combine)})
