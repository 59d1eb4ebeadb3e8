/// The reference: Gaussian elimination with row pivots on each line's whole band, in long double.
#include <cmath>
#include <limits>

#include "host/arrays/host_numbers.hpp"
#include "host/ops/banded/problem.hpp"

namespace warpnest::ops::banded {
namespace {

template <class T>
class one_line {
 public:
  one_line(const kernels::banded_args<T>& g, index_t line)
      : g_(g), line_(line), below_(g.band.below()), entries_(index_t{g.length} * pitch()), side_(g.length) {
    for (int step = 0; step < g.length; ++step) {
      const int point = g.band.point_at(step, g.length);
      kernels::row_sum<T> sum;
      for (int d = 0; d < g.band.diagonals(); ++d) {
        const int column = g.band.column_of(point, d, g.length);
        if (column < 0) continue;
        const number value = read(d, point);
        if (!std::isfinite(size_of(value))) status_ = kernels::not_finite;
        at(step, g.band.step_of(column, g.length)) += value;
        sum.add(kernels::converted<T>(value), d == g.band.lower);
      }
      has_nonzero_sum_ = has_nonzero_sum_ || !sum.is_zero();
      side_[step] = read(g.band.diagonals(), point);
    }
  }

  void solve() {
    for (int k = 0; k < g_.length && status_ == 0; ++k) eliminate(k);
    if (status_ == 0 && !has_nonzero_sum_ && g_.length > 0) status_ = g_.band.point_at(g_.length - 1, g_.length) + 1;
    constexpr long double nan = std::numeric_limits<long double>::quiet_NaN();
    for (int k = g_.length - 1; k >= 0; --k) {
      for (int j = k + 1; j < end_of_row(k); ++j) side_[k] = side_[k] - at(k, j) * side_[j];
      side_[k] = status_ == 0 ? side_[k] / at(k, k) : side_[k] * nan;
      core::store_at(&g_.lines.of(g_.x, line_)[g_.band.point_at(k, g_.length)], kernels::converted<T>(side_[k]));
    }
    if (g_.status.data != nullptr) g_.lines.of(g_.status, line_)[0] = status_;
  }

 private:
  using number = core::precise<T>;

  static long double size_of(const number& value) {
    const kernels::complex<long double> both{value};
    return std::abs(both.re) + std::abs(both.im);
  }

  [[nodiscard]] number read(int input, int point) const {
    return core::read_precisely(&g_.lines.of(g_.inputs[input], line_)[point], (g_.conjugated >> input & 1U) != 0);
  }

  [[nodiscard]] index_t pitch() const { return below_ + g_.band.row_of_u(); }
  [[nodiscard]] int end_of_row(int k) const { return std::min(k + g_.band.row_of_u(), g_.length); }
  number& at(int row, int column) { return entries_[row * pitch() + column - row + below_]; }

  void eliminate(int k) {
    const int end = std::min(k + below_ + 1, g_.length);
    int largest = k;
    for (int i = k + 1; i < end; ++i) largest = size_of(at(i, k)) > size_of(at(largest, k)) ? i : largest;
    for (int j = k; j < end_of_row(k); ++j) std::swap(at(k, j), at(largest, j));
    std::swap(side_[k], side_[largest]);
    if (at(k, k) == number{}) status_ = g_.band.point_at(k, g_.length) + 1;
    for (int i = k + 1; i < end && status_ == 0; ++i) {
      const number multiple = at(i, k) / at(k, k);
      for (int j = k + 1; j < end_of_row(k); ++j) at(i, j) = at(i, j) - multiple * at(k, j);
      side_[i] = side_[i] - multiple * side_[k];
    }
  }

  const kernels::banded_args<T>& g_;
  index_t line_;
  int below_;
  std::vector<number> entries_, side_;
  int status_ = 0;
  bool has_nonzero_sum_ = false;  ///< Whether some `row_sum` is not 0.
};

}  // namespace

void problem::run_reference(const core::call& args) const {
  number_types::dispatch(type(), [&]<class T>(T) {
    const kernels::banded_args<T> g = form_.bind<T>(args);
    core::within_host_memory("banded: a line's factors", [&] {
      for (index_t line = 0; line < g.lines.count; ++line) one_line(g, line).solve();
    });
  });
}

}  // namespace warpnest::ops::banded
