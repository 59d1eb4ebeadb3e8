/// Eigenvalues and eigenvectors of a real symmetric matrix in scratch memory, as LAPACK's syev finds them: Householder
/// reflections to tridiagonal form, and then QL iterations with implicit shifts.
#pragma once

#include "cuda/linalg/scratch.cuh"

namespace warpnest::kernels {

template <class T, class Team>
class eigensolver {
 public:
  __device__ eigensolver(const Team& team, const scratch<T>& m)
      : team_(team), m_(m), diagonal_(m.vector(0)), beside_(m.vector(1)), cosines_(m.vector(2)), sines_(m.vector(3)) {}

  /// Reads the lower triangle. It leaves the values in vector 0, their order in `source`, and with `wants_vectors` an
  /// eigenvector in each row of the tile. Returns the status.
  __device__ int solve(bool wants_vectors) const {
    int exponent = 0;
    const bool finite = normalise(exponent);
    tridiagonalise();
    if (wants_vectors) accumulate_reflections();
    const int unconverged = iterate(wants_vectors);
    sort(exponent);
    return finite ? unconverged : not_finite;
  }

 private:
  static constexpr T epsilon = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;
  /// A sum of squares below this is too near underflow to make an orthogonal transform from, and negligible beside 1.
  static constexpr T least_square = sizeof(T) == 4 ? 1e-32 : 1e-280;

  /// In two steps, since the power of two itself may not be representable.
  static __device__ T times_two_to(T value, int exponent) {
    return value * ldexp(T{1}, exponent / 2) * ldexp(T{1}, exponent - exponent / 2);
  }

  /// Fills both triangles, scaled exactly so that the largest entry is about 1. A matrix that is not finite becomes 0.
  __device__ bool normalise(int& exponent) const {
    for_my_indices(team_, [&](int i) {
      size_key<T> largest = 0;
      for (int j = 0; j <= i; ++j) largest = greater(largest, key_of(m_(i, j)));
      sines_[i] = with_same_bits<T>(largest);
    });
    team_.sync();
    size_key<T> largest = 0;
    for (int i = 0; i < team_.n(); ++i) largest = greater(largest, key_of(sines_[i]));
    const bool finite = is_finite(with_same_bits<T>(largest));
    if (finite) frexp(with_same_bits<T>(largest), &exponent);
    for_my_indices(team_, [&](int i) {
      for (int j = 0; j <= i; ++j) m_(j, i) = m_(i, j) = finite ? times_two_to(m_(i, j), -exponent) : 0;
    });
    team_.sync();
    return finite;
  }

  /// Step k reflects by I - tau u u'. It keeps u in row k of the tile, and tau in `cosines_`.
  __device__ void tridiagonalise() const {
    const int n = team_.n();
    T* const products = sines_;
#pragma unroll Team::unrolled
    for (int k = 0; k + 2 < n; ++k) {
      const T first = m_(k, k + 1);
      T rest = 0;
      for (int j = k + 2; j < n; ++j) rest = fma(m_(k, j), m_(k, j), rest);
      const bool reflects = rest > least_square;
      const T image = reflects ? -copysign(sqrt(fma(first, first, rest)), first) : first;
      const T tau = reflects ? 1 / (image * (image - first)) : 0;
      team_.sync();
      if (team_.rank() == 0) {
        m_(k, k + 1) = first - image;
        beside_[k] = image;
        cosines_[k] = tau;
      }
      team_.sync();
      for_my_indices(team_, [&](int i) {
        if (i > k) products[i] = tau * row_times_row(i, k, k + 1);
      });
      team_.sync();
      T along = 0;
      for (int j = k + 1; j < n; ++j) along = fma(m_(k, j), products[j], along);
      for_my_indices(team_, [&](int i) {
        if (i <= k) return;
        const T u = m_(k, i), w = products[i] - tau * along * u;
        for (int j = k + 1; j < n; ++j) m_(i, j) = less_product(less_product(m_(i, j), u, products[j]), w, m_(k, j));
      });
      team_.sync();
    }
    for_my_indices(team_, [&](int i) {
      diagonal_[i] = m_(i, i);
      if (i + 2 >= n) beside_[i] = i + 1 < n ? m_(i, i + 1) : 0;
    });
    team_.sync();
  }

  [[nodiscard]] __device__ T row_times_row(int i, int k, int from) const {
    T sum = 0;
    for (int j = from; j < team_.n(); ++j) sum = fma(m_(i, j), m_(k, j), sum);
    return sum;
  }

