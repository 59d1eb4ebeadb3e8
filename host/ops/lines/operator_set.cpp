#include "host/ops/lines/operator_set.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "host/ops/lines/tables.hpp"

namespace warpnest {
namespace ops::lines {
namespace {

/// A band like a spline's, whose rows all differ. Only a band wider than a tridiagonal one comes with a Γ, as splines
/// do.
line_matrices sample(const kernels::line_structure& s, int number) {
  const bool has_edges = s.edge > 0 && (s.border > 0 || number == s.operators - 1);
  const int dropped = has_edges && s.edge > 1 && s.length > 2 * s.edge ? 1 : 0;
  line_matrices m{s.length, s.length - 2 * dropped, 0, {}, {}};
  m.band = std::max(1, s.border > 0 ? m.rank : std::min(s.width + 1, m.rank));
  m.factor.resize(index_t{m.rank} * m.band);
  for (int row = 0; row < m.rank; ++row) {
    const int reach = row < m.rank - s.border ? std::min(row, s.width) : row;
    for (int d = 0; d <= reach; ++d) {
      const double size = d <= std::min(s.width, 3) ? 0.7 * std::pow(0.4, d) : 0.1 / reach;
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

detail::line_operators operators_of(const context& where, const std::vector<detail::any_line_system>& systems) {
  std::vector<line_matrices> distinct;
  std::vector<int> of_variable;
  for (const detail::any_line_system& given : systems) {
    const int variable = static_cast<int>(of_variable.size());
    line_matrices m = read_system(where, given, variable);
    if (variable > 0 && m.length != distinct.front().length)
      core::refuse("line operator: variable ", variable, " has lines of length ", m.length, ", but variable 0 has ",
                   distinct.front().length);
    of_variable.push_back(static_cast<int>(std::ranges::find(distinct, m) - distinct.begin()));
    if (of_variable.back() == std::ssize(distinct)) distinct.push_back(std::move(m));
  }
  const kernels::line_structure found = structure_of(distinct);
  return std::make_shared<const operator_set>(where, systems.front().band.type, found, std::move(distinct),
                                              std::move(of_variable));
}

}  // namespace

operator_set::operator_set(const context& where, dtype element, const kernels::line_structure& found,
                           std::vector<line_matrices> distinct, std::vector<int> of_variable)
    : constant_data(where, element),
      structure(found),
      operators(std::move(distinct)),
      operator_of(std::move(of_variable)),
      memory_(where) {
  if (where.kind() != context_kind::gpu) return;
  compressed_rows sparse;
  std::vector<int> ranks;
  const void* const tables = core::with_real_type(type, [&]<class T>(T) -> const void* {
    std::vector<T> all;
    for (const line_matrices& m : operators) {
      for (const long double value : table_of(m, structure)) all.push_back(static_cast<T>(value));
      sparse.append(m);
      ranks.push_back(m.rank);
    }
    return memory_.add(all);
  });
  addresses_ = {memory_.add(operator_of),   static_cast<const std::byte*>(tables),
                memory_.add(sparse.starts), memory_.add(sparse.columns),
                memory_.add(sparse.values), memory_.add(ranks)};
}

detail::line_operators sample_operators(const context& where, dtype type, const kernels::line_structure& s,
                                        int variables) {
  std::vector<line_matrices> distinct;
  for (int number = 0; number < s.operators; ++number) distinct.push_back(sample(s, number));
  std::vector<int> of_variable(s.operators > 1 ? variables : 1);
  for (int number = 1; number < s.operators; ++number) of_variable[(number + 1) % variables] = number;
  return std::make_shared<const operator_set>(where, type, s, std::move(distinct), std::move(of_variable));
}

}  // namespace ops::lines

detail::line_operators detail::make_line_operators(const context& where, const std::vector<any_line_system>& systems) {
  if (systems.empty()) core::refuse("line operator: no system came; give one for each variable, or one for all");
  return core::within_host_memory("line operator: the systems",
                                  [&] { return ops::lines::operators_of(where, systems); });
}

}  // namespace warpnest
