#include "host/ops/gemm/trans.hpp"

#include <cublas_v2.h>

#include "host/support/text.hpp"

namespace warpnest::ops::gemm {

reading reading_of(std::string_view input, int trans) {
  if (trans == CUBLAS_OP_N || trans == 'N' || trans == 'n') return {false, false};
  if (trans == CUBLAS_OP_T || trans == 'T' || trans == 't') return {true, false};
  if (trans == CUBLAS_OP_C || trans == 'C' || trans == 'c') return {true, true};
  core::refuse("gemm: trans_{} is {}, but must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C", input, trans);
}

std::array<reading, 2> read_trans(const core::problem_line& line) {
  const std::size_t both = line.choice_or_first(
      "trans", {"nn", "nt", "nc", "nr", "tn", "tt", "tc", "tr", "cn", "ct", "cc", "cr", "rn", "rt", "rc", "rr"});
  constexpr std::array<reading, 4> by_letter{{{false, false}, {true, false}, {true, true}, {false, true}}};
  return {by_letter[both / 4], by_letter[both % 4]};
}

}  // namespace warpnest::ops::gemm
