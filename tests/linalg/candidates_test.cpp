/// Holds the reference and every candidate to the residuals of matrices that are hard in several ways.
#include <bit>
#include <random>

#include "cuda/linalg/residual.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/linalg/problem.hpp"
#include "host/ops/operations.hpp"
#include "host/support/parallel.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;
namespace kernels = wn::kernels;
using kernels::linalg_op;
using wn::ops::linalg::form;

/// The matrices of a batch take these kinds in turn. The last three must fail, where the operation can.
enum matrix_kind : int {
  uniform,
  graded,
  graded_upwards,
  nearly_singular,
  huge,
  tiny,
  identity,
  small_pivot,
  rank_one,
  with_nan,
  with_infinity,
  kinds
};

using arrays = std::vector<std::vector<std::byte>>;

template <class T>
class hard_batch {
 public:
  /// Every array starts `shift` elements after an aligned address.
  hard_batch(const core::problem& task, int shift)
      : task_(task), f_(static_cast<const wn::ops::linalg::problem&>(task)), shift_(shift) {
    // Bytes of 0xff are NaN. Outputs get room on both sides, where a stray write shows.
    for (const core::operand& each : task.operands())
      before_.emplace_back((core::range_of(each.shape).size() + 2 * margin(each)) * core::size_of(each.type),
                           std::byte{0xff});
    const kernels::linalg_args<T> g = bound(before_);
    for (index_t number = 0; number < g.batch.count; ++number) fill(g, number);
    expected_ = before_;
    task.run_reference(call_on(expected_));
  }

  [[nodiscard]] arrays after(const core::plan_state& plan, const wn::context& ctx) const {
    std::vector<wn::buffer<std::byte>> copies;
    core::call args;
    for (std::size_t i = 0; i < before_.size(); ++i)
      args.data[i] = copies.emplace_back(ctx, before_[i]).data() + origin(i);
    plan.run(args);
    arrays all;
    for (const wn::buffer<std::byte>& each : copies) all.push_back(each.download());
    return all;
  }

  void check(arrays found) {
    const kernels::linalg_args<T> g = bound(found), right = bound(expected_);
    for (index_t number = 0; number < g.batch.count; ++number) {
      INFO("matrix " << number << " of kind " << kind_of(number));
      const int status = g.batch.of(g.status, number)(0);
      CHECK(status == right.batch.of(right.status, number)(0));
      if (kind_of(number) != rank_one) CHECK(status == (kind_of(number) < rank_one ? 0 : -1));
      if (is_determinant(g.op)) {
        check_determinant(g, right, number);
      } else if (status == 0 || (status > 0 && g.op == linalg_op::lu)) {
        long double worst = 0;
        for (int i = 0; i < g.n && worst <= 1; ++i)
          worst = std::max(kernels::residuals<T, long double>(g, number).of_row(i), worst);
        CHECK(worst <= 1);
      } else {
        CHECK(numbers_in(g, number) == 0);
      }
    }
    const int strays = strays_in(std::move(found));
    CHECK(strays == 0);
  }

  void check_reference() { check(expected_); }

 private:
  using part = kernels::part_of<T>;
  using exact = kernels::with_parts<T, double>;
  static constexpr double epsilon = std::numeric_limits<part>::epsilon(), far = sizeof(part) == 4 ? 1e18 : 1e150;

  [[nodiscard]] index_t margin(const core::operand& each) const { return (each.is_output() ? 16 : 0) + shift_; }
  static matrix_kind kind_of(index_t number) { return static_cast<matrix_kind>(number % kinds); }
  static kernels::complex<double> as_complex(T value) {
    return kernels::complex<double>{kernels::converted<exact>(value)};
  }

  [[nodiscard]] index_t origin(std::size_t i) const {
    const core::operand& each = task_.operands()[i];
    return (margin(each) - core::range_of(each.shape).begin) * core::size_of(each.type);
  }

  [[nodiscard]] kernels::linalg_args<T> bound(arrays& all) const { return f_.bind<T>(call_on(all)); }

  [[nodiscard]] core::call call_on(arrays& all) const {
    core::call args;
    for (std::size_t i = 0; i < all.size(); ++i) args.data[i] = all[i].data() + origin(i);
    return args;
  }

  exact random() {
    std::uniform_real_distribution<double> between(-1, 1);
    if constexpr (kernels::is_complex<T>) {
      return {between(generator_), between(generator_)};
    } else {
      return between(generator_);
    }
  }

