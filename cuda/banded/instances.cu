/// The plain kernel, and those that make and check the tuner's sample problems, with a thread for each row.
#include "cuda/banded/pivots.cuh"

namespace warpnest::kernels {
namespace {

template <class T, class Action>
__device__ void for_my_points(const banded_args<T>& g, const Action& action) {
  for (index_t point = global_thread(); point < g.lines.count * g.length; point += grid_threads())
    action(point / g.length, static_cast<int>(point % g.length));
}

/// Gives each row one entry that outweighs its random ones. To need pivots, pairs of rows are exchanged. All lines get
/// the same large entries, so that those which share their memory agree.
template <class T>
__global__ void make_samples(const __grid_constant__ banded_args<T> g, int needs_pivots) {
  for_my_points(g, [&](index_t line, int row) {
    const int column = needs_pivots != 0 && (row ^ 1) < g.length ? row ^ 1 : row;
    const_cast<T&>(g.lines.of(g.inputs[g.band.lower + column - row], line)[row]) =
        T{static_cast<part_of<T>>(2 * g.band.diagonals())};
  });
}

/// The samples' entries of b are at most 1, so the bound adds that to the sum of a row's terms.
template <class T>
__global__ void count_wrong_rows(const __grid_constant__ banded_args<T> g, double bound, unsigned long long* wrong) {
  using exact = with_parts<T, double>;
  for_my_points(g, [&](index_t line, int row) {
    const auto input = [&](int i) { return converted<exact>(g.read(i, g.lines.of(g.inputs[i], line)[row])); };
    exact residual = input(g.band.diagonals());
    double terms = 1;
    for (int d = 0; d < g.band.diagonals(); ++d) {
      const int column = g.band.column_of(row, d, g.length);
      if (column < 0) continue;
      const auto x = converted<exact>(g.lines.of(g.x, line)[column]);
      residual = less_product(residual, input(d), x);
      terms += size_of(input(d)) * size_of(x);
    }
    const bool has_failed = g.status.data != nullptr && g.lines.of(g.status, line)[0] != 0;
    if (!(size_of(residual) <= bound * terms) || !is_finite(terms) || has_failed) atomicAdd(wrong, 1ULL);
  });
}

}  // namespace

template <class T>
instance banded_instances<T>::plain() {
  return instance_of(banded_plain<T>, banded_plain_registers);
}

template <class T>
instance banded_instances<T>::samples() {
  return instance_of(make_samples<T>);
}

template <class T>
instance banded_instances<T>::check() {
  return instance_of(count_wrong_rows<T>);
}

template struct banded_instances<float>;
template struct banded_instances<double>;
template struct banded_instances<complex<float>>;
template struct banded_instances<complex<double>>;

}  // namespace warpnest::kernels
