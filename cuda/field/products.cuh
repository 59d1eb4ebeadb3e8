#pragma once

#include "cuda/common/complex.hpp"
#include "cuda/field/args.hpp"

namespace warpnest::kernels {

/// Accumulates the field of one layer at frequency k and at its mirror image -k, which share their table entries.
/// A table that is odd along an even number of the transformed axes has a real spectrum, and any other has an imaginary
/// one. A spectrum has the parity of its table, so one real number stands for up to eight complex ones.
template <class T, int Components>
struct mirrored_field {
  complex<T> at[2][Components] = {};

  /// `moment(q, side)` is a source. The three masks have a bit for each table: whether its spectrum is imaginary,
  /// whether `entries` has it negated, and whether it is negated again in the mirror.
  template <class Index, class Moment>
  __device__ void add(const table_symmetry& symmetry, const T* entries, Index table_stride, int imaginary, int negated,
                      int odd, const Moment& moment) {
#pragma unroll
    for (int q = 0; q < Components; ++q) {
      const complex<T> source[2] = {moment(q, 0), moment(q, 1)};
#pragma unroll
      for (int p = 0; p < Components; ++p) {
        const int table = symmetry.table_of(p, q);
        const T entry = __ldg(entries + table * table_stride);
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          const T weight = ((side == 0 ? negated : negated ^ odd) >> table & 1) != 0 ? -entry : entry;
          at[side][p] = at[side][p] + ((imaginary >> table & 1) != 0 ? source[side].times_i() : source[side]) * weight;
        }
      }
    }
  }
};

/// Which plane of the spectra couples two of `layers` untransformed layers, and a mask of the tables to negate.
template <class Index>
struct layer_plane {
  Index number;
  int negated;

  __device__ layer_plane(const table_symmetry& symmetry, Index layers, Index target, Index source)
      : number(symmetry.by_pair != 0 ? target * layers + source : greater(target - source, source - target)),
        negated(symmetry.by_pair == 0 && target < source ? symmetry.odd[layer_axis] : 0) {}
};

}  // namespace warpnest::kernels
