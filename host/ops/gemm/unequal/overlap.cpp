/// Decides exactly whether the outputs of a batch overlap. The list falls into clusters, within which the outputs'
/// ranges of offsets interleave. Packed outputs are each a cluster of their own, and need no more work.
#include "host/ops/gemm/unequal/overlap.hpp"

#include <algorithm>
#include <queue>
#include <vector>

namespace warpnest::ops::gemm {
namespace {

using kernels::index_t;
using kernels::unequal_output;
using cluster = std::span<const unequal_output>;

index_t end_of(const unequal_output& c) { return c.c + index_t{c.n - 1} * c.ldc + c.m; }

bool holds(const unequal_output& c, index_t offset) {
  return offset >= c.c && offset < end_of(c) && (offset - c.c) % c.ldc < c.m;
}

/// For blocks of one larger matrix, whose leading dimension is `ld`: an offset that two of them share. In each row of
/// that matrix, a block has every element from its first there up to its own end. It takes a step for each row.
std::optional<index_t> shared_in_rows(cluster blocks, index_t ld) {
  std::vector<index_t> taken_up_to(ld);
  for (const unequal_output& c : blocks) {
    const index_t end = end_of(c);
    for (index_t i = 0, row = c.c % ld; i < c.m; ++i, row = row + 1 < ld ? row + 1 : 0) {
      if (std::exchange(taken_up_to[row], end) > c.c + i) return c.c + i;
    }
  }
  return std::nullopt;
}

/// The same for any outputs, by merging their columns in the order of their offsets.
std::optional<index_t> shared_in_columns(cluster outputs) {
  using column = std::pair<index_t, const unequal_output*>;
  std::priority_queue<column, std::vector<column>, std::greater<>> waiting;
  index_t taken_up_to = 0;
  for (auto next = outputs.begin(); next != outputs.end() || !waiting.empty();) {
    if (next != outputs.end() && (waiting.empty() || next->c <= waiting.top().first)) {
      waiting.emplace(next->c, &*next);
      ++next;
    }
    const auto [start, c] = waiting.top();
    waiting.pop();
    if (start < taken_up_to) return start;
    taken_up_to = start + c->m;
    if (taken_up_to < end_of(*c)) waiting.emplace(start + c->ldc, c);
  }
  return std::nullopt;
}

std::optional<index_t> shared_in(cluster outputs) {
  const index_t ld = std::ranges::max(outputs, {}, &unequal_output::ldc).ldc;
  index_t columns = 0;
  bool is_one_matrix = true;
  for (const unequal_output& c : outputs) {
    columns += c.n;
    is_one_matrix = is_one_matrix && (c.ldc == ld || c.n == 1);
  }
  // A few blocks of a tall matrix are not worth an entry for each of its rows.
  return is_one_matrix && ld <= 16 * columns ? shared_in_rows(outputs, ld) : shared_in_columns(outputs);
}

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const unequal_output> outputs) {
  for (std::size_t first = 0, last = 1; first < outputs.size(); first = last++) {
    for (index_t end = end_of(outputs[first]); last < outputs.size() && outputs[last].c < end; ++last)
      end = std::max(end, end_of(outputs[last]));
    const std::optional<index_t> offset =
        last - first > 1 ? shared_in(outputs.subspan(first, last - first)) : std::nullopt;
    if (!offset) continue;
    const auto holder_from = [&](std::size_t from) {
      while (!holds(outputs[from], *offset)) ++from;
      return from;
    };
    return std::pair(holder_from(first), holder_from(holder_from(first) + 1));
  }
  return std::nullopt;
}

}  // namespace warpnest::ops::gemm
