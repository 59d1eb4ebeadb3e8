/// Periodic axes and unequal layers, against exact limits and against finer or longer plain grids.
#include <cmath>
#include <random>

#include "host/ops/field/table_set.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using cell_counts = std::array<index_t, 3>;
using magnetisation = std::vector<double>;  ///< (component, z, y, x).

/// N M at every cell.
magnetisation field_of(const magnetisation& m, const cell_counts& cells, const std::array<double, 3>& cell,
                       const wn::demag_options& options = {}) {
  const wn::context host = wn::context::reference();
  const wn::layout grid = wn::row_major(cells[2], cells[1], cells[0]);
  magnetisation h(m.size());
  const index_t step = grid.size();
  wn::field_sum(host, wn::demag_tables<double>(host, cells, cell, options),
                {{m.data(), grid}, {m.data() + step, grid}, {m.data() + 2 * step, grid}},
                {{h.data(), grid}, {h.data() + step, grid}, {h.data() + 2 * step, grid}});
  return h;
}

magnetisation uniform_in_space(const cell_counts& cells, const std::array<double, 3>& value) {
  magnetisation m;
  for (const double component : value) m.insert(m.end(), cells[0] * cells[1] * cells[2], component);
  return m;
}

magnetisation random_in_space(const cell_counts& cells, unsigned seed = 1) {
  std::mt19937 generator(seed);
  magnetisation m(3 * cells[0] * cells[1] * cells[2]);
  for (double& each : m) each = std::uniform_real_distribution<double>(-1, 1)(generator);
  return m;
}

TEST_CASE("the expansion far away joins the quadrature") {
  // Halving a cell along each axis doubles the distance in cells, and so crosses from one method to the other.
  const auto [offset, cell] = GENERATE(table<cell_counts, std::array<double, 3>>({{{161, 0, 0}, {1, 1, 1}},
                                                                                  {{100, 100, 90}, {1, 1, 1}},
                                                                                  {{161, 30, 50}, {1, 0.1, 0.02}},
                                                                                  {{3, 200, 0}, {0.3, 1, 0.5}}}));
  const wn::demag_tensor whole = wn::newell_tensor(offset, cell);
  std::vector<double> halves(6);
  for (int corner = 0; corner < 27; ++corner) {
    const cell_counts step{corner % 3 - 1, corner / 3 % 3 - 1, corner / 9 - 1};
    const wn::demag_tensor n =
        wn::newell_tensor({2 * offset[0] + step[0], 2 * offset[1] + step[1], 2 * offset[2] + step[2]}, cell);
    const double share = std::ldexp(1, -static_cast<int>(std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2])));
    for (std::size_t i = 0; const double value : {n.xx, n.xy, n.xz, n.yy, n.yz, n.zz}) halves[i++] += share * value;
  }
  const double largest = std::max({std::abs(whole.xx), std::abs(whole.yy), std::abs(whole.xy)});
  CHECK_THAT(halves, near({whole.xx, whole.xy, whole.xz, whole.yy, whole.yz, whole.zz}, 3e-10 * largest));
}

TEST_CASE("an endless film has a factor of 1 across it, and an endless square wire one half") {
  const auto [cells, cell, periodic, factors] =
      GENERATE(table<cell_counts, std::array<double, 3>, std::array<bool, 3>, std::array<double, 3>>(
          {{{8, 6, 1}, {5e-9, 5e-9, 10e-9}, {true, true, false}, {0, 0, 1}},
           {{1, 1, 1}, {1, 1, 1}, {true, true, false}, {0, 0, 1}},
           {{2, 1, 9}, {1, 2, 0.5}, {false, true, true}, {1, 0, 0}},
           {{3, 1, 1}, {1, 4, 4}, {true, false, false}, {0, 0.5, 0.5}}}));
  CHECK_THAT(field_of(uniform_in_space(cells, {1, 1, 1}), cells, cell, {.periodic = periodic}),
             near(uniform_in_space(cells, factors), 1e-9));
}

