#include "host/ops/lines/operator_set.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/arrays/element_types.hpp"
#include "host/ops/lines/tables.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest {
namespace ops::lines {
namespace {

/// A sample banded factor like a spline's, whose rows all differ. Without edge rows, a tridiagonal band gets no Γ.
line_matrices sample(const kernels::line_structure& s, int number) {
  const bool has_edges = s.edge > 0 && (s.border > 0 || number == s.operators - 1);
  const int dropped = has_edges && s.edge > 1 && s.length > 2 * s.edge ? 1 : 0;
  line_matrices m{s.length, s.length - 2 * dropped, 0, {}, {}};
  m.band = std::max(1, s.border > 0 ? m.rank : std::min(s.width + 1, m.rank));
  m.factor.resize(index_t{m.rank} * m.band);
  constexpr std::array nearest{0.7, 0.28, 0.112, 0.0448};
  for (int row = 0; row < m.rank; ++row) {
    const int reach = row < m.rank - s.border ? std::min(row, s.width) : row;
    for (int d = 0; d <= reach; ++d) {
      const double size = d <= std::min(s.width, 3) ? nearest[d] : 0.1 / reach;
      m.factor[index_t{row} * m.band + d] = size * (1 + 0.1 * std::sin(row + 3.0 * d + 0.7 * number));
    }
  }
  if (!has_edges && (s.width == 1 || s.length > kernels::most_tabled_length)) return m;
  m.gamma.resize(index_t{m.rank} * m.length);
  for (index_t row = 0; row < m.rank; ++row) m.gamma[row * m.length + row + dropped] = 1;
  for (index_t row = 0; has_edges && row < std::min(s.edge - dropped, m.rank); ++row)
    m.gamma[row * m.length] = m.gamma[m.gamma.size() - 1 - row * m.length] = -1.0 / static_cast<double>(s.edge);
  return m;
}

std::shared_ptr<const operator_set> operators_of(const context& ctx,
                                                 const std::vector<detail::any_line_system>& systems) {
  std::vector<line_matrices> distinct;
  std::vector<int> of_variable;
  const auto by_value = [&](int x, int y) { return distinct[x] < distinct[y]; };
  std::set<int, decltype(by_value)> known(by_value);
  for (const detail::any_line_system& given : systems) {
    const int variable = static_cast<int>(of_variable.size());
    line_matrices m = read_system(ctx, given, variable);
    if (variable > 0 && m.length != distinct.front().length)
      core::refuse("line operator: variable {} has lines of length {}, but variable 0 has {}", variable, m.length,
                   distinct.front().length);
    distinct.push_back(std::move(m));
    const auto [same, is_new] = known.insert(static_cast<int>(distinct.size()) - 1);
    if (!is_new) distinct.pop_back();
    of_variable.push_back(*same);
  }
  const kernels::line_structure found = structure_of(distinct);
  return std::make_shared<const operator_set>(ctx, systems.front().band.type, found, std::move(distinct),
                                              std::move(of_variable));
}

}  // namespace

operator_set::operator_set(const context& ctx, dtype element, const kernels::line_structure& found,
                           std::vector<line_matrices> distinct, std::vector<int> of_variable)
    : constant_data(ctx, element),
      pattern(found),
      operators(std::move(distinct)),
      operator_of(std::move(of_variable)),
      memory_(ctx) {
  structure.append(core::bytes_of(pattern, operator_of.size()));
  if (ctx.kind() != context_kind::gpu) return;
  const auto upload_each = [&](const auto& table_for) {
    return core::real_types::dispatch(type, [&]<class T>(T) -> const void* {
      std::vector<T> all;
      for (const line_matrices& m : operators) {
        for (const long double value : table_for(m)) all.push_back(static_cast<T>(value));
      }
      return memory_.add(all);
    });
  };
  const void* const tables = upload_each([&](const line_matrices& m) { return table_of(m, pattern); });
  if (const kernels::chunked_structure chunked{pattern}; chunked.is_chunked())
    chunk_tables_ = upload_each([&](const line_matrices& m) { return chunk_table_of(m, chunked); });
  compressed_rows sparse;
  std::vector<int> ranks;
  for (const line_matrices& m : operators) {
    sparse.append(m);
    ranks.push_back(m.rank);
  }
  addresses_ = {memory_.add(operator_of),   static_cast<const std::byte*>(tables),
                memory_.add(sparse.starts), memory_.add(sparse.columns),
                memory_.add(sparse.values), memory_.add(ranks)};
}

std::shared_ptr<const operator_set> sample_operators(const context& ctx, dtype type, const kernels::line_structure& s,
                                                     int variables) {
  std::vector<line_matrices> distinct;
  for (int number = 0; number < s.operators; ++number) distinct.push_back(sample(s, number));
  std::vector<int> of_variable(s.operators > 1 ? variables : 1);
  for (int number = 1; number < s.operators; ++number) of_variable[(number + 1) % variables] = number;
  return std::make_shared<const operator_set>(ctx, type, s, std::move(distinct), std::move(of_variable));
}

}  // namespace ops::lines

detail::constant_use detail::make_line_operators(const context& ctx, const std::vector<any_line_system>& systems) {
  if (systems.empty()) core::refuse("line operator: no system came; give one for each variable, or one for all");
  const std::vector<dtype> same{systems.front().band.type};
  for (const any_line_system& each : systems) {
    for (const any_view& array : {each.band, each.gamma.shape != nullptr ? each.gamma : each.band}) {
      if (!core::real_types::has(array.type) || array.type != same.front())
        core::refuse_type("line operator: an array", array.type,
                          core::real_types::has(same.front()) ? same : lines_operation().types);
    }
  }
  return {
      core::within_host_memory("line operator: the systems", [&] { return ops::lines::operators_of(ctx, systems); })};
}

}  // namespace warpnest