  /// Replaces the tile by the transposed product of the reflections, which grows from the last row upwards.
  __device__ void accumulate_reflections() const {
    const int n = team_.n();
#pragma unroll Team::unrolled
    for (int k = n - 1; k >= 0; --k) {
      for_my_indices(team_, [&](int i) {
        if (i < k) return;
        for (int j = k + 1; j < n && i == k; ++j) m_(i, j) = 0;
        m_(i, k) = i == k ? 1 : 0;
        if (k == 0 || k == n - 1) return;
        const T along = cosines_[k - 1] * row_times_row(i, k - 1, k);
        for (int j = k; j < n; ++j) m_(i, j) = less_product(m_(i, j), along, m_(k - 1, j));
      });
      team_.sync();
    }
  }

  /// One thread chases each bulge, and then the team applies its rotations. Every team of a warp keeps to the same
  /// barriers, and one that has finished has no rotations. Returns how many eigenvalues did not converge, on that
  /// thread.
  [[nodiscard]] __device__ int iterate(bool wants_vectors) const {
    constexpr int patient_tries = 10, most_tries = 60;
    const int n = team_.n();
    int top = 0, tries = 0;
    for (bool active = team_.rank() == 0 && n > 1; team_.any(active);) {
      int first = 0, last = 0;
      if (active) {
        // A matrix that is graded the wrong way may hide the shift. An error of epsilon beside 1 is then allowed.
        while (top + 1 < n && (last = end_of_block(top, tries < patient_tries ? epsilon * epsilon : epsilon)) == top) {
          ++top;
          tries = 0;
        }
        active = top + 1 < n && ++tries <= most_tries;
        first = active ? sweep(top, last) : last;
      }
      if (!wants_vectors) continue;
      if (team_.rank() == 0) m_.note(0) = first, m_.note(1) = last;
      team_.sync();
      rotate(m_.note(0), m_.note(1));
      team_.sync();
    }
    team_.sync();
    return team_.rank() == 0 ? greater(n - 1 - top, 0) : 0;
  }

  /// The first row from `top` on that is not coupled to the next.
  [[nodiscard]] __device__ int end_of_block(int top, T negligible) const {
    int last = top;
    while (last + 1 < team_.n() &&
           fabs(beside_[last]) > greater(negligible, epsilon / 2 * (fabs(diagonal_[last]) + fabs(diagonal_[last + 1]))))
      ++last;
    return last;
  }

  /// One QL step with Wilkinson's shift, on the rows from `top` to `last`. Returns the row of its last rotation.
  [[nodiscard]] __device__ int sweep(int top, int last) const {
    const T slope = (diagonal_[top + 1] - diagonal_[top]) / (2 * beside_[top]);
    T pivot =
        diagonal_[last] - diagonal_[top] + beside_[top] / (slope + copysign(sqrt(fma(slope, slope, T{1})), slope));
    T cosine = 1, sine = 1, moved = 0;
    int row = last;
#pragma unroll 1
    for (; row > top; --row) {
      const T bulge = sine * beside_[row - 1], coupling = cosine * beside_[row - 1];
      const T square = fma(bulge, bulge, pivot * pivot);
      if (square < least_square * T{0x1p-8}) {  // The bulge has died out, so the block splits here.
        pivot = 0;
        break;
      }
      const T inverse = rsqrt(square), lower = diagonal_[row] - moved;
      beside_[row] = square * inverse;
      sines_[row - 1] = sine = bulge * inverse;
      cosines_[row - 1] = cosine = pivot * inverse;
      const T turned = (diagonal_[row - 1] - lower) * sine + 2 * cosine * coupling;
      moved = sine * turned;
      diagonal_[row] = lower + moved;
      pivot = cosine * turned - coupling;
    }
    diagonal_[row] -= moved;
    beside_[row] = pivot;
    beside_[last] = 0;
    return row;
  }

  __device__ void rotate(int first, int last) const {
    for_my_indices(team_, [&](int j) {
      T lower = m_(last, j);
#pragma unroll 1
      for (int i = last - 1; i >= first; --i) {
        const T upper = m_(i, j);
        m_(i + 1, j) = fma(sines_[i], upper, cosines_[i] * lower);
        lower = less_product(cosines_[i] * upper, sines_[i], lower);
      }
      m_(first, j) = lower;
    });
  }

  __device__ void sort(int exponent) const {
    for_my_indices(team_, [&](int i) {
      int place = 0;
      for (int j = 0; j < team_.n(); ++j)
        place += diagonal_[j] < diagonal_[i] || (diagonal_[j] == diagonal_[i] && j < i) ? 1 : 0;
      m_.source(place) = i;
    });
    team_.sync();
    for_my_indices(team_, [&](int i) { diagonal_[i] = times_two_to(diagonal_[i], exponent); });
  }

  const Team& team_;
  const scratch<T>& m_;
  T *diagonal_, *beside_, *cosines_, *sines_;
};

}  // namespace warpnest::kernels