TEST_CASE("a period that is taken twice gives the same field") {
  const cell_counts once{3, 4, 2}, twice{6, 4, 2};
  const auto repeated = [](const magnetisation& values) {
    magnetisation both;
    for (std::size_t i = 0; i < 2 * values.size(); ++i) both.push_back(values[i / 6 * 3 + i % 3]);
    return both;
  };
  const magnetisation m = random_in_space(once);
  const wn::demag_options options{.periodic = {true, GENERATE(false, true), false}};
  CHECK_THAT(field_of(repeated(m), twice, {1, 2, 1.5}, options),
             near(repeated(field_of(m, once, {1, 2, 1.5}, options)), 1e-9));
}

TEST_CASE("counted images are those of mumax3, and tend to the sum over all") {
  const cell_counts cells{4, 1, 1};
  const magnetisation m = random_in_space(cells);
  double expected = 0;
  for (index_t apart = -7; apart <= 7; ++apart) expected += wn::newell_tensor({apart, 0, 0}).xx * m[(apart + 8) % 4];
  CHECK(std::abs(field_of(m, cells, {1, 1, 1}, {.images = {2, 0, 0}})[0] - expected) < 1e-14);
  CHECK_THAT(field_of(m, cells, {1, 1, 1}, {.images = {20000, 0, 0}}),
             near(field_of(m, cells, {1, 1, 1}, {.periodic = {true, false, false}}), 1e-9));
}

TEST_CASE("unequal layers with a gap agree with a fine uniform grid, and are reciprocal") {
  const cell_counts coarse{3, 2, 3}, fine{3, 2, 9};
  const wn::demag_options stack{.layers = {{0, 0.5}, {0.5, 2}, {3.5, 1}}};
  const std::array<int, 9> layer_of{0, 1, 1, 1, 1, -1, -1, 2, 2};
  const magnetisation m = random_in_space(coarse), h = field_of(m, coarse, {1, 2, 7}, stack);
  const auto coarse_place = [&](std::size_t i) { return (i / 54 * 3 + layer_of[i / 6 % 9]) * 6 + i % 6; };
  magnetisation spread(162), means(m.size());
  for (std::size_t i = 0; i < spread.size(); ++i) spread[i] = layer_of[i / 6 % 9] < 0 ? 0 : m[coarse_place(i)];
  const magnetisation fine_field = field_of(spread, fine, {1, 2, 0.5});
  for (std::size_t i = 0; i < spread.size(); ++i) {
    if (const int layer = layer_of[i / 6 % 9]; layer >= 0)
      means[coarse_place(i)] += fine_field[i] * 0.5 / stack.layers[layer].thickness;
  }
  CHECK_THAT(h, near(means, 1e-10));

  const magnetisation other = random_in_space(coarse, 2), other_field = field_of(other, coarse, {1, 2, 7}, stack);
  double asymmetry = 0;
  for (std::size_t i = 0; i < m.size(); ++i)
    asymmetry += stack.layers[i / 6 % 3].thickness * (other[i] * h[i] - m[i] * other_field[i]);
  CHECK(std::abs(asymmetry) < 1e-12);
}

TEST_CASE("a thin layer on a thick one keeps its accuracy") {
  // Together they are one box, whose mean field is known. That holds each of the four pairs to account.
  const double thin = GENERATE(1e-2, 1e-3 + 1e-12, 1 + 1e-6), thick = 1;
  const magnetisation h =
      field_of(uniform_in_space({1, 1, 2}, {0, 0, 1}), {1, 1, 2}, {1, 1, 1}, {.layers = {{0, thin}, {thin, thick}}});
  CHECK(std::abs(thin * h[4] + thick * h[5] - (thin + thick) * wn::newell_tensor({}, {1, 1, thin + thick}).zz) <
        1e-9 * thin);
}