  /// Matrices that must be positive definite or are factors, and those whose determinant is compared, are dominant.
  exact entry(matrix_kind kind, int i, int j) {
    const double n = f_.n, decades = sizeof(part) == 4 ? 6 : 14;
    const bool is_dominant = !is_eigenproblem(f_.op) && (!factors_by_lu(f_.op) || is_determinant(f_.op));
    const bool are_factors = f_.op == linalg_op::lu_solve || f_.op == linalg_op::cholesky_solve;
    if (kind == identity) return exact{i == j ? 1.0 : 0.0};
    if (kind == rank_one && factors_by_lu(f_.op)) return equal_rows_[j % equal_rows_.size()];
    if (kind == rank_one) return exact{are_factors && i == j && i > 0 ? 0.0 : 1.0};
    if (kind == nearly_singular && !are_factors && !is_determinant(f_.op))
      return exact{1 + (i == j ? 64 * epsilon * n : 0)};
    const bool is_large = i == (is_determinant(f_.op) ? (j + 1) % f_.n : j);
    const exact value = is_dominant ? random() * (0.3 / n) + exact{is_large ? 1.0 : 0.0} : random();
    const double slope = are_factors ? 0 : kind == graded ? -decades : kind == graded_upwards ? decades : 0;
    const double scale = kind == huge ? far : kind == tiny ? 1 / far : 1;
    const bool is_scaled = !are_factors || (f_.op == linalg_op::lu_solve && j >= i);
    return value * std::pow(10, slope * (i + j) / (2 * n)) * (is_scaled ? scale : 1);
  }

  /// A = L L' with one small pivot, which magnifies any mismatch between the two triangular factors. The solution is
  /// all ones, since a huge one would hide the residual.
  void fill_with_small_pivot(const kernels::linalg_args<T>& g, index_t number) {
    std::vector<std::vector<exact>> lower(g.n, std::vector<exact>(g.n));
    for (int i = 0; i < g.n; ++i) {
      for (int k = 0; k < i; ++k) lower[i][k] = random() * (k < 2 ? 1 : 0.3 / g.n);
      lower[i][i] = exact{i == 1 ? std::sqrt(500 * epsilon) : 1};
    }
    for (int i = 0; i < g.n; ++i) {
      exact row_sum{};
      for (int j = 0; j < g.n; ++j) {
        exact sum{};
        for (int k = 0; k < g.n; ++k) sum += lower[i][k] * kernels::conjugate_if(true, lower[j][k]);
        if (j <= i) const_cast<T&>(g.batch.of(g.a, number)(i, j)) = kernels::converted<T>(sum);
        row_sum += sum;
      }
      for (index_t j = 0; j < g.sides; ++j)
        const_cast<T&>(g.batch.of(g.b, number)(i, j)) = kernels::converted<T>(row_sum);
    }
  }

  void fill(const kernels::linalg_args<T>& g, index_t number) {
    if (kind_of(number) == small_pivot && factors_by_cholesky(g.op)) return fill_with_small_pivot(g, number);
    const kernels::matrix_at<const T> a = g.batch.of(g.a, number), b = g.batch.of(g.b, number);
    for (int i = 0; i < g.n; ++i) {
      for (int j = 0; j < (is_symmetric(g.op) ? i + 1 : g.n); ++j)
        const_cast<T&>(a(i, j)) = kernels::converted<T>(entry(kind_of(number), i, j));
      for (index_t j = 0; j < g.sides; ++j) const_cast<T&>(b(i, j)) = kernels::converted<T>(random());
      if (g.op == linalg_op::lu_solve)
        g.batch.of(g.pivots, number)(i) = i + 1 + static_cast<int>(generator_() % (g.n - i));
    }
    if (kind_of(number) < with_nan) return;
    const auto i = static_cast<int>(generator_() % g.n),
               j = static_cast<int>(generator_() % (is_symmetric(g.op) ? i + 1 : g.n));
    const_cast<T&>(a(i, j)) =
        T{kind_of(number) == with_nan ? std::numeric_limits<part>::quiet_NaN() : std::numeric_limits<part>::infinity()};
  }

