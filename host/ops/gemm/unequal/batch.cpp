/// Checks a caller's list of products, and arranges it by output.
#include "host/ops/gemm/unequal/batch.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "host/ops/gemm/unequal/overlap.hpp"
#include "host/plan/call_checker.hpp"

namespace warpnest::ops::gemm {
namespace {

/// One of a product's three matrices, as it is stored.
struct stored_matrix {
  char name;
  index_t offset, leading, rows, columns;

  /// One past its last element, or 0 if it has none.
  [[nodiscard]] index_t end() const { return rows == 0 || columns == 0 ? 0 : offset + (columns - 1) * leading + rows; }
};

std::array<stored_matrix, 3> matrices_of(const gemm_product& p, const std::array<reading, 2>& inputs) {
  const bool a_turned = inputs[0].transposed, b_turned = inputs[1].transposed;
  return {{{'a', p.a_offset, p.lda, a_turned ? p.k : p.m, a_turned ? p.m : p.k},
           {'b', p.b_offset, p.ldb, b_turned ? p.n : p.k, b_turned ? p.k : p.n},
           {'c', p.c_offset, p.ldc, p.m, p.n}}};
}

void check_product(const gemm_product& p, const std::array<stored_matrix, 3>& matrices, index_t number) {
  if (std::min({p.m, p.n, p.k}) < 0)
    refuse("gemm: product {} has m = {}, n = {} and k = {}, but no size may be negative", number, p.m, p.n, p.k);
  if (std::max({p.m, p.n, p.k, p.lda, p.ldb, p.ldc}) > max_products) {
    core::throw_error(errc::limit_exceeded, "gemm: product {} has a size or a leading dimension above the limit of {}",
                      number, max_products);
  }
  for (const stored_matrix& each : matrices) {
    if (each.leading < each.rows) {
      refuse("gemm: product {} has ld{} = {}, but that matrix is stored with {} rows", number, each.name, each.leading,
             each.rows);
    }
    if (each.offset < 0 || each.offset >= index_t{1} << 62)
      refuse("gemm: product {0} has {1}_offset = {2}, which is outside {1}", number, each.name, each.offset);
  }
}

struct placed_product {
  index_t c_offset;
  int number;
};

/// The products that have a C, in the order of its offset and then of the list. For a million, this radix sort takes a
/// third of the time of a comparison sort.
std::vector<placed_product> by_output(std::span<const gemm_product> products) {
  std::vector<placed_product> order;
  order.reserve(products.size());
  std::uint64_t all_bits = 0;
  for (int i = 0; const gemm_product& p : products) {
    if (p.m > 0 && p.n > 0) order.push_back({p.c_offset, i});
    all_bits |= p.c_offset;
    ++i;
  }
  if (std::ranges::is_sorted(order, {}, &placed_product::c_offset)) return order;

  constexpr int digit_bits = 11, digits = 1 << digit_bits;
  std::vector<placed_product> other(order.size());
  for (int shift = std::countr_zero(all_bits); std::cmp_less(shift, std::bit_width(all_bits)); shift += digit_bits) {
    const auto digit = [shift](const placed_product& each) { return each.c_offset >> shift & (digits - 1); };
    std::array<int, digits> next{};
    for (const placed_product& each : order) ++next[digit(each)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (const placed_product& each : order) other[next[digit(each)]++] = each;
    order.swap(other);
  }
  return order;
}

}  // namespace

void batch_summary::add_output(const gemm_product& p, index_t times) {
  if (pieces_in(p) > (most_pieces - pieces) / times) {
    core::throw_error(errc::limit_exceeded,
                      "gemm: the batch's outputs make over {0} tiles of {1}x{1}, which is the limit", most_pieces,
                      kernels::piece_side);
  }
  outputs += times;
  pieces += times * pieces_in(p);
  elements[2] += static_cast<double>(times * p.m * p.n);
}

batch_data::batch_data(const context& ctx, std::span<const gemm_product> products, std::array<reading, 2> trans)
    : constant_data(ctx, dtype::byte), inputs(trans), on_device_(ctx) {
  for (index_t i = 0; const gemm_product& p : products) {
    const std::array<stored_matrix, 3> matrices = matrices_of(p, inputs);
    check_product(p, matrices, i);
    for (std::size_t array = 0; array < matrices.size() && p.m > 0 && p.n > 0; ++array) {
      if (matrices[array].end() > reaches[array].end) reaches[array] = {matrices[array].end(), i};
    }
    if (p.m > 0 && p.n > 0) summary.add_product(p);
    ++i;
  }
  list_outputs(products);
  if (summary.pieces > summary.outputs) list_pieces();

  lists = {outputs_.data(), terms_.data(), pieces_.empty() ? nullptr : pieces_.data(), summary.pieces};
  if (ctx.kind() == context_kind::gpu) {
    lists = {on_device_.add(std::exchange(outputs_, {})), on_device_.add(std::exchange(terms_, {})),
             on_device_.add(std::exchange(pieces_, {})), summary.pieces};
    has_host_copy = false;
  }
  using words = std::array<std::uint64_t, sizeof summary / sizeof(std::uint64_t)>;
  structure.append(core::bytes_of(std::bit_cast<words>(summary), reaches, inputs));
}

void batch_data::list_outputs(std::span<const gemm_product> products) {
  const std::vector<placed_product> order = by_output(products);
  outputs_.reserve(order.size());
  terms_.reserve(order.size());
  std::vector<int> first_products;
  first_products.reserve(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (constexpr std::size_t ahead = 16; i + ahead < order.size()) {
      __builtin_prefetch(&products[order[i + ahead].number].m);
      __builtin_prefetch(&products[order[i + ahead].number].ldc);
    }
    const gemm_product& p = products[order[i].number];
    const auto narrowed = [](index_t size) { return static_cast<int>(size); };
    // The leading dimension of a single column means nothing.
    const kernels::unequal_output mine{p.c_offset,    narrowed(p.n == 1 ? p.m : p.ldc), narrowed(p.m),
                                       narrowed(p.n), narrowed(std::ssize(terms_)),     0};
    const auto place = [](const kernels::unequal_output& c) { return std::tuple(c.c, c.ldc, c.m, c.n); };
    if (outputs_.empty() || place(outputs_.back()) != place(mine)) {
      summary.add_output(p);
      outputs_.push_back(mine);
      first_products.push_back(order[i].number);
    }
    if (p.k == 0) continue;
    terms_.push_back({p.a_offset, p.b_offset, narrowed(p.lda), narrowed(p.ldb), narrowed(p.k)});
    ++outputs_.back().terms;
  }
  if (const auto pair = find_overlap(outputs_)) {
    const auto [first, second] = std::minmax(first_products[pair->first], first_products[pair->second]);
    refuse(
        "gemm: the outputs of products {} and {} overlap; they must be apart, or have the same c_offset, m, n and ldc",
        first, second);
  }
}

void batch_data::list_pieces() {
  pieces_.reserve(summary.pieces);
  for (int i = 0; const kernels::unequal_output& c : outputs_) {
    const index_t count = pieces_in({c.m, c.n});
    for (int number = 0; number < count; ++number) pieces_.push_back({i, number});
    ++i;
  }
}

}  // namespace warpnest::ops::gemm

namespace warpnest {

unequal_batch::unequal_batch(const context& ctx, const gemm_product* products, index_t count, int trans_a,
                             int trans_b) {
  if (count < 0) core::refuse("gemm: the count of products is {}, but cannot be negative", count);
  if (count > max_products)
    core::throw_error(errc::limit_exceeded, "gemm: {} products came, and the limit is {}", count, max_products);
  if (count > 0 && products == nullptr) core::refuse("gemm: products is a null pointer");
  if (count > 0 && core::memory_at(products).type == cudaMemoryTypeDevice)
    core::refuse("gemm: products is GPU memory, but the list must be on the host");
  const std::array trans{ops::gemm::reading_of("a", trans_a), ops::gemm::reading_of("b", trans_b)};
  data_ = core::within_host_memory("gemm: the batch", [&] {
    return std::make_shared<const ops::gemm::batch_data>(ctx, std::span(products, static_cast<std::size_t>(count)),
                                                         trans);
  });
}

}  // namespace warpnest
