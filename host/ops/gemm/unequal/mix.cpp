#include "host/ops/gemm/unequal/mix.hpp"

#include <bit>
#include <numeric>

#include "cuda/common/split_mix.hpp"
#include "host/plan/problem.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr index_t largest_size = 65535;
/// The draws repeat after this many outputs, and after this many terms of one.
constexpr index_t output_period = 4099, term_period = 31;

}  // namespace

size_mix::size_mix(const core::problem_line& line)
    : batch_(line.small_count("batch", 1)), terms_(line.count("terms", 1)) {
  const std::string_view text = line.text("sizes");
  const std::size_t dots = text.find("..");
  is_range_ = dots != std::string_view::npos;
  for (const std::string_view part :
       is_range_ ? std::vector{text.substr(0, dots), text.substr(dots + 2)} : core::split(text, ','))
    sizes_.push_back(core::parse_integer(part).value_or(-1));
  if (!is_range_) std::ranges::sort(sizes_);
  if (sizes_.front() < 0 || sizes_.front() > sizes_.back() || sizes_.back() > largest_size) {
    refuse("gemm: sizes is {}, but must be a list such as 5,13,23 or a rising range such as 4..32, from 0 to {}",
           core::quote(text), largest_size);
  }
  if (terms_ == 0) refuse("gemm: terms is 0, but each c needs at least one product");
  terms_ = std::min(terms_, std::max<index_t>(batch_, 1));
}

size_mix::size_mix(const batch_summary& batch)
    : batch_(batch.products), terms_(batch.outputs > 0 ? (batch.products + batch.outputs / 2) / batch.outputs : 1) {
  const index_t largest = std::ranges::max(batch.largest);
  is_range_ = largest >= 64 || std::popcount(batch.small_sizes) > 8;
  if (is_range_) sizes_ = {std::min(batch.smallest, largest_size), std::min(largest, largest_size)};
  for (std::uint64_t rest = batch.small_sizes; rest != 0 && !is_range_; rest &= rest - 1)
    sizes_.push_back(std::countr_zero(rest));
  if (sizes_.empty()) sizes_ = {0};
}

std::string size_mix::sizes_text() const { return core::join(sizes_, is_range_ ? ".." : ","); }

double size_mix::mean() const {
  return std::accumulate(sizes_.begin(), sizes_.end(), 0.0) / static_cast<double>(sizes_.size());
}

gemm_product size_mix::drawn(index_t output, index_t term) const {
  const auto draw = [&](index_t place) {
    const std::uint64_t bits = kernels::split_mix(1 + output % output_period * (2 + term_period) + place);
    return is_range_ ? sizes_[0] + static_cast<index_t>(bits % (sizes_[1] - sizes_[0] + 1))
                     : sizes_[bits % sizes_.size()];
  };
  return {draw(0), draw(1), draw(2 + term % term_period)};
}

batch_summary size_mix::summary() const {
  batch_summary all;
  const auto add_outputs = [&](index_t output, index_t times, index_t terms) {
    if (const gemm_product first = drawn(output, 0); terms == 0 || pieces_in(first) == 0) return;
    all.add_output(drawn(output, 0), times);
    for (index_t term = 0; term < std::min(terms, term_period); ++term)
      all.add_product(drawn(output, term), times * ceil_div(terms - term, term_period));
  };
  const index_t whole = batch_ / terms_;
  for (index_t output = 0; output < std::min(whole, output_period); ++output)
    add_outputs(output, ceil_div(whole - output, output_period), terms_);
  add_outputs(whole, 1, batch_ % terms_);
  return all;
}

std::vector<gemm_product> size_mix::sample(const std::array<reading, 2>& inputs) const {
  std::vector<gemm_product> products;
  products.reserve(batch_);
  index_t a = 0, b = 0, c = 0;
  for (index_t i = 0; i < batch_; ++i) {
    gemm_product p = drawn(i / terms_, i % terms_);
    if (pieces_in(p) == 0) continue;
    if (i % terms_ == 0) c += p.m * p.n;
    p.a_offset = std::exchange(a, a + p.m * p.k);
    p.b_offset = std::exchange(b, b + p.n * p.k);
    p.c_offset = c - p.m * p.n;
    p.lda = inputs[0].transposed ? p.k : p.m;
    p.ldb = inputs[1].transposed ? p.n : p.k;
    p.ldc = p.m;
    products.push_back(p);
  }
  return products;
}

}  // namespace warpnest::ops::gemm