/// Copies the six tables to the host.
template <class T>
std::vector<T> entries_of(const wn::field_tables<T>& tables) {
  const auto& set = static_cast<const wn::ops::field::table_set&>(*tables.erased().data);
  std::vector<T> all(wn::ops::field::table_entries(6, set.extent));
  wn::core::pack_into(reinterpret_cast<std::byte*>(all.data()), set.owner,
                      wn::view(static_cast<const T*>(set.values()), wn::row_major(all.size())));
  return all;
}

TEST_CASE("a GPU makes the same tables as the host, in every entry", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto [cells, cell, options] = GENERATE(table<cell_counts, std::array<double, 3>, wn::demag_options>(
      {{{330, 3, 2}, {5e-9, 5e-9, 3e-9}, {}},
       {{9, 4, 12}, {1, 6, 0.6}, {}},
       {{6, 5, 2}, {1, 1, 2}, {.periodic = {true, true, false}}},
       {{2, 3, 1}, {1, 2, 0.5}, {.periodic = {false, false, true}}},
       {{4, 3, 2}, {1, 1, 1}, {.images = {3, 2, 1}}},
       {{1, 1, 1}, {1, 1, 1}, {.images = {1100, 1100, 0}}},
       {{7, 2, 4}, {1, 2, 7}, {.periodic = {true}, .layers = {{0, 0.5}, {0.5, 3}, {4, 1}, {40, 1}}}},
       {{3, 0, 2}, {1, 1, 1}, {}}}));
  const std::vector expected = entries_of(wn::demag_tables<double>(wn::context::reference(), cells, cell, options));
  const std::vector wide = entries_of(wn::demag_tables<double>(ctx, cells, cell, options));
  const std::vector narrow = entries_of(wn::demag_tables<float>(ctx, cells, cell, options));
  REQUIRE(wide.size() == expected.size());
  const std::size_t count = expected.size() / 6;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    double largest = 0;
    for (std::size_t at = i % count; at < expected.size(); at += count)
      largest = std::max(largest, std::abs(expected[at]));
    const bool is_right =
        std::abs(wide[i] - expected[i]) <= 1e-10 * largest && std::abs(narrow[i] - expected[i]) <= 1e-7 * largest;
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("bad layers and periods get an error that names the argument") {
  const auto refusal = [](const wn::demag_options& options, wn::errc code = wn::errc::invalid_argument) {
    return message_of([&] { wn::demag_tables<float>(wn::context::reference(), {2, 2, 2}, {1, 1, 1}, options); }, code);
  };
  CHECK_THAT(refusal({.layers = {{0, 1}, {1, 0}}}), ContainsSubstring("the thickness of layers[1] is 0"));
  CHECK_THAT(refusal({.layers = {{0, 1}, {0.5, 1}}}),
             ContainsSubstring("layers[1] starts at 0.5, but layers[0] ends at 1"));
  CHECK_THAT(refusal({.layers = {{0, 1}}}), ContainsSubstring("layers has 1 entries"));
  CHECK_THAT(refusal({.periodic = {true, true, true}}), ContainsSubstring("give images"));
  CHECK_THAT(refusal({.images = {-1, 0, 0}}), ContainsSubstring("images is -1 along x"));
  CHECK_THAT(refusal({.images = {1 << 20, 1 << 20, 0}}, wn::errc::limit_exceeded), ContainsSubstring("2^36 terms"));
  CHECK_THAT(refusal({.images = {1 << 30, 0, 0}}, wn::errc::limit_exceeded), ContainsSubstring("2^24 offsets"));
  CHECK_THAT(refusal({.layers = {{0, 100}, {100, 0.01}}}, wn::errc::limit_exceeded),
             ContainsSubstring("1000 times as thick"));
  CHECK(refusal({.layers = {{0.1, 0.2}, {0.3, 1}}}) == "no error");
}

}  // namespace
}  // namespace test