  void check_determinant(const kernels::linalg_args<T>& g, const kernels::linalg_args<T>& right, index_t number) const {
    const auto agree = [&](double found, double expected, double size) {
      return found == expected || (std::isnan(found) && std::isnan(expected)) ||
             std::abs(found - expected) <= 64 * g.n * (epsilon * size + std::numeric_limits<part>::denorm_min());
    };
    const auto found = as_complex(g.batch.of(g.out, number)(0)),
               expected = as_complex(right.batch.of(right.out, number)(0));
    const double size = std::hypot(expected.re, expected.im);
    CHECK((agree(found.re, expected.re, size) && agree(found.im, expected.im, size)));
    if (g.op == linalg_op::det) return;
    const double logarithm = right.batch.of(right.reals, number)(0);
    CHECK(
        agree(g.batch.of(g.reals, number)(0), logarithm, std::isfinite(logarithm) ? 1 + std::abs(logarithm) / 16 : 0));
  }

  static int numbers_in(const kernels::linalg_args<T>& g, index_t number) {
    int count = 0;
    for (int i = 0; i < g.n; ++i) {
      if (is_eigenproblem(g.op)) count += std::isnan(g.batch.of(g.reals, number)(i)) ? 0 : 1;
      for (index_t j = 0; j < (has_sides(g.op) ? g.sides : g.n) && g.op != linalg_op::eigvalsh; ++j)
        count += std::isnan(as_complex(g.batch.of(g.out, number)(i, j)).re) ? 0 : 1;
    }
    return count;
  }

  /// The arrays that have changed outside the elements of an output.
  [[nodiscard]] int strays_in(arrays found) const {
    int count = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const core::operand& each = task_.operands()[i];
      for (const index_t offset : each.is_output() ? offsets_of(each.shape) : std::vector<index_t>{})
        std::fill_n(found[i].begin() + origin(i) + offset * core::size_of(each.type), core::size_of(each.type),
                    std::byte{0xff});
      count += found[i] == before_[i] ? 0 : 1;
    }
    return count;
  }

  const core::problem& task_;
  const form& f_;
  int shift_;
  std::mt19937 generator_{5};
  std::array<exact, 3> equal_rows_{random(), random(), random()};
  arrays before_, expected_;
};

std::vector<std::string> lines_of_every_operation() {
  std::vector<std::string> all;
  const std::array types{"f64", "f32", "c64", "c128"};
  const std::array sizes{1, 2, 3, 4, 5, 8, 13, 16, 23, 32, 37, 6, 9};
  std::size_t turn = 0;
  for (const std::string_view op : {"lu", "cholesky", "solve", "solve_spd", "lu_solve", "cholesky_solve", "inverse",
                                    "det", "slogdet", "eigh", "eigvalsh"}) {
    for (std::size_t i = 0; i < 5; ++i, ++turn) {
      const std::string sides =
          op.find("solve") != std::string::npos ? core::formatted(" rhs={}", std::array{1, 1, 2, 7, 19}[turn % 5]) : "";
      all.push_back(core::formatted("linalg op={} type={} n={} batch=43{}", op,
                                    types[turn % (op.starts_with("eig") ? 2 : 4)], sizes[turn * 3 % sizes.size()],
                                    sides));
    }
  }
  all.insert(all.end(), {"linalg op=lu type=f64 n=64 batch=11", "linalg op=cholesky type=f32 n=64 batch=11",
                         "linalg op=eigh type=f64 n=32 batch=11", "linalg op=eigh type=f32 n=3 batch=500",
                         "linalg op=solve type=f32 n=50 batch=11", "linalg op=lu type=f32 n=16 batch=43",
                         "linalg op=solve_spd type=c64 n=5 batch=43", "linalg op=solve_spd type=f64 n=6 batch=43",
                         "linalg op=inverse type=f32 n=3 batch=150",
                         "linalg op=lu type=f32 n=6 batch=43 a_strides=36,6,1 factors_strides=36,6,1",
                         "linalg op=inverse type=f32 n=3 batch=70 a_strides=1,70,210 inverse_strides=1,210,70",
                         "linalg op=lu type=f64 n=5 batch=3x11 a_strides=-30,100,5,1 factors_strides=400,-36,1,6",
                         "linalg op=solve type=c128 n=4 rhs=2 batch=21 conjugate_a=yes conjugate_b=yes x_strides=9,2,1",
                         "linalg op=solve_spd type=c64 n=6 batch=21 triangle=upper",
                         "linalg op=eigh type=f64 n=4 batch=40 a_strides=1,160,40 values_strides=1,40 triangle=upper"});
  return all;
}

/// With no names, it checks the reference.
void check_line(const wn::context& ctx, const std::string& line, const std::vector<std::string>& names) {
  INFO(line);
  const auto task = wn::ops::parse_problem(line + " status=yes");
  std::vector<core::shared_plan> plans(names.size());
  wn::core::in_parallel(names.size(), [&](std::size_t i) { plans[i] = ctx.state().plan(task, {.pin = names[i]}); });
  wn::ops::linalg::matrix_types::dispatch(task->type(), [&]<class T>(T) {
    if (names.empty()) return hard_batch<T>(*task, 0).check_reference();
    for (const int shift : {0, 1}) {
      hard_batch<T> batch(*task, shift);
      for (const core::shared_plan& plan : plans) {
        INFO(plan->report().kernel.name << ", shifted by " << shift);
        batch.check(batch.after(*plan, ctx));
      }
    }
  });
}

TEST_CASE("the reference has small residuals on hard matrices, and gives NaN for bad ones") {
  for (const std::string& line : lines_of_every_operation()) check_line(wn::context::reference(), line, {});
}

TEST_CASE("every candidate has small residuals on hard matrices, and gives NaN for bad ones", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string line = GENERATE(from_range(lines_of_every_operation()));
  const std::set<std::string> names = listed(ctx, line);
  check_line(ctx, line, sample_of({names.begin(), names.end()}, line));
}

TEST_CASE("every candidate takes LAPACK's pivots among ties and near ties, whatever the other matrices",
          "[gpu][kernels]") {
  const wn::context ctx = gpu();
  constexpr index_t n = 8, count = 64;
  // A Hadamard matrix ties at every step. In every other copy, one entry of the first column is larger by 2^-40.
  std::vector<double> values;
  for (index_t number = 0; number < count; ++number) {
    for (unsigned element = 0; element < n * n; ++element)
      values.push_back(std::popcount(element / 8 & element % 8) % 2 == 0 ? 3 : -3);
    if (number % 2 == 1) values[(number * n + number / 2 % n) * n] += 0x1p-40;
  }
  const auto factors_and_pivots = [&](const wn::context& on, const std::string& pin) {
    const wn::buffer<double> a = upload(on, values);
    wn::buffer<double> factors(on, values.size());
    wn::buffer<int> pivots(on, count * n);
    const wn::layout matrices = wn::row_major(count, n, n);
    const wn::linalg::plan<double> lu{
        on, {.op = wn::linalg::op::lu, .arrays = {matrices, matrices, wn::row_major(count, n)}}, {.pin = pin}};
    lu({a.view(count, n, n)}, {factors.view(count, n, n), pivots.view(count, n)});
    return std::pair(factors.download(), pivots.download());
  };
  const auto [right_factors, right_pivots] = factors_and_pivots(wn::context::reference(), "");
  for (const std::string& name : listed(ctx, "linalg op=lu type=f64 n=8 batch=64")) {
    INFO(name);
    const auto [factors, pivots] = factors_and_pivots(ctx, name);
    for (index_t number = 0; number < count; number += 2) {
      CHECK(std::equal(&pivots[number * n], &pivots[(number + 1) * n], &right_pivots[number * n]));
      CHECK(std::equal(&factors[number * n * n], &factors[(number + 1) * n * n], &right_factors[number * n * n]));
      CHECK(pivots[(number + 1) * n] == number / 2 % n + 1);
    }
  }
}

TEST_CASE("the model keeps a few hundred eigenproblems off the plain kernel, which takes twice as long") {
  CHECK(wn::candidates(described("h100"), "linalg op=eigh type=f64 n=46 batch=366").front().name.starts_with("rows:"));
}

TEST_CASE("matrices that outgrow shared memory are right too", "[gpu][kernels]") {
  check_line(gpu(), GENERATE("linalg op=solve type=c128 n=130 batch=2", "linalg op=eigh type=f64 n=175 batch=1"),
             {"plain"});
}

TEST_CASE("the tuner's samples of every operation on small matrices pass its check", "[gpu]") {
  gpu();
  const std::vector<std::string> all = lines_of_every_operation();
  for (std::size_t i = 0; i < all.size(); i += 3) check_precompiled_and_favourites(all[i]);
}

}  // namespace
}  // namespace test
